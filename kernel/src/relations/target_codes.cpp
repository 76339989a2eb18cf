#include <shoal/kernel/detail/relations/target_codes.hpp>

namespace shoal::detail {

void TargetCodes::reset(bool is_used) noexcept {
    codes_ = Buffer<std::uint8_t>();
    targets_.fill(not_found);
    is_used_.store(is_used, std::memory_order_relaxed);
}

void TargetCodes::resize(std::size_t kept, std::size_t places) {
    if (is_used()) {
        codes_.resize(kept);
        codes_.resize(places, no_target);
    }
}

std::uint8_t TargetCodes::code_for(std::uint32_t target) noexcept {
    if (target == not_found) {
        return no_target;
    }
    const std::uint32_t home = (target * 0x9E37'79B1U) >> 24U;
    for (std::uint32_t probe = 0; probe < no_target; ++probe) {
        const auto code = static_cast<std::uint8_t>((home + probe) % no_target);
        const std::atomic_ref entry(targets_[code]);
        std::uint32_t held = entry.load(std::memory_order_relaxed);
        const bool is_claimed =
            held == not_found && entry.compare_exchange_strong(held, target, std::memory_order_relaxed);
        if (is_claimed || held == target) {
            return code;
        }
    }
    is_used_.store(false, std::memory_order_relaxed);
    return no_target;
}

} // namespace shoal::detail
