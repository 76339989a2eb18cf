#pragma once

// The untyped core of a `GridField`: one column for each field, line after line and plane after plane. A halo of extra
// cells surrounds the grid and holds what lies beyond its edges. Whoever writes cells renews their images there, so
// stencils and samples never ask where they are.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/types/field_table.hpp>
#include <shoal/spatial/detail/grid/grid_shape.hpp>

namespace shoal::detail {

inline constexpr int widest_halo = 8;

/// From a cell to the next along each axis, in a column.
using CellStrides = std::array<std::int32_t, 3>;

/// A stencil reads the current values, and writes the next ones into a second set of columns.
enum class Generation : std::uint8_t { current, next };

class FieldColumns {
public:
    /// `fill` and `outside` are values of the type that has these fields. Throws if the columns would be too long.
    FieldColumns(const GridShape& shape, int halo, std::span<const FieldInfo> fields, const void* fill,
                 const void* outside);
    FieldColumns(const FieldColumns& other);
    FieldColumns(FieldColumns&&) noexcept = default;
    FieldColumns& operator=(const FieldColumns& other) { return *this = FieldColumns(other); }
    FieldColumns& operator=(FieldColumns&&) noexcept = default;
    ~FieldColumns() = default;

    [[nodiscard]] const CellStrides& strides() const noexcept { return layout_.strides; }
    /// Every cell's offset from the first is below this.
    [[nodiscard]] std::size_t span() const noexcept { return layout_.length - layout_.first; }
    /// The first cell of the column that follows `bytes_before` bytes of other fields.
    template <class Field>
    [[nodiscard]] Field* column(std::size_t bytes_before, Generation which = Generation::current) const noexcept {
        return reinterpret_cast<Field*>(memory(which) + (bytes_before * layout_.length)) + layout_.first;
    }

    /// Takes the memory for the next generation, unless it has it.
    void prepare_next();
    void advance() noexcept { std::swap(current_, next_); }

    // These renew images in the halo. All blocks' line ends come before the lines and planes.
    void mirror_line_ends(const CellBlock& block, Generation which) const noexcept;
    void mirror_lines_and_planes() const noexcept;
    void mirror_all(const LoopRunner& runner) const;
    void mirror_cell(CellTriple cell) const noexcept;

private:
    /// One slice of the halo, and the slice of cells that it repeats.
    struct Image {
        std::int32_t at;
        std::int32_t of;
    };
    struct Images {
        [[nodiscard]] std::span<const Image> all() const noexcept { return {list.data(), count}; }

        std::array<Image, std::size_t{2} * widest_halo> list{};
        std::size_t count = 0;
    };
    struct Layout {
        CellStrides strides{};
        std::size_t first = 0;
        std::size_t length = 0;
        std::size_t bytes = 0;
        CellTriple cells{};
        CellTriple halo{};
        std::span<const FieldInfo> fields;
        std::array<Images, 3> images{};
    };

    [[nodiscard]] std::byte* memory(Generation which) const noexcept {
        return (which == Generation::current ? current_ : next_).get();
    }
    [[nodiscard]] Allocation copy_of_current() const;
    [[nodiscard]] std::ptrdiff_t offset_of(CellTriple cell) const noexcept;
    /// Calls `visit(first cell, field)` for each column. The pointer's type is an unsigned one of the field's size.
    void visit_columns(Generation which, const auto& visit) const;

    Allocation current_;
    Allocation next_;
    Layout layout_;
};

} // namespace shoal::detail
