#pragma once

// The world that a tiled model's `populate` fills. Every rank makes the same calls on it, and they act as on a plain
// world. But only its first and latest rows are **common** to the ranks. The others are **shared** out: each goes to
// one rank's `part`, and the rest forget it. A call that needs a shared row throws, and `populate` runs again.

#include "packed_rows.hpp"

#include <optional>

namespace shoal::detail {

/// Which rows are shared. If `populate` turns out to need them, it runs again with the next.
enum class Sharing : std::uint8_t { all, those_without_handles, none };

/// Why a run of `populate` can't stand with so much shared.
enum class Need : std::uint8_t {
    nothing,
    /// It has read a shared row, or a tree that has one.
    old_row,
    old_tree,
    /// A listener or a log would have heard of an edit of one.
    heard_edit,
    /// Logged links may have formed a loop for a while.
    loop,
    /// What listeners do depends on the size of a batch.
    order,
    /// A call that was made in pieces has failed, and can't be undone.
    failed_call,
    heard_table,
    all_rows,
};

struct Staging {
    /// Rows with no handles take ids and no slots. So the slots from `first_slot` on have ids that differ by `offset`.
    struct Stretch {
        std::uint64_t first_slot;
        std::uint64_t offset;
    };
    /// A `ChildOf` link that the world no longer has, as its child's holder keeps it.
    struct LoggedLink {
        Entity parent;
        /// Its place among all that were logged, which orders a parent's children.
        std::uint64_t order = 0;
    };
    /// The handles that a long call has taken for its batches: the reused ones, and then new slots.
    struct Batches {
        [[nodiscard]] Entity operator[](std::size_t row) const noexcept;

        std::vector<Entity> reused;
        Entity first_new;
        std::size_t rows = 0;
        std::size_t rows_on_offer = 0;
    };

    /// So many stay common, since they are often the ones that `populate` goes back to.
    static constexpr std::uint32_t first_rows = 1024;
    static constexpr std::uint32_t latest_rows = 2048;
    static constexpr std::uint32_t batch_rows = 256;
    /// The ranks take turns to hold so many.
    static constexpr std::uint32_t slots_per_turn = 1024;

    /// The key that a plain world would have given.
    [[nodiscard]] Entity key_at(std::uint64_t slot, std::uint32_t generation = 1) const noexcept;
    [[nodiscard]] Entity key_of(Entity entity) const noexcept { return key_at(entity.index, entity.generation); }
    void add_stretch(Stretch stretch);
    /// The rank that keeps a slot's row and its link, once those are shared.
    [[nodiscard]] std::uint32_t holder_of(std::uint32_t slot) const noexcept { return slot / slots_per_turn % ranks; }
    [[nodiscard]] bool holds(std::uint32_t slot) const noexcept { return holder_of(slot) == rank; }
    /// Notes which row of the part a slot's entity is.
    void hold(std::uint32_t slot, Entity row);
    void add_shared_type(const TypeInfo& type);
    void note_common_rows(std::uint64_t rows) noexcept { most_common_rows = std::max(most_common_rows, rows); }
    void note(Need found) noexcept { need = need != Need::nothing ? need : found; }

    std::uint32_t rank = 0;
    std::uint32_t ranks = 1;
    Sharing sharing = Sharing::none;
    /// Batches are of one item, to see whether that changes the outcome.
    bool has_least_batches = false;
    Need need = Need::nothing;

    /// This rank's shared rows, with their keys as in a tile. Null if none are to be shared.
    std::shared_ptr<Storage> part;
    /// By slot: the handle in the part, and the link to the parent.
    PagedArray<Entity> held_rows;
    PagedArray<LoggedLink> held_links;
    TypeNames names;

    // The rest is the same on all ranks.
    std::uint64_t shared_rows = 0;
    std::uint64_t logged_links = 0;
    std::vector<const TypeInfo*> shared_types;
    std::vector<Stretch> stretches;
    std::optional<Batches> batches;
    /// The most rows that have been common at once, and how many it takes for the next to be shared.
    std::uint64_t most_common_rows = 0;
    std::size_t crowded_at = latest_rows;
    std::uint64_t rows_since_trim = 0;
    /// If the population has made way for a table: its number of slots, and of ids.
    std::uint64_t vacated_slots = 0;
    std::uint64_t vacated_ids = 0;
    /// Those that were begun in pieces, and have not come to their end.
    std::uint32_t unfinished_calls = 0;
    bool has_shared_handles = false;
    bool has_heard_batches = false;
    /// Whether a child has been older than its parent, and whether one has been younger. A loop takes both.
    std::array<bool, 2> link_directions{};
    bool may_have_loop = false;
};

/// That of the world which this thread populates, or null.
[[nodiscard]] Staging*& populating() noexcept;

void start_staging(Storage& world, std::uint32_t rank, std::uint32_t ranks, Sharing sharing);

[[nodiscard]] inline bool is_shared(const Storage& world, Entity entity) noexcept {
    return world.staging != nullptr && entity.index >= world.staging->vacated_slots &&
           world.entities.is_evicted(entity);
}

/// Ends this run of `populate`, which could do harm with a wrong answer. It throws no `std::exception`.
[[noreturn]] void throw_need(const Storage& world, Need need);

/// Comes before an entity that wasn't found is taken for dead.
inline void refuse_shared(const Storage& world, Entity entity) {
    if (is_shared(world, entity)) [[unlikely]] {
        throw_need(world, Need::old_row);
    }
}

/// Whether a hook or an observer would hear a row get one of these types.
[[nodiscard]] bool is_heard(Storage& world, std::span<const TypeInfo* const> types);
/// The same for `ChildOf` links. The observer that hides what is linked into a prefab doesn't count.
[[nodiscard]] bool are_links_heard(const Storage& world) noexcept;
/// Whether a listener or a log would hear of a shared row's death.
[[nodiscard]] bool hears_shared_deaths(const Storage& world);
/// A step that `populate` runs must keep all its rows.
[[nodiscard]] inline bool can_evict(const Storage& world) noexcept {
    return world.staging != nullptr && world.staging->sharing == Sharing::all && world.unfinished_changes == 0;
}
/// Whether so many new rows can go straight to the parts, with no rank making the others'.
[[nodiscard]] bool can_go_to_parts(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows);

[[nodiscard]] Entity upcoming_key(const Storage& world, std::size_t nth) noexcept;
/// Above the number of every entity that the world has had.
[[nodiscard]] std::uint64_t end_of_numbers(const Storage& world, const Staging& staging);

// These come before and after any world is cleared for a table, whose rows then get the lowest ids that are free.
void forget_shared_rows(Storage& world);
void renew_ids(Storage& world);

} // namespace shoal::detail
