#pragma once

// The clock has 64 bits and a row's stamp has 32. When stamps run out, those still in use are renumbered by rank and
// their ticks go into a table. So every stamp keeps its exact tick, however long a reader sleeps.

#include <shoal/kernel/change_tick.hpp>

#include <cstdint>
#include <vector>

namespace shoal::detail {

class ChangeClock {
public:
    ChangeClock();

    /// The stamp for changes outside systems. It is later than any reader's last run.
    [[nodiscard]] Stamp now() const noexcept { return stamp_of(now_tick()); }
    [[nodiscard]] ChangeTick now_tick() const noexcept { return ChangeTick{now_}; }

    /// For a tick given out since the last renumbering.
    [[nodiscard]] Stamp stamp_of(ChangeTick tick) const noexcept {
        return Stamp{static_cast<std::uint32_t>(static_cast<std::uint64_t>(tick) - base_)};
    }
    [[nodiscard]] ChangeTick tick_of(Stamp stamp) const noexcept {
        const auto number = static_cast<std::uint32_t>(stamp);
        return number < old_ticks_.size() ? old_ticks_[number] : ChangeTick{base_ + number};
    }
    /// A stamp is greater than this exactly if its tick is later than `tick`.
    [[nodiscard]] Stamp threshold(ChangeTick tick) const noexcept;

    [[nodiscard]] bool has_stamps_for(std::uint64_t count) const noexcept {
        return count <= UINT32_MAX - (now_ - base_);
    }
    /// Returns the first of the next `count` ticks, for which there must be stamps.
    ChangeTick take(std::uint64_t count) noexcept {
        now_ += count;
        return ChangeTick{now_ - count};
    }
    /// Makes stamp i mean what `in_use[i]` did, and then skips `skipped` ticks. `in_use` is sorted and starts with 0.
    void renumber(const std::vector<Stamp>& in_use, std::uint64_t skipped);

private:
    friend struct SnapshotAccess;

    std::uint64_t now_ = 1;
    /// A stamp that is not in `old_ticks_` stands for itself plus this.
    std::uint64_t base_ = 0;
    std::vector<ChangeTick> old_ticks_;
};

} // namespace shoal::detail
