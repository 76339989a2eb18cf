#include <shoal/spatial/detail/members.hpp>

namespace shoal::detail {

void Members::for_each_block(FunctionRef<void(const MemberBlock&)> task) const {
    constexpr std::size_t blocks_per_task = 8;
    run_in_pieces(runner, match.block_count(), blocks_per_task, [&](std::size_t first, std::size_t last) {
        match.visit(first, last, [&](const MatchedArchetype& matched, std::size_t block) {
            task({storage, *matched.archetype, block, matched.first_row + (block * block_rows)});
        });
    });
}

} // namespace shoal::detail
