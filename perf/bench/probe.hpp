#pragma once

// Measurements that need a process of their own, since an allocator keeps what earlier work has freed.

#include <cstddef>
#include <string>

namespace shoal::bench {

struct Cost {
    double seconds_per_step = 0;
    double bytes = 0;
};

/// Starts this program again to call `probe`. `name` is a scenario, "spawn" or "spawn-many".
[[nodiscard]] Cost run_probe(const std::string& name, std::size_t entities);
[[nodiscard]] Cost probe(const std::string& name, std::size_t entities);
[[nodiscard]] Cost probe_spawning(bool in_bulk);

[[nodiscard]] double resident_bytes();
/// What a shell command writes to standard output. Throws if it fails.
[[nodiscard]] std::string output_of(const std::string& command);
/// As one word for a shell.
[[nodiscard]] std::string shell_word(const std::string& text);

} // namespace shoal::bench
