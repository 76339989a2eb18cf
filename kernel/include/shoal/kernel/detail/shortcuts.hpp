#pragma once

// What the latest quiet changes looked up and checked, so that a run of like changes does that once.

#include <shoal/kernel/detail/route.hpp>
#include <shoal/kernel/detail/sparse_set.hpp>

#include <array>
#include <concepts>
#include <optional>

namespace shoal::detail {

struct SpawnShortcut {
    /// It has full blocks.
    Archetype* archetype = nullptr;
    /// In the bundle's order.
    const TypeId* components = nullptr;
};

struct SparseShortcut {
    /// It has full blocks.
    SparseSet* set = nullptr;
    bool removes_quietly = false;
};

struct MoveShortcut {
    /// Its hops are found, and plain.
    const Route* route = nullptr;
    // The route's, one load sooner.
    Archetype* source = nullptr;
    Archetype* target = nullptr;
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

        friend bool operator==(const Key&, const Key&) = default;
    };

    /// If there is none, `open()` gives one or nothing. Null in the second case.
    [[nodiscard]] const Shortcut* find(const Key& key, const std::invocable auto& open) {
        // By the bundle alone, which the caller knows long before the entity's archetype.
        const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(key.bundle) * 0x9E37'79B9'7F4A'7C15ULL;
        const std::size_t place = hash >> (64U - place_bits);
        Entry* entry = &entries_[place];
        if constexpr (std::integral<Source>) {
            if (entry->key == key) [[likely]] {
                return &entry->shortcut;
            }
            if (entry->key.bundle == key.bundle && entry->key.epoch == key.epoch) {
                // Archetypes that take turns would keep throwing each other out.
                entry = &entries_[(place + 1 + key.source) % entries_.size()];
            }
        }
        if (entry->key != key) [[unlikely]] {
            const std::optional<Shortcut> opened = open();
            if (!opened) {
                return nullptr;
            }
            *entry = {key, *opened};
        }
        return &entry->shortcut;
    }

private:
    struct Entry {
        Key key;
        Shortcut shortcut{};
    };

    static constexpr unsigned place_bits = 5;

    std::array<Entry, std::size_t{1} << place_bits> entries_{};
};

struct Shortcuts {
    RecentShortcuts<SpawnShortcut> spawns;
    RecentShortcuts<SparseShortcut> sparse_sets;
    /// By `ArchetypeTable::Edge`.
    std::array<RecentShortcuts<MoveShortcut, std::uint32_t>, 2> moves;
    std::uint64_t epoch = 0;

    /// Any change but a quiet one may outdate them.
    void close() noexcept { ++epoch; }
};

} // namespace shoal::detail
