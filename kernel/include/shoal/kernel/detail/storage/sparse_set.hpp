#pragma once

// The values of one sparse type. They lie in an archetype of that type alone, so columns, stamps and copies work as
// they do for any other component. Their order there decides nothing: queries follow the entities' own rows.

#include <shoal/kernel/detail/storage/archetype.hpp>
#include <shoal/kernel/detail/support/paged_array.hpp>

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
        return usually(values_.size() < values_.capacity()) && usually(places_.is_reserved(entity.index)) &&
               usually(!contains(entity));
    }
    /// With room in `values()`, this lets `append` take the entity of that index.
    void reserve_place(std::uint32_t index) {
        if (!places_.is_reserved(index)) [[unlikely]] {
            add_places(index);
        }
    }
    /// Gives the entity the row just past the end, which the caller fills and stamps. Returns that row.
    std::size_t append(Entity entity) noexcept {
        const std::size_t row = values_.size();
        Entity& holder = values_.entity(row);
        places_[entity.index].row = static_cast<std::uint32_t>(row);
        holder = entity;
        values_.set_size(row + 1);
        return row;
    }
    /// Adds or replaces the entity's value, for which there must be room. `is_new` makes a replacement count as added.
    void put(Entity entity, const TypeInfo& type, void* value, Stamp stamp, bool is_new) noexcept;
    /// Does nothing if the entity has no value.
    void erase(Entity entity) noexcept;
    /// The same for a value that needs no destructor, which `move_value(last, gap)` moves. It takes any handle, and
    /// says whether that had a value: only the living do.
    bool erase(Entity entity, const std::invocable<std::size_t, std::size_t> auto& move_value) noexcept {
        const std::size_t row = row_of(entity);
        if (row == not_found || bits_of(values_.entity(row)) != bits_of(entity)) [[unlikely]] {
            return false;
        }
        const std::size_t last = values_.size() - 1;
        Entity& holder = values_.entity(row);
        places_[entity.index] = {};
        values_.set_size(last);
        if (row != last) {
            const Entity filling = values_.entity(last);
            Place& moved = places_[filling.index];
            holder = filling;
            move_value(last, row);
            moved.row = static_cast<std::uint32_t>(row);
        }
        return true;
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
