#pragma once

// A cell list as one writes it for speed: one array per field, sorted by cell in each step, so that a row of three
// cells is one stretch. Each particle sums whole vectors of those stretches into lanes, which the compiler vectorises
// with no remainder loop.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <numeric>
#include <vector>

namespace shoal::bench {

template <std::size_t Fields>
class CellList {
public:
#ifdef __AVX512F__
    static constexpr std::uint32_t lanes = 16;
#else
    static constexpr std::uint32_t lanes = 8;
#endif
    using Lanes = std::array<float, lanes>;

    CellList(std::size_t count, std::size_t cells) : ids(count), cells_(count), order_(count), starts_(cells + 1) {
        // A last vector reads past the end.
        columns.fill(std::vector<float>(count + lanes));
        spare_ = columns.front();
        std::iota(ids.begin(), ids.end(), 0);
        spare_ids_ = ids;
    }

    /// Moves the first `moved` columns into the order of `cell_of(particle)`.
    void sort(std::size_t moved, const std::invocable<std::size_t> auto& cell_of) {
        for (std::size_t i = 0; i < size(); ++i) {
            cells_[i] = cell_of(i);
        }
        std::ranges::fill(starts_, 0);
        for (const std::uint32_t cell : cells_) {
            ++starts_[cell];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::size_t i = size(); i-- > 0;) {
            order_[--starts_[cells_[i]]] = static_cast<std::uint32_t>(i);
        }
        const auto permute = [this](auto& values, auto& spare) {
            std::ranges::transform(order_, spare.begin(), [from = values.data()](std::uint32_t i) { return from[i]; });
            values.swap(spare);
        };
        for (std::size_t column = 0; column < moved; ++column) {
            permute(columns[column], spare_);
        }
        permute(ids, spare_ids_);
    }

    /// Calls `add(lane, other, is_there)` for each particle in the cells from `first` up to `end`, and for a few more.
    [[gnu::always_inline]] void scan(std::uint32_t first, std::uint32_t end,
                                     const std::invocable<std::size_t, std::size_t, bool> auto& add) const {
        for (std::size_t other = starts_[first], last = starts_[end]; other < last; other += lanes) {
            const auto left = static_cast<std::int32_t>(last - other);
#pragma GCC unroll 1 // So that it is vectorised before it is unrolled.
            for (std::int32_t lane = 0; lane < std::int32_t{lanes}; ++lane) {
                add(lane, other + lane, lane < left);
            }
        }
    }

    /// It adds in halves, as vectors.
    static float total(const Lanes& sums) {
        using Four [[gnu::vector_size(16)]] = float;
        const auto parts = __builtin_bit_cast(std::array<std::array<float, 4>, lanes / 4>, sums);
        Four four = __builtin_bit_cast(Four, parts[0]);
        for (std::size_t part = 1; part < parts.size(); ++part) {
            four += __builtin_bit_cast(Four, parts[part]);
        }
        return (four[0] + four[2]) + (four[1] + four[3]);
    }

    [[nodiscard]] std::size_t size() const noexcept { return ids.size(); }

    /// One column, in the particles' first order.
    [[nodiscard]] std::vector<double> by_id(std::size_t column) const {
        std::vector<double> values(size());
        for (std::size_t i = 0; i < size(); ++i) {
            values[ids[i]] = columns[column][i];
        }
        return values;
    }

    std::array<std::vector<float>, Fields> columns;
    std::vector<std::uint32_t> ids;

private:
    std::vector<std::uint32_t> cells_;
    std::vector<std::uint32_t> order_;
    std::vector<std::uint32_t> starts_;
    std::vector<float> spare_;
    std::vector<std::uint32_t> spare_ids_;
};

} // namespace shoal::bench
