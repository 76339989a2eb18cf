#include <shoal/scheduler/parallel_for.hpp>

namespace shoal {

void ParallelFor::run(std::size_t count, detail::FunctionRef<void(std::size_t, std::size_t)> piece) const {
    const auto loop = [&] { detail::run_in_pieces(*runner_, count, piece_size(count), piece); };
    if (block_->in_parallel_loop) {
        loop(); // Nested: the outer loop's other threads are reading the flag.
        return;
    }
    block_->in_parallel_loop = true;
    try {
        loop();
    } catch (...) {
        block_->in_parallel_loop = false;
        throw;
    }
    block_->in_parallel_loop = false;
}

} // namespace shoal
