#pragma once

#include "system.hpp"

#include <memory>
#include <span>
#include <vector>

namespace shoal::detail {

struct OrderedSystem {
    System* system;
    /// The positions, in schedule order, of the systems that `after` and `before` put ahead of this one.
    std::vector<std::size_t> follows;
};

/// Schedule order: the order of `add`, in which a system that says `before` moves up and one that says `after` moves
/// down, each only as far as it must. Throws on an unknown name or a cycle.
[[nodiscard]] std::vector<OrderedSystem> schedule_order(std::span<const std::unique_ptr<System>> added);

} // namespace shoal::detail
