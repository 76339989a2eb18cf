// The part of a field that one tile has.

#include <shoal/spatial/detail/grid/field_columns.hpp>

#include <shoal/kernel/error.hpp>

#include <cstring>

namespace shoal::detail {
namespace {

/// Returns false if an integer has overflowed.
template <class Number>
bool add_numbers(std::byte* cells, ByteSpan terms) noexcept {
    bool all_fit = true;
    for (std::size_t at = 0; at < terms.size(); at += sizeof(Number)) {
        Number term{};
        std::memcpy(&term, &terms[at], sizeof(Number));
        Number& sum = *reinterpret_cast<Number*>(cells + at);
        if constexpr (std::integral<Number>) {
            all_fit &= !__builtin_add_overflow(sum, term, &sum);
        } else {
            sum += term;
        }
    }
    return all_fit;
}

template <class... Numbers>
bool add_as_one_of(FieldType type, std::byte* cells, ByteSpan terms) noexcept {
    return ((type != field_type_of<Numbers>() || add_numbers<Numbers>(cells, terms)) && ...);
}

/// Calls `visit(field, the first cell of its column)`.
void visit_fields_of(const FieldColumns& columns, std::span<const FieldInfo> fields,
                     const std::invocable<const FieldInfo&, std::byte*> auto& visit) {
    std::size_t before = 0;
    for (const FieldInfo& field : fields) {
        visit(field, columns.column_of(field, before));
        before += field.size;
    }
}

} // namespace

FieldColumns::FieldColumns(const FieldColumns& other, const CellBox* own_cells)
    : TiledCells(other), layout_(other.layout_) {
    make_cells(own_cells);
    if (other.is_part || own.count[0] == 0) {
        return;
    }
    // A line of the window may go across a periodic edge, so it is copied in runs.
    const auto in_grid = [this](std::size_t axis, std::int32_t place) {
        return (layout_.window[axis].first + place + geometry.cells[axis]) % geometry.cells[axis];
    };
    Bytes run;
    for (std::int32_t line = 0; line < layout_.cells[1] * layout_.cells[2]; ++line) {
        const std::int32_t y = line % layout_.cells[1];
        const std::int32_t z = line / layout_.cells[1];
        for (std::int32_t x = 0, count = 0; x < layout_.cells[0]; x += count) {
            count = std::min(layout_.cells[0] - x, geometry.cells[0] - in_grid(0, x));
            run.clear();
            other.pack({{in_grid(0, x), in_grid(1, y), in_grid(2, z)}, {count, 1, 1}}, run);
            Unpacker in(run);
            unpack({{window(0).first + x, window(1).first + y, window(2).first + z}, {count, 1, 1}}, in, false);
        }
    }
    mirror_all({});
}

void FieldColumns::require_memory() const {
    if (is_part && current_.get() == nullptr) {
        if (const FieldContext* context = field_context(); context != nullptr && context->needs_cells != nullptr) {
            *context->needs_cells = true;
        }
        throw Error(name_of(*layout_.name) + " was made for tiles, and has no cells: use the one in the world");
    }
}

void FieldColumns::throw_outside_window() const {
    require_memory();
    throw Error(name_of(*layout_.name) + " is used at a cell that another tile has, more than the field's reach of " +
                std::to_string(layout_.halo[0]) + " from this one's: use it at the position of the row's own entity, " +
                "or raise the reach, as in GridField<T, 2, 3>");
}

void FieldColumns::require_settled() const {
    if (rest_of_system) [[unlikely]] {
        throw Error(name_of(*layout_.name) + " is used by a system that has just diffused it, which tiles finish "
                                             "only after that system: split it in two");
    }
}

std::int32_t FieldColumns::offset_in_part(CellTriple cell, Stretch stretch) const {
    require_settled();
    std::uint32_t is_outside = 0;
    for (std::size_t axis = 0; axis < geometry.dimensions; ++axis) {
        cell[axis] = window(axis).place_of(cell[axis], stretch, is_outside);
    }
    if (is_outside != 0) {
        throw_outside_window();
    }
    return static_cast<std::int32_t>(offset_of(cell));
}

std::int32_t FieldColumns::offset_if_own(CellTriple cell) const {
    require_memory();
    require_settled();
    for (std::size_t axis = 0; axis < geometry.dimensions; ++axis) {
        if (cell[axis] < own.first[axis] || cell[axis] >= own.first[axis] + own.count[axis]) {
            return static_cast<std::int32_t>(span() - 1);
        }
    }
    return offset_in_part(cell, {});
}

void FieldColumns::set_in_part(CellTriple cell, const void* value) const {
    if (const FieldContext* context = current_.get() == nullptr ? field_context() : nullptr;
        context != nullptr && context->sets_cells != nullptr) {
        *context->sets_cells = true;
        return;
    }
    require_memory();
    require_settled();
    // A window that is longer than a periodic axis has some cells twice.
    const auto each_place = [&](std::size_t axis, const auto& visit) {
        const WindowAxis& along = window(axis);
        for (std::int32_t turn = -1; turn <= 1 && along.length != 0; ++turn) {
            const std::int32_t place = cell[axis] + (turn * along.period) - along.first;
            if ((turn == 0 || along.period != 0) && place >= 0 && place < layout_.cells[axis]) {
                visit(place);
            }
        }
    };
    const auto store = [&](CellTriple place) {
        visit_fields_of(*this, layout_.fields, [&](const FieldInfo& field, std::byte* column) {
            std::memcpy(column + (offset_of(place) * static_cast<std::ptrdiff_t>(field.size)),
                        static_cast<const std::byte*>(value) + field.offset, field.size);
        });
        mirror_cell(place);
    };
    each_place(2, [&](std::int32_t z) {
        each_place(1, [&](std::int32_t y) { each_place(0, [&](std::int32_t x) { store({x, y, z}); }); });
    });
}

void FieldColumns::visit_lines(const CellBox& box, FunctionRef<void(std::ptrdiff_t)> visit) const {
    const CellTriple first{box.first[0] - window(0).first, box.first[1] - window(1).first,
                           box.first[2] - window(2).first};
    for (std::int32_t z = 0; z < box.count[2]; ++z) {
        for (std::int32_t y = 0; y < box.count[1]; ++y) {
            visit(offset_of({first[0], first[1] + y, first[2] + z}));
        }
    }
}

void FieldColumns::clear_margin() const {
    const std::ptrdiff_t before = own.first[0] - window(0).first;
    const std::ptrdiff_t after = layout_.cells[0] - before - own.count[0];
    visit_fields_of(*this, layout_.fields, [&](const FieldInfo& field, std::byte* column) {
        const auto clear = [&](std::ptrdiff_t offset, std::ptrdiff_t count) {
            std::memset(column + (offset * static_cast<std::ptrdiff_t>(field.size)), 0, count * field.size);
        };
        for (std::int32_t line = 0; line < layout_.cells[1] * layout_.cells[2]; ++line) {
            const CellTriple start{0, line % layout_.cells[1], line / layout_.cells[1]};
            const auto is_own = [&](std::size_t axis) {
                const std::int32_t depth = start[axis] + window(axis).first - own.first[axis];
                return depth >= 0 && depth < own.count[axis];
            };
            if (is_own(1) && is_own(2)) {
                clear(offset_of(start), before);
                clear(offset_of(start) + before + own.count[0], after);
            } else {
                clear(offset_of(start), layout_.cells[0]);
            }
        }
    });
}

void FieldColumns::pack(const CellBox& box, Bytes& out) const {
    visit_fields_of(*this, layout_.fields, [&](const FieldInfo& field, std::byte* column) {
        visit_lines(box, [&](std::ptrdiff_t line) {
            put_bytes(out, {column + (line * field.size), static_cast<std::size_t>(box.count[0]) * field.size});
        });
    });
}

void FieldColumns::unpack(const CellBox& box, Unpacker& in, bool adds) {
    visit_fields_of(*this, layout_.fields, [&](const FieldInfo& field, std::byte* column) {
        visit_lines(box, [&](std::ptrdiff_t line) {
            std::byte* const cells = column + (line * field.size);
            const ByteSpan values = in.bytes(box.count[0], field.size);
            if (!adds) {
                std::ranges::copy(values, cells);
            } else if (!add_as_one_of<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                      std::uint16_t, std::uint32_t, std::uint64_t, float, double>(field.type, cells,
                                                                                                  values)) {
                throw Error(name_of(*layout_.name) +
                            " got deposits that one of its integers can't hold: widen that field");
            }
        });
    });
}

} // namespace shoal::detail
