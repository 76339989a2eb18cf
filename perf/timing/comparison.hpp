#pragma once

// A comparison times several ways of doing one piece of work, once it has checked that their results agree.

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shoal::bench {

/// One way of doing the work, which is timed by calling `step` again and again.
struct Side {
    std::string name;
    std::function<void()> step;
    // NOLINTBEGIN(readability-redundant-member-init): the braces let a side leave these out with no warning.
    /// If set, it runs before each step and is not timed.
    std::function<void()> prepare{};
    /// Replaces `step` for work that times itself, such as another program. It returns the seconds.
    std::function<double()> self_timed_step{};
    /// If set, the side's thread is pinned to this core.
    std::optional<std::size_t> core{};
    // NOLINTEND(readability-redundant-member-init)
};

/// Its ratio is the time of the fastest side in `numerator` over that of the fastest in `denominator`.
/// If `numerator` is empty, it is the slowest side's time over the fastest's.
struct Comparison {
    std::vector<Side> numerator;
    std::vector<Side> denominator;
    /// How many units of work, such as entities, one step does. The report gives times per unit.
    double units;
    std::string unit;
    /// Whether the numerator's mean speed counts, in place of its fastest side.
    bool averages_numerator = false;
};

/// The checksum that every side must give. The first side sets it.
using ExpectedChecksum = std::optional<std::uint64_t>;

/// Throws an error that names `sides`, unless `results_agree`.
void require_agreement(bool results_agree, const std::string& sides);

/// Throws an error that names `sides` if `checksum` differs from an earlier side's.
void require_same(ExpectedChecksum& expected, std::uint64_t checksum, const std::string& sides);

/// Checks a side against the earlier ones. A checksum of 0 is refused, since it means that no work was done.
void check_side(const std::string& name, ExpectedChecksum& expected, std::uint64_t checksum);

/// A side whose work returns its own checksum.
[[nodiscard]] Side checked_side(const std::string& name, ExpectedChecksum& expected,
                                const std::function<std::uint64_t()>& work);

/// Work that changes some state, whose checksum is taken outside the timing.
template <class T>
concept Workload = requires(T workload) {
    workload.step();
    { workload.checksum() } -> std::same_as<std::uint64_t>;
};

/// A side that steps a `T` made from `arguments`. It is checked after a few steps, which also warm it up.
template <Workload T, class... Arguments>
[[nodiscard]] Side workload_side(const std::string& name, ExpectedChecksum& expected, const Arguments&... arguments) {
    const auto workload = std::make_shared<T>(arguments...);
    for (int step = 0; step < 3; ++step) {
        workload->step();
    }
    check_side(name, expected, workload->checksum());
    return {name, [workload] { workload->step(); }};
}

/// Compares one thread with two. A shared host's cores can differ in speed for seconds on end, so the one thread is
/// timed on each of two cores. Against the slower core alone, a second thread would seem to more than double the speed.
[[nodiscard]] Comparison
one_thread_over_two(const std::function<Side(const std::string& name, std::size_t threads)>& side_on_threads,
                    double units, const std::string& unit);

} // namespace shoal::bench
