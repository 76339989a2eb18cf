#include <shoal/scheduler/parallel_for.hpp>

namespace shoal {

void ParallelFor::run(std::size_t count, detail::FunctionRef<void(std::size_t, std::size_t)> piece) const {
    const detail::InParallelLoop loop(block_);
    detail::run_in_pieces(*runner_, count, piece_size(count), piece);
}

} // namespace shoal
