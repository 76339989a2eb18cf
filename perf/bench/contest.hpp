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
    /// In place of `step`, for work that times itself, such as another program. It returns the seconds.
    std::function<double()> self_timed_step{}; // NOLINT(readability-redundant-member-init)
    /// If set, the side's thread keeps to this one of the cores that the program may use.
    std::optional<std::size_t> core{}; // NOLINT(readability-redundant-member-init)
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
    /// Then the mean speed of the sides `above` counts, in place of the fastest.
    bool averages_above = false;
};

/// A figure that is no ratio of two sides' times.
struct Reading {
    double value = 0;
    std::string details;
};

enum class Goal : std::uint8_t { at_most, at_least };

struct Target {
    std::string name;
    std::string ratio;
    Goal goal;
    double bound;
    /// It has one of these, or neither if its peer is not installed or its data is absent.
    Contest (*make)();
    Reading (*read)() = nullptr;
};

/// Throws, naming the contest, unless `results_agree`.
void require_agreement(bool results_agree, const std::string& sides);

/// The same unless `checksum` is that of the sides before, which `expected` keeps.
void require_same(std::optional<std::uint64_t>& expected, std::uint64_t checksum, const std::string& sides);

/// `work` returns a checksum, which must be that of the sides before it.
[[nodiscard]] Side checked_side(const std::string& name, std::optional<std::uint64_t>& expected,
                                const std::function<std::uint64_t()>& work);

/// One thread over two. A shared host's cores differ in speed for seconds on end, so the one thread is timed on two
/// cores in turn. On the slower alone, a second thread would seem to more than double the speed. The control
/// `2-apart` runs two such sides at once, to show what the host gives. Sides must share nothing that they write.
[[nodiscard]] Contest one_thread_over_two(const std::function<Side(const std::string&, std::size_t)>& side_on_threads,
                                          double units, const std::string& unit);

[[nodiscard]] std::vector<Target> frame_targets();
[[nodiscard]] std::vector<Target> scheduler_targets();
[[nodiscard]] std::vector<Target> tick_targets();
[[nodiscard]] std::vector<Target> structure_targets();
[[nodiscard]] std::vector<Target> resource_targets();
[[nodiscard]] std::vector<Target> lookup_targets();
[[nodiscard]] std::vector<Target> upkeep_targets();
[[nodiscard]] std::vector<Target> hierarchy_targets();
[[nodiscard]] std::vector<Target> join_targets();
[[nodiscard]] std::vector<Target> melt_targets();
[[nodiscard]] std::vector<Target> scaling_targets();

} // namespace shoal::bench
