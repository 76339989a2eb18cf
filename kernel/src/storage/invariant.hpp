#pragma once

#include <shoal/kernel/error.hpp>

#include <string>

namespace shoal::detail {

inline void check_invariant(bool holds, const char* statement) {
    if (!holds) {
        throw Error(std::string("the world is corrupt: it should hold that ") + statement);
    }
}

} // namespace shoal::detail
