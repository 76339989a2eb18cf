#pragma once

#include <shoal/scheduler/random.hpp>

namespace shoal {

/// The system's rows take turns, one at a time and in a new random order in each run. Each sees what those before it
/// wrote, and one that they despawned loses its turn.
struct InRandomOrder {};

template <>
struct Parameter<InRandomOrder> : public detail::StatefulParameter {
public:
    static constexpr bool visits_rows = true;
    static constexpr bool detail_orders_turns = true;
    static constexpr bool detail_spans_blocks = true;

    void begin(SystemContext context) { key_.renew(context); }
    /// As `Random::shuffle`, but it draws ahead, so that the swaps' cache misses overlap.
    void shuffle(std::span<std::uint32_t> order) const {
        Random random(key_.get(), "order");
        std::array<std::uint32_t, 32> drawn; // NOLINT(*-member-init)
        for (std::size_t left = order.size(); left > 1;) {
            const std::size_t count = std::min(drawn.size(), left - 1);
            for (std::size_t i = 0; i < count; ++i) {
                drawn[i] = static_cast<std::uint32_t>(random.below(left - i));
                detail::fetch_for_store(&order[drawn[i]]);
            }
            for (std::size_t i = 0; i < count; ++i) {
                std::swap(order[--left], order[drawn[i]]);
            }
        }
    }
    static InRandomOrder fetch(NoCursor /*cursor*/, RowRange /*rows*/) noexcept { return {}; }

private:
    detail::RunKey key_;
};

} // namespace shoal
