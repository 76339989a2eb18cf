#pragma once

#include <cstddef>

namespace test {

/// How often this thread has called the plain operator new.
[[nodiscard]] std::size_t allocations() noexcept;

} // namespace test
