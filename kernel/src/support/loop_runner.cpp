// Out of line, so that no task is inlined into a serial twin that could round differently.

#include <shoal/kernel/loop_runner.hpp>

namespace shoal {

void LoopRunner::run(std::size_t count, detail::FunctionRef<void(std::size_t)> task) const {
    for (std::size_t i = 0; i < count; ++i) {
        task(i);
    }
}

void detail::run_in_pieces(const LoopRunner& runner, std::size_t count, std::size_t piece_size,
                           FunctionRef<void(std::size_t, std::size_t)> task) {
    runner.run(divide_up(count, piece_size),
               [&](std::size_t piece) { task(piece * piece_size, std::min(count, (piece + 1) * piece_size)); });
}

} // namespace shoal
