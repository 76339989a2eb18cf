#pragma once

#include "viewer/marks.hpp"
#include "viewer/messages.hpp"
#include "viewer/time_budget.hpp"

#include <shoal/kernel/world.hpp>

#include <deque>

namespace shoal::harness {

/// Answers the queries that are typed into the page, and keeps their matches for the frames that follow.
class QueryBox {
public:
    /// Its `marks` is the number to ask `marks` for.
    [[nodiscard]] ViewerJson answer(const World& world, const std::string& text, Seconds limit);
    /// Null if those have been forgotten.
    [[nodiscard]] const Marks* marks(std::uint64_t number) const;

private:
    std::deque<std::pair<std::uint64_t, Marks>> kept_;
    std::uint64_t last_number_ = 0;
};

} // namespace shoal::harness
