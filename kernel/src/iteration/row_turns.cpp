#include "storage/storage.hpp"

#include <shoal/kernel/detail/iteration/row_turns.hpp>
#include <shoal/kernel/error.hpp>

#include <numeric>

namespace shoal::detail {

void RowTurns::start(const Storage& storage, const Match& match, const Buffer<Command>* queue) {
    if (match.block_count() > UINT32_MAX / block_rows) {
        throw Error("a system that takes InRandomOrder has over 16 million blocks of rows, which is its limit");
    }
    entities_ = &storage.entities;
    queue_ = queue;
    heard_ = 0;
    blocks_.clear();
    selections_.resize(match.block_count());
    order_.clear();
    order_.reserve(match.row_count());
    gone_.assign(queue != nullptr ? divide_up(storage.entities.slot_count(), 64) : 0, 0);
}

void RowTurns::add_block(const BlockState& block, const RowMask& rows) {
    selections_[block.ordinal] = rows;
    blocks_.emplace_back(block).selection = rows.none() ? nullptr : &selections_[block.ordinal];
    rows.for_each_run([&](std::size_t first, std::size_t count) {
        order_.resize(order_.size() + count);
        const std::span<std::uint32_t> added = order().last(count);
        std::iota(added.begin(), added.end(), static_cast<std::uint32_t>((block.ordinal * block_rows) + first));
    });
}

} // namespace shoal::detail
