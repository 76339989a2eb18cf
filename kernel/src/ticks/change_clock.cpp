#include "change_clock.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {

ChangeClock::ChangeClock() : old_ticks_{ChangeTick{}} {}

Stamp ChangeClock::threshold(ChangeTick tick) const noexcept {
    if (tick >= ChangeTick{base_ + old_ticks_.size()}) {
        return stamp_of(std::min(tick, ChangeTick{now_}));
    }
    return Stamp{static_cast<std::uint32_t>(std::ranges::upper_bound(old_ticks_, tick) - old_ticks_.begin() - 1)};
}

void ChangeClock::renumber(const std::vector<Stamp>& in_use, std::uint64_t skipped) {
    constexpr std::uint64_t last_skip_target = UINT64_MAX / 2;
    if (skipped > last_skip_target - std::min(now_, last_skip_target)) {
        throw Error("the world's clock can't be advanced past 2^63: skip fewer ticks");
    }
    std::vector<ChangeTick> ticks(in_use.size());
    std::ranges::transform(in_use, ticks.begin(), [this](Stamp stamp) { return tick_of(stamp); });
    old_ticks_ = std::move(ticks);
    now_ += skipped;
    base_ = now_ - old_ticks_.size(); // May wrap, as do the sums that undo it.
}

} // namespace shoal::detail
