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
    void shuffle(std::span<std::uint32_t> order) const { Random(key_.get(), "order").shuffle(order); }
    static InRandomOrder fetch(NoCursor /*cursor*/, RowRange /*rows*/) noexcept { return {}; }

private:
    detail::RunKey key_;
};

} // namespace shoal
