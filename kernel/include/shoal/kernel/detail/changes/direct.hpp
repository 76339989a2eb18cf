#pragma once

// The untyped side of the calls that change a world at once. `values` are a bundle's, packed, and are moved from.

#include <shoal/kernel/detail/storage/component_io.hpp>
#include <shoal/kernel/detail/storage/sparse_set.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/relation_rules.hpp>

#include <vector>

namespace shoal::detail {

Entity spawn(Storage& storage, const Bundle& bundle, std::byte* values);
void insert(Storage& storage, Entity entity, const Bundle& bundle, std::byte* values);
void remove(Storage& storage, Entity entity, const Bundle& bundle);
void despawn(Storage& storage, Entity entity);
void clear(Storage& storage);

/// Returns the set of the bundle's one type if adding or removing the value is all there is to do, and otherwise null.
[[nodiscard]] SparseSet* begin_plain_sparse_edit(Storage& storage, Entity entity, const Bundle& bundle) noexcept;

/// An edit of these moves no row and runs no code of theirs, so an untyped copy would be half of its cost.
template <class... Components>
concept OneTrivialSparse =
    sizeof...(Components) == 1 && ((Sparse<Components> && std::is_trivially_copy_constructible_v<Components> &&
                                    std::is_trivially_copyable_v<Components>) &&
                                   ...);

// These two return false if the edit needs `insert` or `remove` after all.
template <Value T>
bool try_insert_sparse(Storage& storage, Entity entity, T& value) noexcept {
    SparseSet* const set = begin_plain_sparse_edit(storage, entity, BundleOf<T>::bundle);
    if (set == nullptr || !set->has_room_for(entity)) [[unlikely]] {
        return false;
    }
    construct(set->at(set->append(entity)), value);
    return true;
}
template <Value T>
bool try_remove_sparse(Storage& storage, Entity entity) noexcept {
    SparseSet* const set = begin_plain_sparse_edit(storage, entity, BundleOf<T>::bundle);
    if (set != nullptr && set->contains(entity)) [[likely]] {
        T last = load<T>(set->at(set->values().size() - 1));
        construct(set->at(set->row_of(entity)), last);
        set->erase(entity);
    }
    return set != nullptr;
}

/// The bundle has one type.
void insert_resource(Storage& storage, const Bundle& bundle, std::byte* value);
void remove_resource(Storage& storage, const TypeInfo& type);
void emit(Storage& storage, Entity entity, const TypeInfo& type, const void* event);

void declare_relation(Storage& storage, const TypeInfo& relation, const RelationRules& rules);
void relate(Storage& storage, Entity source, Entity target, const TypeInfo& relation, void* payload);
void unrelate(Storage& storage, Entity source, Entity target, const TypeInfo& relation);

/// Null if there is no such link, as with a dead entity.
[[nodiscard]] const void* find_payload(const Storage& storage, Entity source, Entity target, const TypeInfo& relation);
/// Throws if there is no such link.
[[nodiscard]] const void* require_payload(const Storage& storage, Entity source, Entity target,
                                          const TypeInfo& relation);
/// The far ends of the links that have `entity` at `end`, oldest first. Throws if it is dead.
[[nodiscard]] std::vector<Entity> linked(const Storage& storage, Entity entity, LinkEnd end, const TypeInfo& relation);

/// Calls `use(bundle, values)`, with the values packed. A lone value is packed where it is.
template <Value... Components>
decltype(auto) with_packed(const std::invocable<const Bundle&, std::byte*> auto& use, Components&... values) {
    using Packing = BundleOf<Components...>;
    if constexpr (sizeof...(Components) == 1) {
        return use(Packing::bundle, reinterpret_cast<std::byte*>(std::addressof(values))...);
    } else {
        struct Packed {
            // NOLINTNEXTLINE(modernize-use-equals-default, *-member-init): `pack` fills the bytes.
            Packed() {}
            Packed(const Packed&) = delete;
            Packed& operator=(const Packed&) = delete;
            ~Packed() {
                [[maybe_unused]] std::size_t index = 0;
                (reinterpret_cast<Components*>(bytes.data() + Packing::offsets[index++])->~Components(), ...);
            }

            alignas(Packing::bundle.alignment) std::array<std::byte, Packing::bundle.size + 1> bytes;
        } packed;
        Packing::pack(packed.bytes.data(), values...);
        return use(Packing::bundle, packed.bytes.data());
    }
}

} // namespace shoal::detail
