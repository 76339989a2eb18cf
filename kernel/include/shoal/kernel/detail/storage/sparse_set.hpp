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
        place(entity, row);
        values_.set_size(row + 1);
        return row;
    }
    /// Forgets the entity's row, which must be raw or filled by `place` next.
    void forget(Entity entity) noexcept { places_[entity.index] = {}; }
    /// Says that the entity's value is in this row.
    void place(Entity entity, std::size_t row) noexcept {
        values_.entity(row) = entity;
        places_[entity.index].row = static_cast<std::uint32_t>(row);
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
