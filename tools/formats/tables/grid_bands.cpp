#include "formats/tables/grid_bands.hpp"

#include <cmath>
#include <cstring>

namespace shoal::harness {
namespace {

constexpr std::size_t cells_per_band = 65'536;
constexpr std::size_t most_sums_along = 2048;

std::size_t place_in(const detail::CellBox& box, const detail::CellTriple& cell) noexcept {
    const auto along = [&](std::size_t axis) { return static_cast<std::size_t>(cell[axis] - box.first[axis]); };
    return along(0) + (box.count[0] * (along(1) + (box.count[1] * along(2))));
}

} // namespace

detail::CellBox common_cells(const detail::CellBox& a, const detail::CellBox& b) noexcept {
    detail::CellBox common;
    for (std::size_t axis = 0; axis < common.first.size(); ++axis) {
        const std::int32_t end = std::min(a.first[axis] + a.count[axis], b.first[axis] + b.count[axis]);
        common.first[axis] = std::max(a.first[axis], b.first[axis]);
        common.count[axis] = std::max(end - common.first[axis], 0);
    }
    return common;
}

std::size_t count_of(const detail::CellBox& box) noexcept {
    return static_cast<std::size_t>(box.count[0]) * box.count[1] * box.count[2];
}

void copy_common_cells(const detail::CellBox& from_box, const std::byte* from, const detail::CellBox& to_box,
                       std::byte* to, std::size_t cell_size) {
    const auto [first, count] = common_cells(from_box, to_box);
    for (std::int32_t line = 0; count[0] != 0 && line < count[1] * count[2]; ++line) {
        const detail::CellTriple start{first[0], first[1] + (line % count[1]), first[2] + (line / count[1])};
        std::memcpy(to + (place_in(to_box, start) * cell_size), from + (place_in(from_box, start) * cell_size),
                    count[0] * cell_size);
    }
}

std::size_t GridBands::lines_per_band() const noexcept { return detail::divide_up(cells_per_band, image_.cells[0]); }

const std::byte* GridBands::line(std::size_t y, std::size_t z) {
    const auto [width, height, depth] = image_.cells;
    const std::size_t line_size = width * image_.values.layout.size;
    if (!table_.pages()) {
        return &image_.values.bytes[(y + (height * z)) * line_size];
    }
    const std::size_t first = y - (y % lines_per_band());
    const detail::CellBox band{
        {0, static_cast<std::int32_t>(first), static_cast<std::int32_t>(z)},
        {static_cast<std::int32_t>(width), static_cast<std::int32_t>(std::min(lines_per_band(), height - first)), 1}};
    if (band != band_) {
        cells_ = table_.pages()->cells_in(nth_, band);
        band_ = band;
    }
    return &cells_[(y - first) * line_size];
}

DepthSums::DepthSums(GridBands grid, const FlatField& field)
    : stride_(detail::divide_up(std::max(grid.image().cells[0], grid.image().cells[1]), most_sums_along)),
      columns_(detail::divide_up(grid.image().cells[0], stride_)) {
    const auto [width, height, depth] = grid.image().cells;
    const std::size_t cell_size = grid.image().values.layout.size;
    for (std::size_t first = 0; first < height; first += grid.lines_per_band()) {
        const std::size_t lines = std::min(grid.lines_per_band(), height - first);
        std::vector<double> band(lines * width);
        for (std::size_t nth = 0; nth < lines * depth; ++nth) {
            const std::byte* const cells = grid.line(first + (nth % lines), nth / lines) + field.offset;
            for (std::size_t x = 0; x < width; ++x) {
                const double value = real_at(field.number.value_or(FieldType::u8), cells + (x * cell_size));
                band[(nth % lines * width) + x] += std::isfinite(value) ? value : 0;
            }
        }
        least_ = std::min(least_, std::ranges::min(band));
        greatest_ = std::max(greatest_, std::ranges::max(band));
        for (std::size_t y = detail::divide_up(first, stride_) * stride_; y < first + lines; y += stride_) {
            for (std::size_t x = 0; x < width; x += stride_) {
                sums_.push_back(band[((y - first) * width) + x]);
            }
        }
    }
}

float DepthSums::share_at(std::size_t column, std::size_t line) const noexcept {
    const double sum = sums_[(line / stride_ * columns_) + (column / stride_)];
    return static_cast<float>(greatest_ > least_ ? (sum - least_) / (greatest_ - least_) : 0);
}

} // namespace shoal::harness
