#pragma once

// The members, sorted into groups that are compact in space. A member's position in that order is its slot. The groups'
// bounding boxes form a tree, in which a node is a run of 16 boxes of the level below.

#include <shoal/spatial/detail/pairs/member_columns.hpp>

namespace shoal::detail {

template <class Real, std::size_t Dim>
struct Groups {
    /// The low corner, the high one, and the largest radius.
    static constexpr std::size_t box_columns = (2 * Dim) + 1;

    /// A member on its way to its slot.
    struct Item {
        std::array<Real, Dim> point;
        std::uint32_t member;
    };

    /// The result depends on the members alone, and not on the runner.
    /// A group's shapes take up `columns`, of which it fills the position's and the radius's.
    void arrange(const MemberColumns<Real, Dim>& from, bool is_sized, std::size_t columns, const LoopRunner& runner);

    [[nodiscard]] std::uint32_t count() const noexcept { return part_starts.back(); }
    /// What one end adds to the weight of a pair in a total. A pair with a ghost counts half here, and half in its
    /// tile.
    [[nodiscard]] Real weight_of(std::size_t group) const noexcept {
        return group < part_starts[1] || (group >= part_starts[2] && group < part_starts[3]) ? Real{0.5F} : 0;
    }
    [[nodiscard]] bool has_ghosts() const noexcept {
        return part_starts[1] != part_starts[2] || part_starts[3] != part_starts[4];
    }

    /// Each column holds a number for each lane.
    [[nodiscard]] const Real* shapes_of(std::size_t group) const noexcept {
        return shapes.data() + (group * shape_columns * group_size);
    }
    /// Where a box's first number is. The next ones lie `group_size` apart.
    [[nodiscard]] static std::size_t place_of_box(std::size_t box) noexcept {
        return (box / group_size * box_columns * group_size) + (box % group_size);
    }

    /// Each part's first group, and the end of the last. After that comes a spare group of padding.
    std::array<std::uint32_t, member_parts + 1> part_starts{};
    /// By slot. Padding fills the groups that have too few.
    Buffer<std::uint32_t> members;
    /// By member. One that is left out, and the padding, have a slot in the spare group.
    Buffer<std::uint32_t> slots;
    Buffer<Real> shapes;
    std::size_t shape_columns = 0;
    /// By level, from the groups' own boxes up to one node.
    std::vector<Buffer<Real>> boxes;
    Real largest_radius = 0;
    /// Working memory.
    std::array<Buffer<Item>, 2> items;
    Buffer<std::uint16_t> bins;
};

} // namespace shoal::detail
