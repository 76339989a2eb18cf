#pragma once

// An archetype edge says where a row goes when it gains or loses a bundle, and which cells to copy on the way. A spawn
// is an edge with no source, and a despawn one with no target.

#include "bundle_table.hpp"

#include <bit>
#include <deque>

namespace shoal::detail {

enum class Edit : std::uint8_t { insert, remove };

/// Some trivial cells of a row, as words of four bytes that lie evenly apart: one wide cell, or neighbouring columns.
struct ColumnCopy {
    /// Offsets into the blocks. For new values, `from` is the offset among the packed values.
    std::size_t from;
    std::size_t to;
    std::uint32_t cell_size;
    /// 0 for one cell that is copied with memcpy, since it is large or no whole number of words.
    std::uint32_t words;
    std::uint32_t from_step;
    std::uint32_t to_step;
};

/// Stands for the source in the key of a spawn's edge.
inline constexpr std::uint32_t no_archetype = not_found;

struct EdgeKey {
    EdgeKey() = default;
    /// `source` is the index of an archetype. `of` is null for a despawn.
    EdgeKey(std::uint32_t source, Edit edit, const Bundle* of) noexcept
        : bundle(of), step((std::uint64_t{source} << 2U) + static_cast<std::uint64_t>(edit) + 1) {}

    friend bool operator==(const EdgeKey& a, const EdgeKey& b) noexcept {
        return usually(a.step == b.step) && usually(a.bundle == b.bundle);
    }
    explicit operator std::uint64_t() const noexcept {
        return std::bit_cast<std::uintptr_t>(bundle) + (step * 0x100'0001);
    }

    const Bundle* bundle = nullptr;
    std::uint64_t step = 0;
};

struct ArchetypeEdge {
    /// The sum of the archetypes' memory versions. The offsets hold while it stays the same.
    [[nodiscard]] std::uint64_t layout_version() const noexcept {
        return (source != nullptr ? source->memory_version() : 0) + (target != nullptr ? target->memory_version() : 0);
    }
    /// Brings the copies up to date. It comes after the target has made room for a row.
    void plan(const Storage& storage) {
        if (planned_for != layout_version()) [[unlikely]] {
            plan_again(storage);
        }
    }
    void plan_again(const Storage& storage);

    EdgeKey key;
    Archetype* source;
    Archetype* target;
    const BundleInfo* bundle;
    std::uint64_t planned_for = UINT64_MAX;
    /// The same if the copies are all that there is to do: none of the types is tracked, managed or stamped, no other
    /// store is involved, and no spatial index follows the rows.
    std::uint64_t plain_for = UINT64_MAX;
    /// The cells that both archetypes have, then those that only the source has, and then the bundle's values.
    std::vector<ColumnCopy> copies{}; // NOLINT(readability-redundant-member-init): so it may be left out.
    const ColumnCopy* first_dropped = nullptr;
    const ColumnCopy* first_written = nullptr;
    Edit edit = Edit::insert;
};

class ArchetypeEdges {
public:
    /// Null if the world has no such edge yet. Threads may call it at once.
    [[nodiscard]] ArchetypeEdge* find(const EdgeKey& key) const noexcept { return by_key_.find(key); }
    /// The same for one thread. A run of like changes takes the same edge, so it first tries the one that the bundle
    /// took last. The processor can then go on along that edge while the entity is still being looked up.
    [[nodiscard]] ArchetypeEdge* find_again(std::uint32_t source, Edit edit, const Bundle* bundle) noexcept {
        const EdgeKey key(source, edit, bundle);
        ArchetypeEdge*& last = last_taken_[static_cast<std::size_t>(edit)][cache_slot(bundle)];
        if (last == nullptr || last->key != key) [[unlikely]] {
            last = find(key);
        }
        return last;
    }
    ArchetypeEdge& find_or_add(std::uint32_t source, Edit edit, const Bundle* bundle, Storage& storage) {
        ArchetypeEdge* const known = find_again(source, edit, bundle);
        return known != nullptr ? *known : add(source, edit, bundle, storage);
    }

    /// A sparse value moves no row, so in place of an edge its bundle leads to its set. Null unless that was noted.
    [[nodiscard]] SparseSet* untracked_set(const Bundle& bundle) const noexcept {
        const auto [noted, set] = untracked_sets_[cache_slot(&bundle)];
        return usually(noted == &bundle) ? set : nullptr;
    }
    void note_untracked_set(const Bundle& bundle, SparseSet& set) noexcept {
        untracked_sets_[cache_slot(&bundle)] = {&bundle, &set};
    }

    /// For when types have become tracked or watched.
    void forget_plans() noexcept;
    /// For when archetypes are dropped.
    void clear() noexcept;

private:
    static constexpr std::size_t cache_slots = 32;

    static std::size_t cache_slot(const Bundle* bundle) noexcept {
        return std::bit_cast<std::uintptr_t>(bundle) / 64 % cache_slots;
    }
    ArchetypeEdge& add(std::uint32_t source, Edit edit, const Bundle* bundle, Storage& storage);

    AddressMap<ArchetypeEdge*, nullptr, EdgeKey> by_key_;
    /// By `Edit`, and then by `cache_slot`.
    std::array<std::array<ArchetypeEdge*, cache_slots>, 2> last_taken_{};
    std::array<std::pair<const Bundle*, SparseSet*>, cache_slots> untracked_sets_{};
    std::deque<ArchetypeEdge> edges_;
    /// Working memory.
    std::vector<TypeId> components_;
};

} // namespace shoal::detail
