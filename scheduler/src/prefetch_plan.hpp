#pragma once

#include <shoal/kernel/detail/prefetch.hpp>
#include <shoal/kernel/detail/uses.hpp>

#include <vector>

namespace shoal::detail {

/// Which cache lines of an archetype's blocks a fused group touches, in equal shares for its systems to prefetch.
class PrefetchPlan {
public:
    void add_turn(const Uses& uses, const Archetype& archetype, const TypeRegistry& types);
    /// Comes after the last turn. Returns how many bytes of a block are touched.
    std::size_t share_out();

    /// Each later share follows straight on in `lines`.
    [[nodiscard]] Prefetch first_share(const std::byte* next_block) const noexcept {
        return {next_block, lines_.data(), lines_per_strip_};
    }

private:
    void add_column(const Column& column);

    std::vector<std::uint32_t> lines_;
    std::size_t turns_ = 0;
    std::size_t lines_per_strip_ = 0;
};

} // namespace shoal::detail
