#include <shoal/spatial/detail/index/layer.hpp>

#include <functional>

namespace shoal::detail {

void BucketMarks::clear() noexcept { bytes_.clear(); }

void BucketMarks::cover(std::size_t buckets) { bytes_.resize((buckets / 8) + sizeof(std::uint64_t)); }

void BucketMarks::add_marks(std::span<const std::uint8_t> bytes) noexcept {
    std::ranges::transform(bytes_, bytes, bytes_.begin(), std::bit_or<std::uint8_t>{});
}

} // namespace shoal::detail
