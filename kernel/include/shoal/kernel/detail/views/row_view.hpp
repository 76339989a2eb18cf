#pragma once

// Read access to a world's rows for the libraries above the kernel: where each entity is, and where its components are.

#include <shoal/kernel/detail/storage/archetype.hpp>
#include <shoal/kernel/detail/storage/component_io.hpp>
#include <shoal/kernel/detail/storage/entity_table.hpp>
#include <shoal/kernel/detail/support/function_ref.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace shoal::detail {

class Storage;

/// Finds entities and archetypes. It is valid for as long as its world is.
class RowView {
public:
    RowView() = default;
    explicit RowView(const Storage& storage) noexcept;

    [[nodiscard]] const EntityTable& entities() const noexcept { return *entities_; }
    /// Every archetype's index is below this.
    [[nodiscard]] std::size_t archetype_count() const noexcept;
    [[nodiscard]] const Archetype& archetype(std::uint32_t index) const noexcept;
    /// The archetypes that have ever held a row, by when they first did.
    [[nodiscard]] std::span<Archetype* const> in_storage_order() const noexcept;

    /// Calls `work`, and refuses all structural changes to the world until it returns.
    void while_frozen(FunctionRef<void()> work) const;
    /// Lets a cache tell its world from a later one at the same address.
    [[nodiscard]] std::weak_ptr<const Storage> identity() const noexcept;

    /// Throws if the entity is dead, saying that one can't `attempt` the `type` on it.
    void require_alive(Entity entity, const char* attempt, const TypeInfo* type = nullptr) const;
    /// Throws the error for an entity that is dead or lacks a component.
    [[noreturn]] void throw_missing(Entity entity, const TypeInfo& type) const;

private:
    const Storage* storage_ = nullptr;
    const EntityTable* entities_ = nullptr;
};

/// Finds one component on any entity, whether it is stored in archetypes or in a sparse set.
class ComponentView {
public:
    ComponentView() = default;
    ComponentView(const Storage& storage, const TypeInfo& type);

    /// The type's id in this world, or `not_found` if the world has not met it.
    [[nodiscard]] TypeId id() const noexcept { return id_; }

    /// The result is empty if the entity is dead or lacks the component.
    [[nodiscard, gnu::pure]] ComponentRef find(Entity entity) const noexcept;
    /// Returns the first cell of one of the component's columns in a block, or null if the archetype has none.
    [[nodiscard]] const std::byte* column(const Archetype& archetype, std::size_t block,
                                          std::size_t field) const noexcept {
        const std::uint32_t first = archetype.first_column(id_);
        return first != not_found ? archetype.cell(archetype.columns()[first + field], block * block_rows) : nullptr;
    }

private:
    const Storage* storage_ = nullptr;
    TypeId id_ = not_found;
};

/// Returns the cell of one field of a component that was found.
inline const std::byte* field_cell(ComponentRef ref, std::size_t field) noexcept {
    return ref.archetype->cell(ref.archetype->columns()[ref.column + field], ref.row);
}

} // namespace shoal::detail
