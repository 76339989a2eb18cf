#pragma once

// The values of one sparse type. They lie in an archetype of that type alone, so columns, stamps and copies work as
// they do for any other component. Their order there decides nothing: queries follow the entities' own rows.

#include <shoal/kernel/detail/archetype.hpp>
#include <shoal/kernel/detail/paged_array.hpp>

namespace shoal::detail {

class SparseSet {
public:
    SparseSet(TypeId component, const TypeRegistry& types);
    SparseSet(const SparseSet& other, const TypeRegistry& types);

    /// `not_found` if it has no value. The entity must be alive.
    [[nodiscard]] std::uint32_t row_of(Entity entity) const noexcept { return places_.get(entity.index).row; }
    [[nodiscard]] bool contains(Entity entity) const noexcept { return row_of(entity) != not_found; }
    [[nodiscard]] Archetype& values() noexcept { return values_; }
    [[nodiscard]] const Archetype& values() const noexcept { return values_; }

    /// Whether `append` can take the entity as things are.
    [[nodiscard]] bool has_room_for(Entity entity) const noexcept {
        return values_.size() < values_.capacity() && places_.is_reserved(entity.index) && !contains(entity);
    }
    /// With room in `values()`, this lets `append` take the entity of that index.
    void reserve_place(std::uint32_t index) {
        if (!places_.is_reserved(index)) [[unlikely]] {
            add_places(index);
        }
    }
    /// Gives the entity the row just past the end, whose value the caller constructs. Returns that row.
    std::uint32_t append(Entity entity, Stamp stamp) noexcept {
        const auto row = static_cast<std::uint32_t>(values_.size());
        places_[entity.index].row = row;
        values_.entity(row) = entity;
        values_.set_size(row + 1);
        values_.mark_born(row, 1, stamp);
        return row;
    }
    /// Adds or replaces the entity's value, for which there must be room. `is_new` makes a replacement count as added.
    void put(Entity entity, const TypeInfo& type, void* value, Stamp stamp, bool is_new) noexcept;
    /// Does nothing if the entity has no value.
    void erase(Entity entity) noexcept;
    /// The same for a value that needs no destructor. `move_row(last, gap)` moves a value and its handle.
    void erase(Entity entity, const std::invocable<std::uint32_t, std::uint32_t> auto& move_row) noexcept {
        const std::uint32_t row = row_of(entity);
        if (row == not_found) {
            return;
        }
        const auto last = static_cast<std::uint32_t>(values_.size() - 1);
        places_[entity.index] = {};
        if (row != last) {
            places_[values_.entity(last).index].row = row;
            move_row(last, row);
        }
        values_.set_size(last);
    }
    /// For rows that were put straight into `values()`.
    void note_rows();
    void trim();

private:
    struct Place {
        std::uint32_t row = not_found;

        friend bool operator==(Place, Place) = default;
    };

    void add_places(std::uint32_t index);
    [[nodiscard]] TypeId component() const noexcept { return values_.components().front(); }

    PagedArray<Place> places_;
    Archetype values_;
};

} // namespace shoal::detail
