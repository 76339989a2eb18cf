#include "../../../scheduler/src/execution/cpu_quota.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <cmath>
#include <filesystem>
#include <map>
#include <random>

using namespace test;

namespace {

using MockFiles = std::map<std::string, std::string>;

std::size_t quota_given(const MockFiles& files) {
    const Scratch root;
    for (const auto& [path, text] : files) {
        std::filesystem::create_directories(std::filesystem::path(root / path).parent_path());
        write_file(root / path, text);
    }
    return shoal::detail::cpu_quota(root.folder());
}

/// -1 is no limit.
void add_quota(MockFiles& files, const std::string& group, bool is_version_2, int quota, int period) {
    if (is_version_2) {
        files[group + "/cpu.max"] = (quota < 0 ? "max" : std::to_string(quota)) + ' ' + std::to_string(period) + '\n';
    } else {
        files[group + "/cpu.cfs_quota_us"] = std::to_string(quota) + '\n';
        files[group + "/cpu.cfs_period_us"] = std::to_string(period) + '\n';
    }
}

} // namespace

TEST_CASE("the CPU quota is the tightest of the groups around the process, in either version") {
    const bool is_version_2 = GENERATE(false, true);
    std::mt19937 random(GENERATE(range(0U, 40U)));
    // A container sees the hierarchy from some way down.
    const std::string hidden = random() % 2 == 0 ? "" : "/pods/one";
    MockFiles files{
        {"proc/self/mountinfo", "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                "22 21 0:20 / /groups/set rw shared:4 - cgroup cgroup rw,cpuset\n"
                                "23 21 0:21 " +
                                    (hidden.empty() ? "/" : hidden) + " /groups/c\\040pu rw shared:5 master:1 - " +
                                    (is_version_2 ? "cgroup2 cgroup2 rw\n" : "cgroup cgroup rw,cpu,cpuacct\n")}};
    add_quota(files, "groups/set", false, 1, 1000);
    add_quota(files, "groups/c pu/sibling", is_version_2, 1, 1000);

    std::string path;
    double tightest = INFINITY;
    for (auto depth = random() % 4;; --depth) {
        const int period = random() % 2 == 0 ? 100'000 : 20'000;
        const int quota = random() % 3 == 0 ? -1 : 10'000 * static_cast<int>(1 + (random() % 80));
        add_quota(files, "groups/c pu" + path, is_version_2, quota, period);
        tightest = quota < 0 ? tightest : std::min(tightest, static_cast<double>(quota) / period);
        if (depth == 0) {
            break;
        }
        path += "/job:" + std::to_string(depth);
    }
    add_quota(files, "groups/c pu" + path + "/child", is_version_2, 1, 1000);
    files["proc/self/cgroup"] = "5:cpuset:/sibling\n" + std::string(is_version_2 ? "0::" : "3:cpu,cpuacct:") +
                                ((hidden + path).empty() ? "/" : hidden + path) + '\n';
    CAPTURE(files);
    CHECK(quota_given(files) == (std::isinf(tightest) ? SIZE_MAX : static_cast<std::size_t>(std::ceil(tightest))));
}

TEST_CASE("groups that are absent, unreadable or not the process's set no CPU quota") {
    CHECK(quota_given({}) == SIZE_MAX);
    MockFiles files{{"proc/self/mountinfo", "23 21 0:21 /own /groups rw - cgroup2 cgroup2 rw\n"},
                    {"proc/self/cgroup", "0::/own\n"},
                    {"groups/cpu.max", "150000 100000\n"}};
    CHECK(quota_given(files) == 2);
    const auto [path, text] = GENERATE(table<std::string, std::string>({{"proc/self/cgroup", "0::/owner\n"},
                                                                        {"proc/self/cgroup", "0::/../other\n"},
                                                                        {"proc/self/cgroup", ""},
                                                                        {"groups/cpu.max", "150000 0\n"},
                                                                        {"groups/cpu.max", ""}}));
    files[path] = text;
    CHECK(quota_given(files) == SIZE_MAX);
}
