#include <shoal/spatial/detail/grid/field_columns.hpp>

#include <cstring>

namespace shoal::detail {
namespace {

/// A line starts at a multiple of this many cells, so that a stencil's stores are aligned. Short lines don't, since the
/// padding would cost more cache than it saves.
constexpr std::int32_t aligned_cells = 16;
constexpr std::int32_t shortest_aligned_line = 128;

/// The cell that a slice of the halo shows.
std::int32_t source_of(std::int32_t slice, std::int32_t count, GridEdge edge) noexcept {
    const std::int32_t period = edge == GridEdge::periodic ? count : 2 * count;
    const std::int32_t phase = ((slice % period) + period) % period;
    return phase < count ? phase : period - 1 - phase;
}

/// Stands for any field of its size.
template <class Bits>
struct [[gnu::may_alias]] AnyField {
    Bits bits;
};

} // namespace

void FieldColumns::visit_columns(Generation which, const auto& visit) const {
    std::size_t before = 0;
    for (const FieldInfo& field : layout_.fields) {
        switch (field.size) {
        case 1:
            visit(column<AnyField<std::uint8_t>>(before, which), field);
            break;
        case 2:
            visit(column<AnyField<std::uint16_t>>(before, which), field);
            break;
        case 4:
            visit(column<AnyField<std::uint32_t>>(before, which), field);
            break;
        default:
            visit(column<AnyField<std::uint64_t>>(before, which), field);
        }
        before += field.size;
    }
}

FieldColumns::FieldColumns(const GridShape& shape, int halo, std::span<const FieldInfo> fields, const void* fill,
                           const void* outside)
    : layout_{.cells = shape.cells, .halo = {halo, halo, shape.dimensions == 3 ? halo : 0}, .fields = fields} {
    const auto padded = [this](std::size_t axis) -> std::size_t {
        return layout_.cells[axis] + (std::size_t{2} * layout_.halo[axis]);
    };
    const std::size_t line = round_up(padded(0), shape.cells[0] >= shortest_aligned_line ? aligned_cells : 1);
    // One more cache line keeps the columns of a grid whose size is a power of two out of each other's cache sets.
    layout_.length = round_up(aligned_cells + (line * padded(1) * padded(2)), cache_line) + cache_line;
    if (layout_.length > INT32_MAX) {
        shape.refuse("would have over 2^31 cells with the halo around it, which is the limit");
    }
    layout_.strides = {1, static_cast<std::int32_t>(line), static_cast<std::int32_t>(line * padded(1))};
    layout_.first = aligned_cells + offset_of({0, layout_.halo[1], layout_.halo[2]});
    for (const FieldInfo& field : fields) {
        layout_.bytes += field.size * layout_.length;
    }
    for (std::size_t axis = 0; axis < shape.dimensions; ++axis) {
        const GridEdge edge = shape.options.edges[axis];
        Images& images = layout_.images[axis];
        for (std::int32_t depth = 1; edge != GridEdge::fixed && depth <= halo; ++depth) {
            for (const std::int32_t slice : {-depth, shape.cells[axis] - 1 + depth}) {
                images.list[images.count++] = {slice, source_of(slice, shape.cells[axis], edge)};
            }
        }
    }

    current_ = allocate_owned(layout_.bytes);
    visit_columns(Generation::current, [&]<class Cell>(Cell* cells, const FieldInfo& field) {
        const auto part_of = [&](const void* value) {
            Cell part;
            std::memcpy(&part, static_cast<const std::byte*>(value) + field.offset, sizeof(part));
            return part;
        };
        std::fill_n(cells - layout_.first, layout_.length, part_of(outside));
        for (std::int32_t z = 0; z < shape.cells[2]; ++z) {
            for (std::int32_t y = 0; y < shape.cells[1]; ++y) {
                std::fill_n(cells + offset_of({0, y, z}), shape.cells[0], part_of(fill));
            }
        }
    });
    mirror_all({});
}

FieldColumns::FieldColumns(const FieldColumns& other) : current_(other.copy_of_current()), layout_(other.layout_) {}

Allocation FieldColumns::copy_of_current() const {
    if (current_.get() == nullptr) {
        return {}; // It has been moved from.
    }
    Allocation copy = allocate_owned(layout_.bytes);
    std::memcpy(copy.get(), current_.get(), layout_.bytes);
    return copy;
}

// As a copy, it has the halo of the fixed edges, which is never written again.
void FieldColumns::prepare_next() {
    if (next_.get() == nullptr) {
        next_ = copy_of_current();
    }
}

std::ptrdiff_t FieldColumns::offset_of(CellTriple cell) const noexcept {
    return cell[0] + (std::ptrdiff_t{cell[1]} * layout_.strides[1]) + (std::ptrdiff_t{cell[2]} * layout_.strides[2]);
}

void FieldColumns::mirror_line_ends(const CellBlock& block, Generation which) const noexcept {
    const std::ptrdiff_t stride = layout_.strides[1];
    const std::ptrdiff_t start = offset_of({0, block.first[1], block.first[2]});
    const std::ptrdiff_t end = start + (block.lines * stride);
    visit_columns(which, [&](auto* cells, const FieldInfo& /*field*/) {
        for (const auto [at, of] : layout_.images[0].all()) {
            if (of >= block.first[0] && of < block.first[0] + block.width) {
                for (std::ptrdiff_t line = start; line != end; line += stride) {
                    cells[line + at] = cells[line + of];
                }
            }
        }
    });
}

void FieldColumns::mirror_lines_and_planes() const noexcept {
    const CellTriple halo = layout_.halo;
    visit_columns(Generation::current, [&](auto* cells, const FieldInfo& /*field*/) {
        for (std::int32_t z = 0; z < layout_.cells[2]; ++z) {
            for (const auto [at, of] : layout_.images[1].all()) {
                std::copy_n(cells + offset_of({-halo[0], of, z}), layout_.cells[0] + (2 * halo[0]),
                            cells + offset_of({-halo[0], at, z}));
            }
        }
        for (const auto [at, of] : layout_.images[2].all()) {
            std::copy_n(cells + offset_of({-halo[0], -halo[1], of}), layout_.strides[2],
                        cells + offset_of({-halo[0], -halo[1], at}));
        }
    });
}

void FieldColumns::mirror_all(const LoopRunner& runner) const {
    constexpr std::size_t blocks_per_task = 32;
    const CellBlocks blocks(layout_.cells);
    run_in_pieces(runner, blocks.size(), blocks_per_task, [&](std::size_t first, std::size_t last) {
        for (; first < last; ++first) {
            mirror_line_ends(blocks[first], Generation::current);
        }
    });
    mirror_lines_and_planes();
}

void FieldColumns::mirror_cell(CellTriple cell) const noexcept {
    const auto each_image = [&](std::size_t axis, const auto& visit) {
        visit(cell[axis]);
        for (const auto [at, of] : layout_.images[axis].all()) {
            if (of == cell[axis]) {
                visit(at);
            }
        }
    };
    visit_columns(Generation::current, [&](auto* cells, const FieldInfo& /*field*/) {
        const auto value = cells[offset_of(cell)];
        each_image(2, [&](std::int32_t z) {
            each_image(1, [&](std::int32_t y) {
                each_image(0, [&](std::int32_t x) { cells[offset_of({x, y, z})] = value; });
            });
        });
    });
}

} // namespace shoal::detail
