#pragma once

// Many exclusive relations lead to just a few entities: teams, kinds, states. A byte for each source then names its
// target, so a join that follows such links at random reads a quarter of the memory, and stays in a cache for longer.

#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/memory.hpp>

#include <array>
#include <atomic>
#include <cstdint>

namespace shoal::detail {

class TargetCodes {
public:
    /// Half of the codes, which leaves the rest for targets that come later.
    static constexpr std::size_t most_targets_at_start = 128;

    /// Forgets all codes and places.
    void reset(bool is_used) noexcept;
    /// It falls out of use once it has met more targets than there are codes.
    [[nodiscard]] bool is_used() const noexcept { return is_used_.load(std::memory_order_relaxed); }

    /// The places from `kept` on have no target.
    void resize(std::size_t kept, std::size_t places);
    /// `target` may be `not_found`. Threads may call it for different places.
    void set(std::size_t place, std::uint32_t target) noexcept {
        if (is_used()) {
            codes_[place] = code_for(target);
        }
    }
    void prefetch(std::size_t place) const noexcept {
        if (is_used()) {
            fetch_soon(&codes_[place]);
        }
    }

    /// By place.
    [[nodiscard]] const std::uint8_t* codes() const noexcept { return codes_.data(); }
    /// By code.
    [[nodiscard]] const std::uint32_t* targets() const noexcept { return targets_.data(); }

private:
    static constexpr std::uint8_t no_target = 255;

    [[nodiscard]] std::uint8_t code_for(std::uint32_t target) noexcept;

    Buffer<std::uint8_t> codes_;
    /// A hash table. Which code a target gets may depend on the threads, but what a code reads back as does not.
    std::array<std::uint32_t, no_target + 1> targets_{};
    std::atomic<bool> is_used_ = false;
};

} // namespace shoal::detail
