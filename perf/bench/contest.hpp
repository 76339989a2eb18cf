#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace shoal::bench {

/// One way of doing a piece of work, which is timed by calling `step` again and again.
struct Side {
    std::string name;
    std::function<void()> step;
    /// If set, it comes before each step and is not timed.
    std::function<void()> prepare{}; // NOLINT(readability-redundant-member-init): most sides leave it out.
};

/// The ratio is the fastest of `above` over the fastest of `below`, or with none above the slowest of `below` over its
/// fastest. Making one checks that the sides' results agree.
struct Contest {
    std::vector<Side> above;
    std::vector<Side> below;
    /// What one step is divided by in the report, such as its entities.
    double units;
    std::string unit;
    /// Timed and shown beside the others, but no part of the ratio.
    std::vector<Side> controls{}; // NOLINT(readability-redundant-member-init): most contests leave it out.
};

enum class Goal : std::uint8_t { at_most, at_least };

struct Target {
    std::string name;
    std::string ratio;
    Goal goal;
    double bound;
    /// Null if its peer is not installed, or its data is absent.
    Contest (*make)();
};

/// Throws, naming the contest, unless `results_agree`.
void require_agreement(bool results_agree, const std::string& sides);

/// `work` returns a checksum, which must be that of the sides before it.
[[nodiscard]] Side checked_side(const std::string& name, std::optional<std::uint64_t>& expected,
                                const std::function<std::uint64_t()>& work);

[[nodiscard]] std::vector<Target> frame_targets();
[[nodiscard]] std::vector<Target> scheduler_targets();
[[nodiscard]] std::vector<Target> tick_targets();
[[nodiscard]] std::vector<Target> resource_targets();
[[nodiscard]] std::vector<Target> lookup_targets();
[[nodiscard]] std::vector<Target> upkeep_targets();
[[nodiscard]] std::vector<Target> hierarchy_targets();
[[nodiscard]] std::vector<Target> join_targets();

} // namespace shoal::bench
