#pragma once

#include <shoal/kernel/detail/support/function_ref.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace shoal {

/// How a system's blocks are dealt to threads: oneTBB's auto, simple, static and affinity partitioners.
enum class Partitioner : std::uint8_t { automatic, simple, fixed, affinity };

namespace detail {

class Arena;

/// A pointer to a `tbb::task_arena`, held so that Shoal's headers need none of oneTBB's.
class HostArena {
public:
    HostArena() = default;
    HostArena(std::nullptr_t /*none*/) noexcept {}

    template <class TaskArena>
        requires requires(TaskArena& arena) { arena.max_concurrency(); }
    HostArena(TaskArena* arena) noexcept
        : arena_(arena),
          execute_([](void* target, FunctionRef<void()> work) { static_cast<TaskArena*>(target)->execute(work); }) {}

    explicit operator bool() const noexcept { return arena_ != nullptr; }

private:
    friend Arena;

    void* arena_ = nullptr;
    void (*execute_)(void* arena, FunctionRef<void()> work) = nullptr;
};

} // namespace detail

/// These change how fast a step runs, and never its result.
struct Settings {
    /// 0 is one per core, within a container's CPU quota. oneTBB's process-wide limit caps it, which is the number of
    /// cores unless the host raises it.
    std::size_t threads = 0;
    /// A run of this many blocks, of 256 rows each, is not split further between threads.
    std::size_t grain = 1;
    Partitioner partitioner = Partitioner::automatic;
    /// Runs consecutive systems over a block while it is in cache.
    bool fusion = true;
    /// The address of the host's `tbb::task_arena`, to run there in place of `threads` threads of Shoal's own.
    detail::HostArena arena = nullptr;
};

} // namespace shoal
