#pragma once

#include <shoal/scheduler/parallel_for.hpp>
#include <shoal/spatial/detail/grid/field_parameter.hpp>

namespace shoal {
namespace detail {

/// How one field diffuses in a step. Each of the substeps sets a cell to `keep * (cell + rate * sum of differences)`.
struct DiffusionScheme {
    /// Takes as few substeps as leave no cell a negative weight. Throws if a number is out of range.
    DiffusionScheme(const GridShape& shape, double coefficient, double decay, double dt);

    /// Takes more substeps than it needs.
    void set_substeps(std::size_t count) noexcept;

    std::size_t substeps = 1;
    double rate = 0;
    double keep = 1;

private:
    double rate_in_step_;
    double decay_in_step_;
};

inline namespace SHOAL_DETAIL_ISA {

template <std::size_t Dim, class Real>
SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FULL_WIDTH void diffuse_block(const Real* __restrict from, Real* __restrict to,
                                                                 CellBlock block, CellStrides strides, Real rate,
                                                                 Real keep) noexcept {
    const std::ptrdiff_t line = strides[1];
    const std::ptrdiff_t plane = strides[2];
    for (int lines = block.lines; lines > 0; --lines, from += line, to += line) {
        for (std::ptrdiff_t x = 0; x < block.width; ++x) {
            Real around = (from[x - 1] + from[x + 1]) + (from[x - line] + from[x + line]);
            if constexpr (Dim == 3) {
                around += from[x - plane] + from[x + plane];
            }
            to[x] = keep * (from[x] + (rate * (around - (Real{2 * Dim} * from[x]))));
        }
    }
}

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

inline namespace SHOAL_DETAIL_ISA {

/// A ready-made system in which each of a field's numbers diffuses and decays, at its own rates:
///
///     schedule.add("spread", DiffusionOf<Scent>{.coefficient = {0.2F}, .decay = {0.01F}});
template <detail::AnyGridField Field>
struct DiffusionOf {
    using Value = typename Field::Value;
    static_assert(detail::FloatingFields<Value>,
                  "only floats and doubles can diffuse: write a StencilOf for this field");

    /// In units of area over time.
    Value coefficient = detail::blank<Value>();
    /// A step leaves exp(-decay * dt) of what there was.
    Value decay = detail::blank<Value>();
    double dt = 1;

    void operator()(ResMut<Field> field, ParallelFor parallel) const {
        const detail::GridShape& shape = detail::FieldAccess::shape_of(*field);
        std::vector<detail::DiffusionScheme> schemes;
        std::size_t substeps = 1;
        detail::visit_fields<Value>(coefficient, decay, [&](double spreads, double decays, std::size_t) {
            substeps = std::max(substeps, schemes.emplace_back(shape, spreads, decays, dt).substeps);
        });
        for (detail::DiffusionScheme& scheme : schemes) {
            scheme.set_substeps(substeps);
        }
        detail::FieldColumns& columns = detail::FieldAccess::columns_of(*field);
        columns.prepare_next();
        const detail::CellBlocks blocks(shape.cells);
        const auto run_blocks = [&](std::size_t first, std::size_t last) {
            for (; first < last; ++first) {
                run_block(*field, blocks[first], schemes.data());
            }
        };
        for (; substeps > 0; --substeps) {
            detail::run_in_pieces(parallel.runner(), blocks.size(), blocks_per_task, run_blocks);
            columns.advance();
            columns.mirror_lines_and_planes();
        }
    }

private:
    static constexpr std::size_t blocks_per_task = 8;

    void run_block(const Field& field, const detail::CellBlock& block, const detail::DiffusionScheme* scheme) const {
        const detail::FieldColumns& columns = detail::FieldAccess::columns_of(field);
        const std::int32_t offset =
            detail::FieldAccess::offset_of(field, detail::place_at<typename Field::Coordinates>(block.first));
        std::size_t before = 0;
        detail::visit_fields<Value>(coefficient, [&]<class Real>(Real /*type*/, std::size_t index) {
            detail::diffuse_block<Field::dimensions>(
                columns.column<Real>(before) + offset, columns.column<Real>(before, detail::Generation::next) + offset,
                block, columns.strides(), static_cast<Real>(scheme[index].rate), static_cast<Real>(scheme[index].keep));
            before += sizeof(Real);
        });
        columns.mirror_line_ends(block, detail::Generation::next);
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal
