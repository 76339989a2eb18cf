#pragma once

// Finds who is near whom, in three rounds of finer tests: a group's box against the tree of boxes, its members against
// the boxes that pass, and each member that passes against that box's members.

#include <shoal/spatial/detail/pairs/pair_table.hpp>
#include <shoal/spatial/detail/pairs/pair_vectors.hpp>

namespace shoal::detail {

/// Whom a group's list holds.
enum class Listing : std::uint8_t { later_in_set, all_in_set, second_set };

inline namespace SHOAL_DETAIL_ISA {

template <class Real, std::size_t Dim, bool IsSized>
class Lister {
    using Vector = xsimd::batch<Real>;
    static constexpr std::size_t shape_columns = Dim + (IsSized ? 1 : 0);
    using Shapes = Vectors<Real, shape_columns>;

public:
    Lister(const PairTable<Real, Dim>& table, Listing listing) noexcept
        : table_(table), range_(table.listed_range()), listing_(listing) {}

    SHOAL_DETAIL_FLATTEN void list_groups(PairPartition<Real>& partition) {
        // The last round costs more than it saves in one sum, unless narrow vectors can skip parts of groups.
        const bool is_exact = range_.margin != 0 || Vector::size < 8;
        for (std::uint32_t group = partition.first_group; group < partition.end_group; ++group) {
            const std::span<const Candidate> candidates = find_candidates(group);
            const std::size_t first = partition.groups.size();
            partition.groups.resize(first + candidates.size());
            GroupPair* listed = partition.groups.data() + first;
            for (const auto [other, lanes] : candidates) {
                std::uint64_t by_quarter = is_exact ? 0 : lanes * 0x1'0001'0001'0001ULL;
                visit_near(group, other, is_exact ? lanes : 0,
                           [&](std::size_t lane, unsigned hits) { by_quarter |= quarters_of(hits) << lane; });
                *listed = {other, 0, by_quarter};
                listed += by_quarter != 0 ? 1 : 0;
            }
            partition.groups.resize(listed - partition.groups.data());
            partition.starts.push_back(partition.groups.size());
        }
    }

    SHOAL_DETAIL_FLATTEN void list_pairs(PairPartition<Real>& partition) {
        for (std::uint32_t group = partition.first_group; group < partition.end_group; ++group) {
            for (const auto [other, lanes] : find_candidates(group)) {
                // The bits of four own lanes share a word, so that fewer loops end in a misprediction.
                std::array<std::uint64_t, group_size / 4> words{};
                visit_near(group, other, lanes, [&](std::size_t lane, std::uint64_t hits) {
                    words[lane / 4] |= hits << (lane % 4 * group_size);
                });
                for (std::size_t word = 0; word < words.size(); ++word) {
                    for_each_bit(words[word], 64 * word, [&](std::size_t bit) {
                        partition.pairs.push_back(
                            {{static_cast<std::uint32_t>((group * group_size) + (bit / group_size)),
                              static_cast<std::uint32_t>((other * group_size) + (bit % group_size))},
                             {}});
                    });
                }
            }
        }
    }

private:
    /// A group, and a bit for each own member that is near its box.
    struct Candidate {
        std::uint32_t group;
        unsigned lanes;
    };

    /// The corners have the largest radius as their last column.
    struct Boxes {
        Shapes low;
        Shapes high;
    };

    static Boxes boxes_from(const Vectors<Real, Groups<Real, Dim>::box_columns>& columns) noexcept {
        Boxes boxes;
        unrolled<shape_columns>([&](std::size_t i) {
            boxes.low[i] = by_value(columns[i < Dim ? i : 2 * Dim]);
            boxes.high[i] = by_value(columns[Dim + i]);
        });
        return boxes;
    }
    [[nodiscard]] Boxes box_of(std::uint32_t index, std::size_t level = 0) const noexcept {
        const Real* const box = &table_.groups().boxes[level][Groups<Real, Dim>::place_of_box(index)];
        return boxes_from(broadcast_columns<Groups<Real, Dim>::box_columns>(box));
    }

    /// Its arithmetic rounds as that of `PairDistances` does, so boxes are never further apart than their members.
    [[nodiscard]] xsimd::batch_bool<Real> are_near(const Boxes& a, const Boxes& b, unsigned edges) const noexcept {
        Vector squared(0);
        unrolled<Dim>([&](std::size_t axis) {
            Vector gap = xsimd::max(xsimd::max(b.low[axis] - a.high[axis], a.low[axis] - b.high[axis]), Vector(0));
            if (const Vector half(range_.half_box[axis]); ((edges >> axis) & 1U) != 0) {
                gap = xsimd::min(gap, xsimd::min((half - a.high[axis]) + (half + b.low[axis]),
                                                 (half - b.high[axis]) + (half + a.low[axis])));
            }
            squared = axis == 0 ? gap * gap : squared + (gap * gap);
        });
        return squared < limit_of<IsSized>(range_, a.low, b.low);
    }

    /// Lists the children of `nodes` that are near a box, in order. The nodes are runs of boxes on `level`.
    std::span<const std::uint32_t> near_children(std::span<const std::uint32_t> nodes, std::size_t level,
                                                 const Boxes& box, unsigned edges, std::uint32_t group,
                                                 Buffer<std::uint32_t>& children) const {
        const Groups<Real, Dim>& groups = table_.groups();
        const std::size_t lowest_group =
            listing_ == Listing::later_in_set ? group : groups.part_starts[listing_ == Listing::second_set ? 2 : 0];
        const std::size_t lowest = lowest_group >> (4 * level);
        // All are tested before any is listed, since some machines let no load overtake a store with a late address.
        grow_to(children, (nodes.size() * (group_size + 1)) + group_size);
        std::uint32_t* const listed = children.data();
        std::uint32_t* const near = listed + children.size() - nodes.size();
        const Real* const boxes = groups.boxes[level].data();
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            const Real* const first = boxes + Groups<Real, Dim>::place_of_box(nodes[i] * group_size);
            near[i] = test_group<Real>([&](std::size_t lane) {
                return are_near(box, boxes_from(load_columns<Groups<Real, Dim>::box_columns>(first + lane)), edges);
            });
            near[i] &= ~0U << (lowest - std::min(lowest, nodes[i] * group_size));
        }
        std::size_t count = 0;
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            count += pack_group(near[i], nodes[i], listed + count);
        }
        return {listed, count};
    }

