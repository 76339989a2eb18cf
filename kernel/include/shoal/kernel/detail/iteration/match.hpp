#pragma once

#include <shoal/kernel/detail/storage/storage.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace shoal::detail {

/// All of a type's value columns, and then perhaps its `changed` stamps. A tag counts as one column.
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
    /// Of one kind each, which must be newer than the reader.
    std::vector<TickUse> newer;
    /// Never of a sparse type.
    std::vector<ColumnUse> columns;
    bool includes_off = false;
    /// Even if it requires nothing.
    bool includes_resources = false;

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
    const Archetype* archetype;
    /// Its place in the world's storage order.
    std::size_t rank;
    /// How many of the match's blocks and rows come before its own.
    std::size_t first_block;
    std::size_t first_row;
    /// From the start of a block to each of the filter's columns, or `absent_column`.
    const std::size_t* offsets;
};

/// Calls `visit(segment, first, last)` with each segment's own numbers for the blocks numbered [first, last) across
/// `segments`, which are in order of their `first_block` and have no gaps.
template <class Segment, std::invocable<const Segment&, std::size_t, std::size_t> Visitor>
void visit_blocks(std::span<const Segment> segments, std::size_t first, std::size_t last, const Visitor& visit) {
    auto next =
        first == 0 ? segments.begin() : std::ranges::upper_bound(segments, first, {}, &Segment::first_block) - 1;
    while (first < last) {
        const Segment& segment = *next++;
        const std::size_t end = std::min(last, segment.first_block + segment.archetype->block_count());
        visit(segment, first - segment.first_block, end - segment.first_block);
        first = end;
    }
}

/// The archetypes of one world that pass one filter, in storage order. `RowSelector` tests the rest, row by row.
class Match {
public:
    /// Free if the world's structure is as it was; otherwise tests only archetypes that are new since the last call.
    void update(const Storage& storage, const RowFilter& filter) {
        if (version_ != storage.structure_version()) {
            rescan(storage, filter);
        }
    }

    /// Those that have rows.
    [[nodiscard]] std::span<const MatchedArchetype> archetypes() const noexcept {
        return {matched_.data(), matched_.size()};
    }
    [[nodiscard]] std::size_t block_count() const noexcept { return block_count_; }
    [[nodiscard]] std::size_t row_count() const noexcept { return row_count_; }
    /// By archetype, its `first_block`, or `SIZE_MAX` if it has none here.
    [[nodiscard]] std::vector<std::size_t> first_blocks(const Storage& storage) const;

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
    void rescan(const Storage& storage, const RowFilter& filter);
    void test_new_archetypes(const Storage& storage, const RowFilter& filter);

    std::uint64_t version_ = 0;
    std::vector<MatchedArchetype> matched_;
    std::size_t block_count_ = 0;
    std::size_t row_count_ = 0;
    std::vector<std::size_t> offsets_;
    /// The ranks of all archetypes that pass, empty ones included.
    std::vector<std::size_t> passing_;
    std::size_t tested_ = 0;
    std::uint64_t trims_ = 0;
};

} // namespace shoal::detail
