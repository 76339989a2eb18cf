#include "sharded_visit.hpp"

namespace shoal::detail {
namespace {

/// Within these limits, a wave has one tuple for each entity that it may write. With fewer, each write would miss the
/// cache.
constexpr std::size_t smallest_wave = 262'144;
constexpr std::size_t largest_wave = 16 * smallest_wave;
constexpr std::size_t tuples_per_shard = 512;
constexpr std::size_t most_shards = 256;
/// Shards take turns at stripes of entities. Neighbours' values tend to share cache lines, and in a wide stripe
/// pages too, which the hardware reads ahead in. Several stripes a shard keep the shards even.
constexpr std::uint32_t narrowest_stripe = 16;
constexpr std::uint32_t stripes_per_shard = 4;

} // namespace

class ShardedVisit::Collector final : public TupleSink {
public:
    explicit Collector(ShardedVisit& visit) noexcept : visit_(visit) {}

    bool take(Tuples tuples) override {
        const std::size_t width = visit_.width();
        std::size_t first = cells_.size();
        cells_.resize(first + (tuples.size * width));
        for_each_slot(visit_.columns_, [&](SourceSlot slot) {
            for (std::size_t row = 0; row < tuples.size; ++row) {
                cells_[first + (row * width)] = tuples.column(slot)[row];
            }
            ++first;
        });
        for (const std::uint32_t key : Indices(tuples.column(visit_.key_), tuples.size)) {
            keys_.include(key);
        }
        return true;
    }
    bool commit() override {
        visit_.add(std::move(cells_), keys_);
        return true;
    }

private:
    ShardedVisit& visit_;
    Buffer<std::uint32_t> cells_;
    KeyRange keys_;
};

std::unique_ptr<TupleSink> ShardedVisit::make_sink() { return std::make_unique<Collector>(*this); }

void ShardedVisit::add(Buffer<std::uint32_t> cells, KeyRange keys) {
    if (cells.empty()) {
        return;
    }
    const std::size_t first = std::exchange(size_, size_ + (cells.size() / width()));
    tasks_.push_back({std::move(cells), first});
    keys_ = {std::min(keys_.lowest, keys.lowest), std::max(keys_.past_highest, keys.past_highest)};
    if (size_ >= std::clamp<std::size_t>(keys_.width(), smallest_wave, largest_wave)) {
        flush();
    }
}

void ShardedVisit::flush() {
    if (size_ == 0) {
        return;
    }
    const std::size_t shards = std::bit_floor(std::clamp<std::size_t>(size_ / tuples_per_shard, 1, most_shards));
    sort_into(static_cast<std::uint32_t>(shards));
    tasks_.clear();
    size_ = 0;
    keys_ = {};
    runner_.run(shards, [this](std::size_t shard) { visit_shard(shard); });
}

void ShardedVisit::sort_into(std::uint32_t shards) {
    const std::size_t width = this->width();
    const auto key_column = static_cast<std::size_t>(std::popcount(columns_ & (slot_bit(key_) - 1)));
    const int stripe_bits =
        std::countr_zero(std::bit_floor(std::max(narrowest_stripe, keys_.width() / (shards * stripes_per_shard))));
    resize_for_overwrite(cells_, size_ * width);
    resize_for_overwrite(shard_of_, size_);
    runner_.run(tasks_.size(), [&](std::size_t index) {
        const Buffer<std::uint32_t> cells = std::move(tasks_[index].cells);
        const std::size_t first = tasks_[index].first;
        std::ranges::copy(cells, &cells_[first * width]);
        for (std::size_t row = 0, count = cells.size() / width; row < count; ++row) {
            shard_of_[first + row] = (cells[(row * width) + key_column] >> stripe_bits) & (shards - 1);
        }
    });
    sort_.sort(shard_of_, shards, runner_);
}

void ShardedVisit::visit_shard(std::size_t shard) const {
    const std::size_t width = this->width();
    Buffer<std::uint32_t> batch(static_cast<std::size_t>(std::bit_width(columns_)) * column_stride);
    const std::size_t end = sort_.starts()[shard + 1];
    for (std::size_t first = sort_.starts()[shard]; first < end; first += batch_rows) {
        const Indices rows = sort_.order().subspan(first, std::min(batch_rows, end - first));
        const std::uint32_t* cells = cells_.data();
        for_each_slot(columns_, [&](SourceSlot slot) {
            std::ranges::transform(rows, &batch[slot * column_stride],
                                   [cells, width](std::size_t row) { return cells[row * width]; });
            ++cells;
        });
        visit_({batch.data(), rows.size()});
    }
}

} // namespace shoal::detail
