#include <shoal/kernel/error.hpp>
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
                           const void* outside) {
    geometry = {shape.cells,           shape.options.origin,
                shape.options.spacing, {shape.wraps(0), shape.wraps(1), shape.dimensions == 3 && shape.wraps(2)},
                shape.dimensions,      halo + 1};
    layout_.halo = {halo, halo, shape.dimensions == 3 ? halo : 0};
    layout_.fields = fields;
    layout_.edges = shape.options.edges;
    layout_.name = shape.name;
    std::size_t size = 0;
    std::ranges::for_each(
        fields, [&](const FieldInfo& field) { size = std::max<std::size_t>(size, field.offset + field.size); });
    layout_.fill.assign(static_cast<const std::byte*>(fill), static_cast<const std::byte*>(fill) + size);
    layout_.outside.assign(static_cast<const std::byte*>(outside), static_cast<const std::byte*>(outside) + size);

    // A field's default value has one cell, and must be usable while a tile is loaded.
    const FieldContext* const context = shape.cell_count > 1 ? field_context() : nullptr;
    if (context == nullptr) {
        make_cells(nullptr);
    } else if (context->own_cells) {
        const CellBox own_cells = context->own_cells(geometry);
        make_cells(&own_cells);
    } else {
        is_part = true;
    }
}

void FieldColumns::place_window(std::size_t axis) {
    const std::int32_t count = geometry.cells[axis];
    const GridEdge edge = layout_.edges[axis];
    WindowAxis& window = layout_.window[axis];
    window = {0, -2, count + 4, 0};
    layout_.cells[axis] = count;
    if (own.count[axis] == 0) {
        window = {};
        layout_.cells[axis] = geometry.margin;
    } else if (own.count[axis] != count) {
        const std::int32_t lowest = own.first[axis] - geometry.margin;
        const std::int32_t length = own.count[axis] + (2 * geometry.margin);
        const bool wraps = geometry.wraps[axis];
        window = {wraps ? lowest : std::max(lowest, 0), lowest, length, wraps ? count : 0};
        layout_.cells[axis] = (wraps ? lowest + length : std::min(lowest + length, count)) - window.first;
    }

    Images& images = layout_.images[axis] = {};
    const bool has_images = edge != GridEdge::fixed && window.period == 0 && window.length != 0;
    for (std::int32_t depth = 1; has_images && depth <= layout_.halo[axis]; ++depth) {
        if (window.first == 0) {
            images.list[images.count++] = {-depth, source_of(-depth, count, edge)};
        }
        if (const std::int32_t slice = count - 1 + depth; window.first + layout_.cells[axis] == count) {
            images.list[images.count++] = {slice - window.first, source_of(slice, count, edge) - window.first};
        }
    }
}

void FieldColumns::make_cells(const CellBox* own_cells) {
    is_part = own_cells != nullptr;
    own = is_part ? *own_cells : CellBox{{}, geometry.cells};
    for (std::size_t axis = 0; axis < layout_.cells.size(); ++axis) {
        place_window(axis);
    }
    const auto padded = [this](std::size_t axis) -> std::size_t {
        return layout_.cells[axis] + (std::size_t{2} * layout_.halo[axis]);
    };
    const std::size_t line = round_up(padded(0), layout_.cells[0] >= shortest_aligned_line ? aligned_cells : 1);
    // One more cache line keeps the columns of a grid whose size is a power of two out of each other's cache sets.
    layout_.length = round_up(aligned_cells + (line * padded(1) * padded(2)), cache_line) + cache_line;
    if (layout_.length > INT32_MAX) {
        throw Error(name_of(*layout_.name) + " would have over 2^31 cells with the halo around it, which is the limit");
    }
    layout_.strides = {1, static_cast<std::int32_t>(line), static_cast<std::int32_t>(line * padded(1))};
    layout_.first = aligned_cells + offset_of({0, layout_.halo[1], layout_.halo[2]});
    layout_.bytes = 0;
    for (const FieldInfo& field : layout_.fields) {
        layout_.bytes += field.size * layout_.length;
    }
    current_ = allocate_owned(layout_.bytes);
    visit_columns(Generation::current, [&]<class Cell>(Cell* cells, const FieldInfo& field) {
        const auto part_of = [&](const void* value) {
            Cell part;
            std::memcpy(&part, static_cast<const std::byte*>(value) + field.offset, sizeof(part));
            return part;
        };
        std::fill_n(cells - layout_.first, layout_.length, part_of(layout_.outside.data()));
        for (std::int32_t z = 0; z < layout_.cells[2]; ++z) {
            for (std::int32_t y = 0; y < layout_.cells[1]; ++y) {
                std::fill_n(cells + offset_of({0, y, z}), layout_.cells[0], part_of(layout_.fill.data()));
            }
        }
    });
    mirror_all({});
}

FieldColumns::FieldColumns(const FieldColumns& other)
    : TiledCells(other), current_(other.copy_of_current()), layout_(other.layout_) {}

Allocation FieldColumns::copy_of_current() const {
    if (current_.get() == nullptr) {
        return {}; // It is hollow, or has been moved from.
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

void FieldColumns::mirror_ends(const CellBlock& block, Generation which) const noexcept {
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

void FieldColumns::mirror_across() const noexcept {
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
            mirror_ends(blocks[first], Generation::current);
        }
    });
    mirror_across();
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
