#pragma once

#include <shoal/spatial/detail/index/point_table.hpp>
#include <shoal/spatial/detail/index/shortlist.hpp>

namespace shoal::detail {

/// Calls `visit(slot, distance)` for each extent that the segment touches, nearest first, until it returns false.
template <class Real, std::size_t Dim>
void visit_along(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& from, const std::array<Real, Dim>& to,
                 SlotRank rank, FunctionRef<bool(std::uint32_t, Real)> visit);

} // namespace shoal::detail
