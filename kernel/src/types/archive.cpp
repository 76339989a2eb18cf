#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal {

std::uint32_t Archive::version(std::uint32_t current) {
    if (std::exchange(has_begun_, true)) {
        throw Error("a serialiser calls `version` twice, or after a part: call it once, first");
    }
    return add_version(current);
}

} // namespace shoal
