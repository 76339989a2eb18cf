#pragma once

#include <shoal/kernel/detail/storage.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace shoal::detail {

/// Which rows to visit, and which of their columns.
struct RowFilter {
    std::vector<const TypeInfo*> required;
    std::vector<const TypeInfo*> excluded;
    /// Each stands for all of its type's columns.
    std::vector<const TypeInfo*> columns;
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

/// Calls `visit(segment, block)` for the blocks numbered [first, last) across `segments`, which are in order of their
/// `first_block` and have no gaps.
template <class Segment, std::invocable<const Segment&, std::size_t> Visitor>
void visit_blocks(std::span<const Segment> segments, std::size_t first, std::size_t last, const Visitor& visit) {
    auto next =
        first == 0 ? segments.begin() : std::ranges::upper_bound(segments, first, {}, &Segment::first_block) - 1;
    while (first < last) {
        const Segment& segment = *next++;
        const std::size_t end = std::min(last, segment.first_block + segment.archetype->block_count());
        for (; first < end; ++first) {
            visit(segment, first - segment.first_block);
        }
    }
}

/// The rows of one world that pass one filter, in storage order.
class Match {
public:
    /// Free if the world's structure is as it was; otherwise tests only archetypes that are new since the last call.
    void update(const Storage& storage, const RowFilter& filter) {
        if (version_ != storage.structure_version()) {
            rescan(storage, filter);
        }
    }

    /// Those that have rows.
    [[nodiscard]] std::span<const MatchedArchetype> archetypes() const noexcept { return matched_; }
    [[nodiscard]] std::size_t block_count() const noexcept { return block_count_; }
    [[nodiscard]] std::size_t row_count() const noexcept { return row_count_; }

    template <std::invocable<const MatchedArchetype&, std::size_t> Visitor>
    void visit(std::size_t first_block, std::size_t last_block, const Visitor& visitor) const {
        visit_blocks(archetypes(), first_block, last_block, visitor);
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
