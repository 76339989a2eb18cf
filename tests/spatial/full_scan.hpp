#pragma once

// The oracle for every lookup: no cells, and extended precision.

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace test {

template <class Real, std::size_t Dim>
long double distance_squared(const std::array<Real, Dim>& a, const std::array<Real, Dim>& b,
                             const std::array<double, 3>& box) {
    long double sum = 0;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        const double gap = static_cast<double>(a[axis]) - b[axis];
        const long double nearest = box[axis] == 0 ? gap : gap - (box[axis] * std::round(gap / box[axis]));
        sum += nearest * nearest;
    }
    return sum;
}

template <class Real, std::size_t Dim>
std::vector<std::size_t> full_scan(const std::vector<std::array<Real, Dim>>& points,
                                   const std::array<Real, Dim>& centre, long double radius,
                                   const std::array<double, 3>& box) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < points.size(); ++i) {
        const long double squared = distance_squared(points[i], centre, box);
        if (std::isfinite(squared) && squared <= radius * radius) {
            found.push_back(i);
        }
    }
    return found;
}

} // namespace test
