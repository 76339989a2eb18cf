#include "support/catch.hpp"

#include <shoal/kernel/detail/support/bucket_sort.hpp>
#include <shoal/scheduler.hpp>

#include <algorithm>
#include <numeric>
#include <random>

using namespace shoal;

namespace bucket_sorting {
namespace {

using Numbers = std::vector<std::uint32_t>;
/// Wide, so that few items make a sort that is too large for the cache.
using Parcel = std::array<std::uint32_t, 14>;

struct Parcels {
    [[nodiscard]] static Parcel get(std::size_t index) noexcept {
        Parcel parcel{};
        parcel.back() = static_cast<std::uint32_t>(index);
        return parcel;
    }
    void put(std::size_t position, const Parcel& parcel, std::uint32_t index) const noexcept {
        delivered[position] = parcel.back() == index ? index : UINT32_MAX;
    }

    std::uint32_t* delivered;
};

void check_against_stable_sort(detail::BucketSort& sorter, const Numbers& keys, std::size_t buckets,
                               const LoopRunner& runner) {
    Numbers order(keys.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::sort(order, {}, [&](std::uint32_t index) { return std::pair(keys[index], index); });
    Numbers starts(buckets + 1);
    std::ranges::for_each(keys, [&](std::uint32_t key) { ++starts[key + 1]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    Numbers delivered(keys.size());
    sorter.sort(keys, buckets, runner, Parcels{delivered.data()});
    CHECK(std::ranges::equal(sorter.order(), order));
    CHECK(std::ranges::equal(sorter.starts(), starts));
    CHECK(std::ranges::equal(delivered, order));
}

} // namespace

TEST_CASE("a bucket sort is a stable sort, from one bin to the most, however its keys crowd") {
    std::mt19937 random(7);
    const Executor executor(Settings{.threads = 2});
    detail::BucketSort sorter;
    const std::array<std::pair<std::size_t, std::uint32_t>, 8> sizes{
        {{0, 1}, {1, 5}, {8191, 300}, {8192, 2}, {70'001, 200'000}, {250'000, 3}, {1'100'000, 65'536}, {30'000, 977}}};
    for (const auto& [count, buckets] : sizes) {
        const auto crowded = random() % buckets;
        Numbers keys(count);
        std::ranges::generate(keys, [&, end = buckets] { return random() % 4 == 0 ? crowded : random() % end; });
        INFO(count << " keys in " << buckets << " buckets");
        check_against_stable_sort(sorter, keys, buckets, executor);
    }
}

} // namespace bucket_sorting
