#pragma once

// Kinds of flag. CLI11's own conversions read "010" as octal, wrap "-1" around and let "nan" through.

#include <CLI/CLI.hpp>

#include <optional>

namespace shoal::harness {

inline constexpr std::uint64_t most_threads = 256;

using CountStore = std::function<void(std::uint64_t)>;

/// `target` is an unsigned integer, or an optional one.
template <std::assignable_from<std::uint64_t> Target>
CountStore into(Target&& target) {
    return [&target](std::uint64_t count) { target = count; };
}

CLI::Option* add_count(CLI::App& app, const std::string& flag, const CountStore& store, std::uint64_t lowest,
                       std::uint64_t highest, const std::string& help);
CLI::Option* add_positive(CLI::App& app, const std::string& flag, std::optional<double>& target,
                          const std::string& help);
CLI::Option* add_path(CLI::App& app, const std::string& flag, std::optional<std::string>& target,
                      const std::string& help);

} // namespace shoal::harness
