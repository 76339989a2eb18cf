#pragma once

#include <cstddef>
#include <functional>

namespace test {

/// How often this thread has called operator new or posix_memalign, which Shoal uses under SHOAL_ALLOCATOR=system.
[[nodiscard]] std::size_t allocations() noexcept;
/// How much those calls have asked for.
[[nodiscard]] std::size_t allocated_bytes() noexcept;

/// Runs `work`, in which all but the first `granted` of this thread's allocations fail. Says whether that made it
/// throw.
[[nodiscard]] bool runs_out_of_memory(std::size_t granted, const std::function<void()>& work);

} // namespace test
