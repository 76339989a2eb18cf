#pragma once

#include "storage/cells.hpp"

#include <shoal/kernel/detail/storage/storage.hpp>

namespace shoal::detail {

inline constexpr std::size_t fills_per_task = 128;

/// Fills the rows that a batch leaves raw with those from their archetypes' ends. No two moves touch the same row.
class GapFiller {
public:
    /// The archetype will have `size` rows, the gaps among them, and is to shrink by as many as those.
    void plan(const Archetype& archetype, std::size_t size, std::span<const std::uint32_t> gaps) {
        const std::size_t final_size = size - gaps.size();
        std::vector<std::uint8_t> tail_is_gap(gaps.size() + 1);
        for (const std::uint32_t gap : gaps) {
            tail_is_gap[gap >= final_size ? gap - final_size : gaps.size()] = 1;
        }
        reserve_more(fills_, gaps.size());
        std::size_t tail = 0;
        for (const std::uint32_t gap : gaps) {
            if (gap < final_size) {
                while (tail_is_gap[tail] != 0) {
                    ++tail;
                }
                fills_.push_back({&archetype, static_cast<std::uint32_t>(final_size + tail++), gap});
            }
        }
    }

    void fill(EntityTable& entities, const LoopRunner& runner) const {
        run_in_pieces(runner, fills_.size(), fills_per_task, [&](std::size_t first, std::size_t last) {
            for (const auto& [archetype, from, to] : std::span(fills_).subspan(first, last - first)) {
                entities.move(archetype->entity(from), archetype->place_of(to));
                move_within(*archetype, from, to);
            }
        });
    }

private:
    struct Fill {
        const Archetype* archetype;
        std::uint32_t from;
        std::uint32_t to;
    };

    Buffer<Fill> fills_;
};

} // namespace shoal::detail