    /// Returns the groups whose boxes are near that of `group`. The groups of one node share the walk down the tree.
    std::span<const Candidate> find_candidates(std::uint32_t group) {
        const std::size_t levels = table_.groups().boxes.size();
        const Real* const coming = table_.groups().shapes_of(std::min(group + 2, table_.groups().count()));
        for (std::size_t i = 0; i < shape_columns * group_size; i += cache_line / sizeof(Real)) {
            __builtin_prefetch(coming + i);
        }
        if (const auto node = static_cast<std::uint32_t>(group / group_size); std::exchange(node_, node) != node) {
            static constexpr std::array<std::uint32_t, 1> root{};
            near_nodes_ = root;
            unsigned edges = 0;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                edges |= std::isfinite(range_.half_box[axis]) ? 1U << axis : 0;
            }
            for (std::size_t level = levels - 1; level > 0; --level) {
                near_nodes_ = near_children(near_nodes_, level, box_of(node, 1), edges, group, frontiers_[level % 2]);
            }
        }
        const std::span<const std::uint32_t> others =
            near_children(near_nodes_, 0, box_of(group), table_.edges_of(group), group, frontiers_[0]);
        grow_to(candidates_, others.size());
        std::ranges::transform(others, candidates_.begin(),
                               [&](std::uint32_t other) { return Candidate{other, lanes_near(group, other)}; });
        return std::span(candidates_).first(others.size());
    }

    /// Returns a bit for each member of `group` that is near the box of `other`.
    [[nodiscard]] unsigned lanes_near(std::uint32_t group, std::uint32_t other) const noexcept {
        Boxes box = box_of(other);
        const unsigned wanted = other == group && listing_ == Listing::later_in_set ? 0x7FFF : 0xFFFF;
        return wanted & test_group<Real>([&](std::size_t lane) {
                   const Real* const shapes = table_.groups().shapes_of(group) + lane;
                   return are_near({load_columns<shape_columns>(shapes), load_columns<shape_columns>(shapes)}, box,
                                   table_.edges_of(group) & table_.edges_of(other));
               });
    }

    /// Calls `take(lane, hits)` for the own lanes that may have any, with a bit for each lane of `other` in range.
    void visit_near(std::uint32_t group, std::uint32_t other, unsigned lanes,
                    const std::invocable<std::size_t, unsigned> auto& take) const {
        const Real* const own_shapes = table_.groups().shapes_of(group);
        const Real* const other_shapes = table_.groups().shapes_of(other);
        const unsigned edges = table_.edges_of(group) & table_.edges_of(other);
        // Within a group, a member is not near itself, and a pair that is listed once is so at its lower lane.
        const unsigned self = other == group ? 1 : 0;
        const unsigned earlier = listing_ == Listing::later_in_set ? self : 0;
        for_each_bit(lanes, 0, [&](std::size_t own_lane) {
            Shapes own = broadcast_columns<shape_columns>(own_shapes + own_lane);
            const unsigned hits = test_group<Real>([&](std::size_t lane) {
                Shapes others = load_columns<shape_columns>(other_shapes + lane);
                return PairDistances<Real, Dim, IsSized>(range_, edges, own, others).in_range();
            });
            take(own_lane, hits & ~(((self + earlier) << own_lane) - earlier));
        });
    }

    /// Sets bit 16 i if any of the four bits from 4 i on is set.
    static std::uint64_t quarters_of(unsigned hits) noexcept {
        const std::uint64_t any = (((hits & 0x7777U) + 0x7777U) | hits) & 0x8888U;
        return ((any * 0x10'0100'1001ULL) >> 3U) & 0x1'0001'0001'0001ULL;
    }

    const PairTable<Real, Dim>& table_;
    PairRange<Real, Dim> range_;
    Listing listing_;
    /// The node of the last group, and the nodes that are near it.
    std::uint32_t node_ = not_found;
    std::span<const std::uint32_t> near_nodes_;
    /// The nodes of one level, and those of the next.
    std::array<Buffer<std::uint32_t>, 2> frontiers_;
    Buffer<Candidate> candidates_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
