#pragma once

#include <stdexcept>

namespace shoal {

/// Thrown on misuse, in release builds too. The message names the cause and the remedy.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

} // namespace shoal
