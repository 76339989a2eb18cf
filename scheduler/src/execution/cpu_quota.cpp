#include "cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

namespace shoal::detail {
namespace {

bool lists_cpu(const std::string& controllers) { return (',' + controllers + ',').find(",cpu,") != std::string::npos; }

/// The kernel writes a space in a mount's path as \040.
std::string without_escapes(const std::string& path) {
    std::string plain;
    for (std::size_t at = 0; at < path.size(); ++at) {
        if (path[at] == '\\' && at + 3 < path.size()) {
            plain += static_cast<char>(std::strtol(path.substr(at + 1, 3).c_str(), nullptr, 8));
            at += 3;
        } else {
            plain += path[at];
        }
    }
    return plain;
}

/// The process's group in the hierarchy of version 2, or in that of version 1 which has the controller `cpu`.
std::optional<std::string> own_group(const std::string& root, bool is_version_2) {
    std::ifstream groups(root + "/proc/self/cgroup");
    for (std::string id, controllers, path;
         std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
        if (is_version_2 ? controllers.empty() : lists_cpu(controllers)) {
            return path;
        }
    }
    return std::nullopt;
}

/// No limit is written "max" in version 2, and -1 in version 1.
std::size_t quota_in(const std::filesystem::path& group, bool is_version_2) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (is_version_2) {
        std::ifstream(group / "cpu.max") >> quota >> period;
    } else {
        std::ifstream(group / "cpu.cfs_quota_us") >> quota;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? static_cast<std::size_t>(((quota - 1) / period) + 1) : SIZE_MAX;
}

/// The tightest limit from the top of a mount down to the process's group, if the line is of such a mount.
std::size_t quota_under_mount(const std::string& root, const std::string& mountinfo_line) {
    std::istringstream words(mountinfo_line);
    std::string word;
    std::string top_group;
    std::string mount_point;
    words >> word >> word >> word >> top_group >> mount_point;
    while (words >> word && word != "-") {
    }
    std::string type;
    std::string options;
    words >> type >> word >> options;
    const bool is_version_2 = type == "cgroup2";
    if (!is_version_2 && (type != "cgroup" || !lists_cpu(options))) {
        return SIZE_MAX;
    }
    // A container often sees only the part of the hierarchy from its own group down.
    const std::filesystem::path way_down = std::filesystem::path(own_group(root, is_version_2).value_or(""))
                                               .lexically_relative(without_escapes(top_group));
    if (way_down.empty() || *way_down.begin() == "..") {
        return SIZE_MAX;
    }
    std::filesystem::path group = root + without_escapes(mount_point);
    std::size_t cores = quota_in(group, is_version_2);
    for (const std::filesystem::path& name : way_down) {
        cores = std::min(cores, quota_in(group /= name, is_version_2));
    }
    return cores;
}

} // namespace

std::size_t cpu_quota(const std::string& root) {
    std::size_t cores = SIZE_MAX;
    std::ifstream mounts(root + "/proc/self/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
        cores = std::min(cores, quota_under_mount(root, line));
    }
    return cores;
}

} // namespace shoal::detail
