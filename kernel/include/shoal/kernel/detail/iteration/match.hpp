#pragma once

#include <shoal/kernel/detail/storage/access.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace shoal::detail {

/// The columns of one component that a loop reads: its values, and then perhaps its `changed` stamps. A tag counts as
/// one column.
struct ColumnUse {
    const TypeInfo* type;
    bool with_stamps;
};

/// A type, and some kinds of its ticks.
struct TickUse {
    const TypeInfo* type;
    Detect kinds;
};

/// Which rows to visit, and which of their columns.
struct RowFilter {
    std::vector<const TypeInfo*> required;
    std::vector<const TypeInfo*> excluded;
    /// The ticks that must be later than the reader's last run. Each entry has one kind.
    std::vector<TickUse> newer;
    /// A sparse type is among these only with `walks_sparse_set`.
    std::vector<ColumnUse> columns;
    bool includes_off = false;
    /// A filter that requires nothing passes over the resources' entities, unless this is set.
    bool includes_resources = false;
    /// Its one required type is sparse, and the rows are those of that type's set, in the set's own order.
    bool walks_sparse_set = false;
    /// In a tile, the ghosts that have this tag pass too, whatever else it asks. No others ever do.
    const TypeInfo* ghosts = nullptr;

    /// Whether rows of one archetype can differ in passing it.
    [[nodiscard]] bool selects_rows() const noexcept;
    [[nodiscard]] bool visits_switched_off(const Storage& storage) const;
    /// Whether it lets through a resource's entity, leaving aside whether that is switched off or has changed.
    [[nodiscard]] bool admits_resource(const Storage& storage, Entity resource) const;
    /// Throws if it takes `ChildOf` for a component.
    void refuse_built_in_relation() const;
};

inline constexpr std::size_t absent_column = SIZE_MAX;

struct MatchedArchetype {
    [[nodiscard]] std::size_t block_count() const noexcept { return divide_up(rows, block_rows); }

    const Archetype* archetype;
    /// Its place in the world's storage order.
    std::uint32_t rank;
    std::uint32_t rows;
    /// How many of the match's blocks and rows come before its own.
    std::size_t first_block;
    std::size_t first_row;
    /// From the start of a block to each of the filter's columns, or `absent_column`.
    const std::size_t* offsets;
    /// For each entry of the filter's `newer`, the blocks' summary stamps. Null for a sparse type.
    const Stamp* const* summaries;
    /// The archetype's first block. In a fragmented world that is its only one, and this saves two cache misses.
    std::byte* first_cells;
    const Entity* first_entities;
    std::uint64_t memory_version;
};

/// Calls `visit(segment, first, last)` with each segment's own numbers for the blocks numbered [first, last) across
/// `segments`, which are in order of their `first_block` and have no gaps.
template <class Segment, std::invocable<const Segment&, std::size_t, std::size_t> Visitor>
void visit_blocks(std::span<const Segment> segments, std::size_t first, std::size_t last, const Visitor& visit) {
    auto next =
        first == 0 ? segments.begin() : std::ranges::upper_bound(segments, first, {}, &Segment::first_block) - 1;
    while (first < last) {
        const Segment& segment = *next++;
        const std::size_t end = std::min(last, segment.first_block + segment.block_count());
        visit(segment, first - segment.first_block, end - segment.first_block);
        first = end;
    }
}

/// The archetypes of one world that pass one filter, in storage order. `RowSelector` tests the rest, row by row.
class Match {
public:
    /// It tests only the archetypes that are new and have the filter's rarest component. Of those that pass, it reads
    /// the ones that the world's journal names, or all if the journal doesn't reach back to the last call.
    void update(const Storage& storage, const RowFilter& filter);

    /// Those that have rows.
    [[nodiscard]] std::span<const MatchedArchetype> archetypes() const noexcept {
        return {matched_.data(), matched_.size()};
    }
    [[nodiscard]] std::size_t block_count() const noexcept { return block_count_; }
    [[nodiscard]] std::size_t row_count() const noexcept { return row_count_; }
    /// How many `offsets` each archetype has.
    [[nodiscard]] std::size_t offset_count() const noexcept { return offset_count_; }
    /// While this stays the same, so do all rows of the archetypes that pass, and their addresses.
    [[nodiscard]] std::uint64_t version() const noexcept { return version_; }
    /// While this stays the same, so do the elements of `archetypes()`, their memory and their counts of blocks.
    [[nodiscard]] std::uint64_t shape_version() const noexcept { return shape_version_; }
    /// The element of `archetypes()` for the archetype of this index, or null.
    [[nodiscard]] const MatchedArchetype* find(const Storage& storage, std::uint32_t archetype) const noexcept;

    template <std::invocable<const MatchedArchetype&, std::size_t> Visitor>
    void visit(std::size_t first_block, std::size_t last_block, const Visitor& visitor) const {
        visit_blocks(archetypes(), first_block, last_block,
                     [&](const MatchedArchetype& matched, std::size_t first, std::size_t last) {
                         for (; first < last; ++first) {
                             visitor(matched, first);
                         }
                     });
    }

private:
    [[nodiscard]] bool make_room(const Storage& storage, const RowFilter& filter);
    void test_new_archetypes(const Storage& storage, const RowFilter& filter);
    void add_passing(const Archetype& archetype, std::size_t rank);
    /// Brings one element of `passing_` up to date.
    void read_archetype(const Storage& storage, const RowFilter& filter, MatchedArchetype& passing) noexcept;
    void list_occupied(std::size_t summary_count) noexcept;

    std::uint64_t structure_version_ = 0;
    std::uint64_t journal_position_ = 0;
    std::uint64_t version_ = 0;
    std::vector<MatchedArchetype> matched_;
    std::size_t block_count_ = 0;
    std::size_t row_count_ = 0;
    std::uint64_t shape_version_ = 0;
    /// All archetypes that pass, empty ones included, and the same number of offsets and summaries for each.
    std::vector<MatchedArchetype> passing_;
    std::vector<std::size_t> offsets_;
    std::vector<const Stamp*> summaries_;
    std::size_t offset_count_ = 0;
    /// How many archetypes in storage order have been tested.
    std::size_t tested_ = 0;
    std::uint64_t trims_ = 0;
    /// The lists have room for all of `passing_`.
    bool is_sized_ = false;
};

} // namespace shoal::detail
