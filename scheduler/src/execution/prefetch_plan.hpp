#pragma once

#include <shoal/kernel/detail/iteration/prefetch.hpp>
#include <shoal/kernel/detail/iteration/uses.hpp>

#include <algorithm>
#include <vector>

namespace shoal::detail {

/// Which cache lines of an archetype's blocks a fused group touches, in equal shares for its systems to prefetch.
class PrefetchPlan {
public:
    void add_turn(const Uses& uses, const Archetype& archetype, const TypeRegistry& types);
    /// Comes after the last turn. Returns how many bytes of a block are touched.
    std::size_t share_out();

    /// For the first turn on `block`. Each later share follows straight on in `pairs`.
    [[nodiscard]] Prefetch first_share(const Archetype& archetype, std::size_t block) const noexcept {
        const std::size_t last = archetype.block_count() - 1;
        if (pairs_per_strip_ == 0 || block == last) {
            return {};
        }
        return {archetype.block(std::min(block + far_lead_, last)), archetype.block(block + near_lead_), pairs_.data(),
                pairs_per_strip_};
    }

private:
    void add_column(const Column& column);

    std::vector<std::uint32_t> pairs_;
    std::size_t turns_ = 0;
    std::size_t pairs_per_strip_ = 0;
    // In blocks.
    std::size_t far_lead_ = 1;
    std::size_t near_lead_ = 1;
};

} // namespace shoal::detail
