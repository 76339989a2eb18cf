#pragma once

// A row of the report: a named figure, the limit that it is judged by, and how to measure it.

#include "timing/comparison.hpp"

// These give a row its function if the peer was found at build time, and otherwise leave the row out.
#ifdef SHOAL_HAS_ENTT
#define SHOAL_IF_ENTT(function) function
#else
#define SHOAL_IF_ENTT(function) nullptr
#endif
#ifdef SHOAL_HAS_FLECS
#define SHOAL_IF_FLECS(function) function
#else
#define SHOAL_IF_FLECS(function) nullptr
#endif
#ifdef SHOAL_HAS_NANOFLANN
#define SHOAL_IF_NANOFLANN(function) function
#else
#define SHOAL_IF_NANOFLANN(function) nullptr
#endif

namespace shoal::bench {

struct Limit {
    double value;
    bool is_upper;
    /// What the row is worth tuning towards. A row with none only guards against regressions.
    std::optional<double> goal;

    [[nodiscard]] bool is_met_by(double figure) const noexcept { return is_upper ? figure <= value : figure >= value; }
};

[[nodiscard]] constexpr Limit at_least(double value) noexcept { return {value, false, std::nullopt}; }
[[nodiscard]] constexpr Limit at_most(double value) noexcept { return {value, true, std::nullopt}; }
[[nodiscard]] constexpr Limit floor_and_goal(double floor, double goal) noexcept { return {floor, false, goal}; }

/// A measured figure, and the text that the report prints beside it.
struct Reading {
    double value = 0;
    std::string details;
};

struct Row {
    std::string name;
    /// What the figure is, such as "flecs / Shoal".
    std::string figure;
    Limit limit;
    /// Sets up the sides whose ratio is the figure.
    Comparison (*compare)();
    /// Replaces `compare` for a figure that is no ratio of two sides' times.
    Reading (*read)() = nullptr;

    /// False if its peer or its data is absent.
    [[nodiscard]] bool is_available() const noexcept { return compare != nullptr || read != nullptr; }
};

} // namespace shoal::bench
