#pragma once

// Measurements that need a process of their own, since an allocator keeps what earlier work has freed.

#include <cstddef>
#include <string>

namespace shoal::bench::features {

struct Cost {
    double seconds_per_step = 0;
    /// Resident memory.
    double bytes = 0;
    /// Seconds per step of the second world, if there is one.
    double seconds_beside = 0;
};

/// Calls `probe` in a new process of this program.
[[nodiscard]] Cost run_probe(const std::string& name, std::size_t entities, std::size_t beside = 0);
/// `name` is a scenario, "spawn" or "spawn-many". Unless `beside` is 0, a second world of that many entities is stepped
/// in turns with the first, so that both see the same changes in the machine's speed. The bytes are then those of both.
[[nodiscard]] Cost probe(const std::string& name, std::size_t entities, std::size_t beside);
[[nodiscard]] Cost probe_spawning(bool in_bulk);

[[nodiscard]] double resident_bytes();

} // namespace shoal::bench::features
