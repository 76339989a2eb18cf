#pragma once

// The values of one sparse type. They lie in an archetype of that type alone, so columns, stamps and copies work as
// they do for any other component. Their order there never shows: a body that could tell follows the entities' rows.

#include <shoal/kernel/detail/storage/access.hpp>
#include <shoal/kernel/detail/support/paged_array.hpp>

namespace shoal::detail {

class EntityAllocator;

class SparseSet {
public:
    SparseSet(TypeId component, const TypeRegistry& types);
    SparseSet(const SparseSet& other, const TypeRegistry& types);

    /// `not_found` if it has no value. The entity must be alive.
    [[nodiscard]] std::uint32_t row_of(Entity entity) const noexcept { return places_.get(entity.index).row; }
    [[nodiscard]] bool contains(Entity entity) const noexcept { return row_of(entity) != not_found; }
    [[nodiscard]] Archetype& values() noexcept { return values_; }
    [[nodiscard]] const Archetype& values() const noexcept { return values_; }
    [[nodiscard]] ComponentRef at(std::size_t row) const noexcept {
        return {&values_, 0, static_cast<std::uint32_t>(row)};
    }

    /// Whether the entity has no value, and `append` can take it as things are.
    [[nodiscard]] bool has_room_for(Entity entity) const noexcept {
        return usually(values_.size() < values_.capacity()) && usually(places_.is_reserved(entity.index)) &&
               usually(!contains(entity));
    }
    /// Makes room for `count` more values, one of which is for the entity of this index.
    void reserve(std::uint32_t index, std::size_t count) {
        values_.reserve(count);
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
    /// Takes away the entity's row, and gives that to the last row's entity. The caller moves the cells.
    void erase(Entity entity) noexcept {
        Place& place = places_[entity.index];
        const std::size_t last = values_.size() - 1;
        const Entity filling = values_.entity(last);
        Entity& holder = values_.entity(place.row);
        places_[filling.index] = place;
        place = {};
        holder = filling;
        values_.set_size(last);
    }
    /// For rows that were put straight into `values()`.
    void note_rows(EntityAllocator& entities);
    void trim();

private:
    struct Place {
        std::uint32_t row = not_found;

        friend bool operator==(Place, Place) = default;
    };

    void add_places(std::uint32_t index);

    PagedArray<Place> places_;
    Archetype values_;
};

/// Null if the world has none for this type.
[[nodiscard]] const SparseSet* find_sparse_set(const Storage& storage, const TypeInfo& type);

} // namespace shoal::detail
