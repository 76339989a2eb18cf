#pragma once

// What the latest quiet changes looked up and checked, so that a run of like changes does that once.

#include <shoal/kernel/detail/storage/route.hpp>
#include <shoal/kernel/detail/storage/sparse_set.hpp>

#include <array>
#include <concepts>
#include <optional>

namespace shoal::detail {

/// Rows come and go at the archetypes' ends, in more streams than the hardware follows. So one change in this many
/// fetches as many rows ahead, which is a cache line of most columns.
inline constexpr std::size_t rows_per_fetch = 16;

struct SpawnShortcut {
    /// It has full blocks.
    Archetype* archetype = nullptr;
    /// Of each type's first column, in the bundle's order.
    const std::size_t* first_offsets = nullptr;
    /// Each new row must be stamped, or its block touched.
    bool always_has_chores = false;
};

struct SparseShortcut {
    /// It has full blocks.
    SparseSet* set = nullptr;
    /// It has no stamps, no log of removals, and is no resource.
    bool is_untracked = false;
};

class Storage;

struct MoveShortcut {
    /// Moves a row, and returns the shortcut. The handle is its `bits_of`: g++ splits an `Entity` between two
    /// registers.
    using Mover = const MoveShortcut* (*)(Storage&, std::uint64_t handle, std::size_t row,
                                          const MoveShortcut&) noexcept;

    MoveShortcut() = default;
    /// Its hops are found, and plain.
    explicit MoveShortcut(const Route& along) noexcept;

    const Route* route = nullptr;
    /// Compiled for the route's count of words. The target must have room, and any chores be done.
    Mover move = nullptr;
    // The route's, one load sooner.
    Archetype* source = nullptr;
    Archetype* target = nullptr;
    Route::Words first_words;
    std::span<const Route::Hop> dropped;
    std::uint32_t column = not_found;
    /// Each move must touch blocks, or move more cells than `first_words`.
    bool always_has_chores = false;
};

struct AnySource {
    friend bool operator==(AnySource, AnySource) = default;
};

/// A few recent shortcuts of one kind. A new one takes the place of any other that lies there. `Source` is the number
/// of the entity's archetype, if they depend on that.
template <std::copyable Shortcut, std::regular Source = AnySource>
class RecentShortcuts {
public:
    struct Key {
        const Bundle* bundle = nullptr;
        /// Those of an earlier epoch are closed.
        std::uint64_t epoch = 0;
        [[no_unique_address]] Source source{};

        friend bool operator==(const Key& a, const Key& b) noexcept {
            return usually(a.bundle == b.bundle) && usually(a.epoch == b.epoch) && usually(a.source == b.source);
        }
    };

    /// Null if there is none.
    [[nodiscard]] const Shortcut* find(const Key& key) const noexcept {
        const std::size_t home = home_of(key);
        if (entries_[home].key == key) [[likely]] {
            return &entries_[home].shortcut;
        }
        if constexpr (std::integral<Source>) {
            if (const Entry& second = entries_[second_place(home, key)]; second.key == key) {
                return &second.shortcut;
            }
        }
        return nullptr;
    }
    /// If there is none, `open()` gives one or nothing. Null in the second case.
    [[nodiscard]] const Shortcut* find(const Key& key, const std::invocable auto& open) {
        if (const Shortcut* known = find(key)) [[likely]] {
            return known;
        }
        const std::optional<Shortcut> opened = open();
        if (!opened) {
            return nullptr;
        }
        std::size_t place = home_of(key);
        if constexpr (std::integral<Source>) {
            // Archetypes that take turns would keep throwing each other out.
            if (entries_[place].key.bundle == key.bundle && entries_[place].key.epoch == key.epoch) {
                place = second_place(place, key);
            }
        }
        entries_[place] = {key, *opened};
        return &entries_[place].shortcut;
    }

private:
    struct Entry {
        Key key;
        Shortcut shortcut{};
    };

    /// By the bundle alone, which the caller knows long before the entity's archetype.
    static std::size_t home_of(const Key& key) noexcept { return scatter_address(key.bundle, place_bits); }
    static std::size_t second_place(std::size_t home, const Key& key) noexcept {
        return (home + 1 + key.source) % (std::size_t{1} << place_bits);
    }

    static constexpr unsigned place_bits = 5;

    std::array<Entry, std::size_t{1} << place_bits> entries_{};
};

struct Shortcuts {
    RecentShortcuts<SpawnShortcut> spawns;
    RecentShortcuts<SparseShortcut> sparse_sets;
    /// By `ArchetypeTable::Edge`.
    std::array<RecentShortcuts<MoveShortcut, std::uint32_t>, 2> moves;
    std::uint64_t epoch = 0;
    /// The archetype of the latest quiet despawn. It is only a guess at the next, so nothing outdates it.
    std::uint32_t despawned_from = 0;

    /// Any change but a quiet one may outdate them.
    void close() noexcept { ++epoch; }
};

} // namespace shoal::detail
