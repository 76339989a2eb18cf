#pragma once

#include <shoal/scheduler/parallel_for.hpp>
#include <shoal/spatial/detail/grid/field_parameter.hpp>

namespace shoal {
namespace detail {

/// How one field diffuses in a step. A cell becomes `(keep - loss) * (cell + rate * sum of differences)`.
struct DiffusionScheme {
    /// Throws if a number is out of range.
    DiffusionScheme(const GridShape& shape, double coefficient, double decay, double dt);

    /// One of `count` substeps. The last has all the decay.
    [[nodiscard]] DiffusionScheme part(std::size_t count, bool is_last) const noexcept {
        DiffusionScheme one = *this;
        one.rate /= static_cast<double>(count);
        one.keep = is_last ? keep : 1;
        one.loss = is_last ? loss : 0;
        return one;
    }

    /// How many it needs to be stable.
    std::size_t substeps = 1;
    double rate;
    double keep = 1;
    double loss = 0;
};

inline namespace SHOAL_DETAIL_ISA {

template <std::size_t Dim, class Real>
SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FULL_WIDTH void diffuse_block(const Real* __restrict from, Real* __restrict to,
                                                                 CellBlock block, CellStrides strides,
                                                                 const DiffusionScheme& scheme) noexcept {
    const auto rate = static_cast<Real>(scheme.rate);
    const auto keep = static_cast<Real>(scheme.keep);
    const auto loss = static_cast<Real>(scheme.loss);
    const std::ptrdiff_t line = strides[1];
    const std::ptrdiff_t plane = strides[2];
    for (int lines = block.lines; lines > 0; --lines, from += line, to += line) {
        for (std::ptrdiff_t x = 0; x < block.width; ++x) {
            Real around = (from[x - 1] + from[x + 1]) + (from[x - line] + from[x + line]);
            if constexpr (Dim == 3) {
                around += from[x - plane] + from[x + plane];
            }
            const Real mixed = from[x] + (rate * (around - (Real{2 * Dim} * from[x])));
            to[x] = (keep * mixed) - (loss * mixed);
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
        shape.require_cells();
        std::vector<detail::DiffusionScheme> schemes;
        std::size_t substeps = 1;
        detail::visit_fields<Value>(coefficient, decay, [&](double spreads, double decays, std::size_t) {
            substeps = std::max(substeps, schemes.emplace_back(shape, spreads, decays, dt).substeps);
        });
        detail::FieldColumns& columns = detail::FieldAccess::columns_of(*field);
        columns.require_memory();
        columns.require_settled();
        columns.prepare_next();
        run_substeps(*field, schemes, substeps, substeps, parallel.runner());
    }

private:
    static constexpr std::size_t blocks_per_task = 8;

    void run_substeps(Field& field, const std::vector<detail::DiffusionScheme>& schemes, std::size_t substeps,
                      std::size_t left, const LoopRunner& runner) const {
        detail::FieldColumns& columns = detail::FieldAccess::columns_of(field);
        const detail::CellBlocks blocks = columns.blocks();
        for (; left > 0; --left) {
            detail::run_in_pieces(runner, blocks.size(), blocks_per_task, [&](std::size_t first, std::size_t last) {
                for (; first < last; ++first) {
                    run_block(field, blocks[first], schemes.data(), substeps, left == 1);
                }
            });
            columns.advance();
            columns.mirror_lines_and_planes();
            if (columns.is_part) {
                columns.rest_of_system = [self = *this, &field, schemes, substeps, left, &runner] {
                    self.run_substeps(field, schemes, substeps, left - 1, runner);
                };
                return;
            }
        }
    }

    void run_block(const Field& field, const detail::CellBlock& block, const detail::DiffusionScheme* schemes,
                   std::size_t substeps, bool is_last) const {
        const detail::FieldColumns& columns = detail::FieldAccess::columns_of(field);
        const std::int32_t offset =
            detail::FieldAccess::offset_of(field, detail::place_at<typename Field::Coordinates>(block.first));
        std::size_t before = 0;
        detail::visit_fields<Value>(coefficient, [&]<class Real>(Real /*type*/, std::size_t index) {
            detail::diffuse_block<Field::dimensions>(columns.column<Real>(before) + offset,
                                                     columns.column<Real>(before, detail::Generation::next) + offset,
                                                     block, columns.strides(), schemes[index].part(substeps, is_last));
            before += sizeof(Real);
        });
        columns.mirror_line_ends(block, detail::Generation::next);
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal
