#pragma once

// What the templates ask of a world's `Storage`, which is not installed.

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <string_view>

namespace shoal::detail {

class Storage;

/// Where one component of one entity lies. Valid until the world's structure changes.
struct ComponentRef {
    const Archetype* archetype = nullptr;
    std::uint32_t column = not_found;
    std::uint32_t row = 0;

    explicit operator bool() const noexcept { return column != not_found; }
};

/// `not_found` if the world has not met the type.
[[nodiscard]] TypeId id_of(const Storage& storage, const TypeInfo& type);

/// Empty if the entity is dead or lacks the component. Throws for a placeholder.
[[nodiscard]] ComponentRef find_component(const Storage& storage, Entity entity, const TypeInfo& type);
/// Throws if the entity is dead or lacks the component. The result is empty if this thread is changing a
/// `StagedCopy` of the value, which is then the one to read.
[[nodiscard]] ComponentRef find_to_read(const Storage& storage, Entity entity, const TypeInfo& type);
/// It takes the handle's `bits_of`, or g++ would keep the handle in a vector register throughout the caller's loop.
[[noreturn]] void throw_missing(const Storage& storage, std::uint64_t entity_bits, const TypeInfo& type);

struct ResourceRef {
    ComponentRef component;
    Entity entity;
    TypeId type = not_found;
};

/// Its entity is null if the world has no such resource.
[[nodiscard]] ResourceRef find_resource(const Storage& storage, const TypeInfo& type);
/// Throws if there is none. `system` is for the error.
[[nodiscard]] ResourceRef require_resource(const Storage& storage, const TypeInfo& type, std::string_view system = {});
/// By `TypeInfo`: the address of a whole resource, or that of an array with the address of each field. It is only a
/// cache, so where it gives null `require_resource` has the answer.
using ResourceAddresses = AddressMap<const void*, nullptr>;

/// For a write through a handle rather than to the visited row.
void mark_changed(const Storage& storage, ComponentRef ref, TypeId component) noexcept;

/// One write through a handle. The world is frozen for as long as it lives, and then it tells the readers of changes.
class ValueWrite {
public:
    /// Throws if the entity lacks the component, or if a running system may not write it.
    ValueWrite(Storage& storage, Entity entity, const TypeInfo& type);
    /// For a query, which has frozen the world and found the component, and whose threads write different entities.
    ValueWrite(const Storage& storage, Entity entity, ComponentRef found, TypeId component);
    ValueWrite(const ValueWrite&) = delete;
    ValueWrite& operator=(const ValueWrite&) = delete;
    ~ValueWrite();

    ComponentRef ref;
    /// The copy of the value that this thread is changing already, or null.
    void* staged = nullptr;
    /// The value counts as changed unless this stays `Stamp{}`.
    Stamp stamp{};

private:
    void find_staged_copy(Entity entity);

    const Storage& storage_;
    TypeId component_;
    /// Set if it froze the world itself.
    Storage* frozen_ = nullptr;
};

/// The ticks of a component that was found. Those that are not kept are 0.
[[nodiscard]] ChangeTicks ticks_of(const Storage& storage, ComponentRef ref, TypeId component,
                                   ChangeTick since) noexcept;
/// How many entities have all these types.
[[nodiscard]] std::size_t count(const Storage& storage, std::span<const TypeInfo* const> required);

/// Fills `keys` for the rows that start at `first`, which lie in one block.
using KeyReader = FunctionRef<void(ComponentRef first, std::span<std::uint64_t> keys)>;
void sort_rows(Storage& storage, const TypeInfo& type, KeyReader read_keys, const LoopRunner& runner);

} // namespace shoal::detail
