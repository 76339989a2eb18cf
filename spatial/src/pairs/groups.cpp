#include "loose_groups.hpp"

namespace shoal::detail {
namespace {

constexpr std::size_t items_per_task = 4096;

template <class Real, std::size_t Dim>
struct Box {
    static constexpr Real infinity = std::numeric_limits<Real>::infinity();

    /// It is empty, and so is out of everything's range.
    Box() noexcept {
        low.fill(infinity);
        high.fill(-infinity);
    }

    void add(const std::array<Real, Dim>& from, const std::array<Real, Dim>& to, Real its_radius) noexcept {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            low[axis] = std::min(low[axis], from[axis]);
            high[axis] = std::max(high[axis], to[axis]);
        }
        radius = std::max(radius, its_radius);
    }

    /// Calls `exchange(stored, own)` for each number.
    void visit(Buffer<Real>& level, std::size_t index, const std::invocable<Real&, Real&> auto& exchange) noexcept {
        Real* const numbers = &level[Groups<Real, Dim>::place_of_box(index)];
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            exchange(numbers[axis * group_size], low[axis]);
            exchange(numbers[(Dim + axis) * group_size], high[axis]);
        }
        exchange(numbers[2 * Dim * group_size], radius);
    }
    void store(Buffer<Real>& level, std::size_t index) noexcept {
        visit(level, index, [](Real& stored, Real own) { stored = own; });
    }

    /// The box around a node's children.
    static Box around(Buffer<Real>& level, std::size_t node) noexcept {
        Box all;
        for (std::size_t child = node * group_size; child < (node + 1) * group_size; ++child) {
            Box part;
            part.visit(level, child, [](Real stored, Real& own) { own = stored; });
            all.add(part.low, part.high, part.radius);
        }
        return all;
    }

    std::array<Real, Dim> low;
    std::array<Real, Dim> high;
    Real radius = 0;
};

/// Lists the members from `first` up to `end` that aren't left out, and returns how many those are.
template <class Real, std::size_t Dim>
std::size_t list_items(const MemberColumns<Real, Dim>& from, std::size_t first, std::size_t end,
                       typename Groups<Real, Dim>::Item* items, const LoopRunner& runner) {
    run_in_pieces(runner, end - first, items_per_task, [&](std::size_t start, std::size_t stop) {
        const Real* const numbers = from.numbers.data();
        const std::size_t stride = from.size() + 1;
        for (std::size_t member = first + start, last = first + stop; member < last; ++member) {
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                items[member - first].point[axis] = numbers[(axis * stride) + member];
            }
            items[member - first].member = static_cast<std::uint32_t>(member);
        }
    });
    const auto is_left_out = [](const auto& item) { return std::isnan(item.point[0]); };
    return from.left_out == 0 ? end - first : std::remove_if(items, items + (end - first), is_left_out) - items;
}

/// A tile at the seam of a periodic box has a few members at the box's other end, which would distort its slabs. This
/// moves those whose coordinates have other signs than the middle item's to the back, and returns how many are left.
template <class Item>
    requires std::is_trivially_copyable_v<Item>
std::size_t separate_strays(std::span<Item> items) noexcept {
    const auto signs_of = [](const Item& item) {
        unsigned signs = 0;
        std::ranges::for_each(item.point, [&signs](auto x) { signs = (2 * signs) + (x < 0 ? 1 : 0); });
        return signs;
    };
    const unsigned usual = items.empty() ? 0 : signs_of(items[items.size() / 2]);
    std::size_t end = items.size();
    for (std::size_t next = 0; next < end;) {
        signs_of(items[next]) == usual ? static_cast<void>(++next) : std::swap(items[next], items[--end]);
    }
    return end;
}

