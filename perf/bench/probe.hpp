#pragma once

// Measurements that need a process of their own, since an allocator keeps what earlier work has freed.

#include <cstddef>
#include <string>

namespace shoal::bench {

struct Cost {
    double seconds_per_step = 0;
    double bytes = 0;
    double seconds_beside = 0;
};

/// Starts this program again to call `probe`.
[[nodiscard]] Cost run_probe(const std::string& name, std::size_t entities, std::size_t beside = 0);
/// `name` is a scenario, "spawn" or "spawn-many". Unless `beside` is 0, a world of that size takes turns with the
/// scenario's, so that both see the same changes in the machine's speed. The bytes are those of both.
[[nodiscard]] Cost probe(const std::string& name, std::size_t entities, std::size_t beside);
[[nodiscard]] Cost probe_spawning(bool in_bulk);

[[nodiscard]] double resident_bytes();
/// What a shell command writes to standard output. Throws if it fails.
[[nodiscard]] std::string output_of(const std::string& command);
/// As one word for a shell.
[[nodiscard]] std::string shell_word(const std::string& text);

} // namespace shoal::bench
