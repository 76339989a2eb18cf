#pragma once

// The untyped core of a `GridField`: one column for each field, line after line and plane after plane. A halo of extra
// cells surrounds the grid and holds what lies beyond its edges. Whoever writes cells renews their images there, so
// stencils and samples never ask where they are.
//
// In a tile, the columns hold a window of the grid: the tile's own cells, and a margin that the tiles around renew.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/kernel/detail/types/field_table.hpp>
#include <shoal/spatial/detail/grid/grid_shape.hpp>

namespace shoal::detail {

inline constexpr int widest_halo = 8;

/// From a cell to the next along each axis, in a column.
using CellStrides = std::array<std::int32_t, 3>;

/// A stencil reads the current values, and writes the next ones into a second set of columns.
enum class Generation : std::uint8_t { current, next };

/// How many cells a sample reads below and above the one that it is taken at.
struct Stretch {
    std::int32_t below = 0;
    std::int32_t above = 0;
};

/// The cells that a part has along one axis.
struct WindowAxis {
    /// Returns the cell's place in the columns, and notes if the sample would leave the window.
    [[nodiscard]] std::int32_t place_of(std::int32_t cell, Stretch stretch, std::uint32_t& is_outside) const noexcept {
        std::int32_t depth = cell - lowest - stretch.below;
        depth += depth < 0 ? period : 0;
        depth -= depth >= period ? period : 0;
        is_outside |= depth < 0 || depth >= length - stretch.below - stretch.above ? 1U : 0U;
        return depth + lowest + stretch.below - first;
    }

    /// The cell at the start of the columns.
    std::int32_t first = 0;
    /// These two include the halo beyond an edge of the grid.
    std::int32_t lowest = 0;
    std::int32_t length = 0;
    /// It is 0 unless the window can go across a periodic edge.
    std::int32_t period = 0;
};

class FieldColumns final : public TiledCells {
public:
    /// `fill` and `outside` are values of the type that has these fields. Throws if the columns would be too long.
    FieldColumns(const GridShape& shape, int halo, std::span<const FieldInfo> fields, const void* fill,
                 const void* outside);
    /// As `Tiling::cut`.
    FieldColumns(const FieldColumns& other, const CellBox* own_cells);
    FieldColumns(const FieldColumns& other);
    FieldColumns(FieldColumns&&) noexcept = default;
    FieldColumns& operator=(const FieldColumns& other) { return *this = FieldColumns(other); }
    FieldColumns& operator=(FieldColumns&&) noexcept = default;
    ~FieldColumns() = default;

    [[nodiscard]] std::span<const FieldInfo> fields() const noexcept { return layout_.fields; }
    [[nodiscard]] const CellStrides& strides() const noexcept { return layout_.strides; }
    /// Every cell's offset from the first is below this.
    [[nodiscard]] std::size_t span() const noexcept { return layout_.length - layout_.first; }
    /// The first cell of the column that follows `bytes_before` bytes of other fields.
    template <class Field>
    [[nodiscard]] Field* column(std::size_t bytes_before, Generation which = Generation::current) const noexcept {
        return reinterpret_cast<Field*>(memory(which) + (bytes_before * layout_.length)) + layout_.first;
    }

    [[nodiscard]] std::byte* column_of(const FieldInfo& field, std::size_t bytes_before) const noexcept {
        return current_.get() + (bytes_before * layout_.length) + (layout_.first * field.size);
    }

    /// The cells that this world's systems visit.
    [[nodiscard]] CellBlocks blocks() const noexcept { return {geometry.cells, own}; }
    /// Throws for a field that is hollow.
    void require_memory() const;

    // These are for a part.
    [[nodiscard]] const WindowAxis& window(std::size_t axis) const noexcept { return layout_.window[axis]; }
    /// Throws if the sample would leave the window.
    [[nodiscard]] std::int32_t offset_in_part(CellTriple cell, Stretch stretch) const;
    /// For a write that every tile makes. Unless the cell is its own, the offset leads to one that nothing reads.
    [[nodiscard]] std::int32_t offset_if_own(CellTriple cell) const;
    /// Writes each copy that it has of the cell, as every tile does, so that the same system reads the new value.
    void set_in_part(CellTriple cell, const void* value) const;
    /// Throws if a system has left the rest of its work on the field for later.
    void require_settled() const;
    [[noreturn]] void throw_outside_window() const;
    /// Comes before deposits are added.
    void clear_margin() const;

    void pack(const CellBox& box, Bytes& out) const override;
    void unpack(const CellBox& box, Unpacker& in, bool adds) override;
    void renew_edges() const override { mirror_all({}); }

    /// Takes the memory for the next generation, unless it has it.
    void prepare_next();
    void advance() noexcept { std::swap(current_, next_); }

    // These renew images in the halo. All blocks' line ends come before the lines and planes. A part's images wait for
    // its margin.
    void mirror_line_ends(const CellBlock& block, Generation which) const noexcept {
        if (!is_part) {
            mirror_ends(block, which);
        }
    }
    void mirror_lines_and_planes() const noexcept {
        if (!is_part) {
            mirror_across();
        }
    }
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
        std::array<WindowAxis, 3> window{};
        std::array<GridEdge, 3> edges{};
        const std::type_info* name = nullptr;
        /// The value of new cells, and that beyond a fixed edge.
        std::vector<std::byte> fill;
        std::vector<std::byte> outside;
    };

    [[nodiscard]] std::byte* memory(Generation which) const noexcept {
        return (which == Generation::current ? current_ : next_).get();
    }
    /// Takes the memory for these cells and their margin, or with null for all.
    void make_cells(const CellBox* own_cells);
    void place_window(std::size_t axis);
    void mirror_ends(const CellBlock& block, Generation which) const noexcept;
    void mirror_across() const noexcept;
    /// Calls `visit(offset)` for each line of a box.
    void visit_lines(const CellBox& box, FunctionRef<void(std::ptrdiff_t)> visit) const;
    [[nodiscard]] Allocation copy_of_current() const;
    [[nodiscard]] std::ptrdiff_t offset_of(CellTriple cell) const noexcept;
    /// Calls `visit(first cell, field)` for each column. The pointer's type is an unsigned one of the field's size.
    void visit_columns(Generation which, const auto& visit) const;

    Allocation current_;
    Allocation next_;
    Layout layout_;
};

} // namespace shoal::detail