template <class Real, std::size_t Dim>
void fill_group(Groups<Real, Dim>& groups, std::size_t group, std::span<const typename Groups<Real, Dim>::Item> items,
                const Real* radii) noexcept {
    Real* __restrict const shapes = &groups.shapes[group * groups.shape_columns * group_size];
    std::uint32_t* __restrict const members = &groups.members[group * group_size];
    std::uint32_t* __restrict const slots = groups.slots.data();
    const std::size_t coming = std::min<std::size_t>(group + 4, groups.count());
    fetch_all_for_store(std::as_bytes(std::span(groups.shapes_of(coming), Dim * group_size)));
    fetch_for_store(&groups.members[coming * group_size]);
    if (items.size() < group_size) {
        std::fill_n(shapes, groups.shape_columns * group_size, std::numeric_limits<Real>::quiet_NaN());
        std::fill_n(members, group_size, groups.slots.size() - 1);
    }
    Box<Real, Dim> box;
    for (std::size_t lane = 0; lane < items.size(); ++lane) {
        const auto& [point, member] = items[lane];
        const Real radius = radii != nullptr ? radii[member] : 0;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            shapes[(axis * group_size) + lane] = point[axis];
        }
        if (radii != nullptr) {
            shapes[(Dim * group_size) + lane] = radius;
        }
        members[lane] = member;
        slots[member] = static_cast<std::uint32_t>((group * group_size) + lane);
        box.add(point, point, radius);
    }
    box.store(groups.boxes.front(), group);
}

/// Sizes the tree's levels, and empties the boxes that fill their last nodes.
template <class Real, std::size_t Dim>
void make_levels(std::vector<Buffer<Real>>& levels, std::size_t boxes) {
    std::size_t count = 0;
    do {
        levels.resize(std::max(levels.size(), ++count));
        const std::size_t nodes = divide_up(boxes, group_size);
        resize_for_overwrite(levels[count - 1], nodes * Groups<Real, Dim>::box_columns * group_size);
        for (std::size_t box = boxes; box < nodes * group_size; ++box) {
            Box<Real, Dim>().store(levels[count - 1], box);
        }
        boxes = nodes;
    } while (boxes > 1);
    levels.resize(count);
}

} // namespace

template <class Real, std::size_t Dim>
void Groups<Real, Dim>::arrange(const MemberColumns<Real, Dim>& from, bool is_sized, std::size_t columns,
                                const LoopRunner& runner) {
    shape_columns = columns;
    resize_for_overwrite(items[0], from.size());
    resize_for_overwrite(items[1], from.size());
    resize_for_overwrite(bins, from.size());
    const auto& firsts = from.part_starts;
    std::array<std::span<Item>, member_parts> parts;
    std::array<LooseGroups<Real, Dim>, member_parts> loose;
    const bool has_ghosts = firsts[1] != firsts[2] || firsts[3] != firsts[4];
    for (std::size_t part = 0; part < parts.size(); ++part) {
        Item* const start = items[0].data() + firsts[part];
        const std::span all(start, list_items(from, firsts[part], firsts[part + 1], start, runner));
        const bool are_ghosts = part % 2 != 0;
        parts[part] = has_ghosts ? all.first(are_ghosts ? 0 : separate_strays(all)) : all;
        loose[part].arrange(all.subspan(parts[part].size()), items[1].data(), bins.data(), runner);
        part_starts[part + 1] =
            part_starts[part] +
            static_cast<std::uint32_t>(divide_up(parts[part].size(), group_size) + loose[part].groups().size());
    }

    const std::size_t with_spare = std::size_t{count()} + 1;
    resize_for_overwrite(members, with_spare * group_size);
    resize_for_overwrite(shapes, with_spare * shape_columns * group_size);
    resize_for_overwrite(slots, from.size() + 1);
    std::ranges::fill(std::span(slots).subspan(from.left_out != 0 ? 0 : from.size()), count() * group_size);
    make_levels<Real, Dim>(boxes, with_spare);

    const Real* const radii = is_sized ? from.column(Dim) : nullptr;
    const auto take = [&](std::size_t group, std::span<const Item> its) { fill_group(*this, group, its, radii); };
    for (std::size_t part = 0; part < parts.size(); ++part) {
        SlabSort<Real, Dim>::run(parts[part], items[1].data(), bins.data(), part_starts[part], take, runner);
        for (std::size_t group = part_starts[part + 1] - loose[part].groups().size();
             const auto its : loose[part].groups()) {
            take(group++, its);
        }
    }
    take(count(), {});

    for (std::size_t level = 1; level < boxes.size(); ++level) {
        for (std::size_t node = 0; node < boxes[level - 1].size() / (box_columns * group_size); ++node) {
            Box<Real, Dim>::around(boxes[level - 1], node).store(boxes[level], node);
        }
    }
    largest_radius = Box<Real, Dim>::around(boxes.back(), 0).radius;
}

template struct Groups<float, 2>;
template struct Groups<float, 3>;
template struct Groups<double, 2>;
template struct Groups<double, 3>;

} // namespace shoal::detail
