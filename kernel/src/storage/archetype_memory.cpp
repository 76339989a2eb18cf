// How an archetype's blocks are laid out, grown and shrunk.

#include "rows.hpp"

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <algorithm>
#include <bit>

namespace shoal::detail {
namespace {

/// With its alignment it stays under 16 MiB, above which mimalloc keeps no freed memory and each page faults anew.
constexpr std::size_t largest_chunk = 4 * huge_page;

} // namespace

Archetype::Archetype(Archetype& shape, std::size_t rows)
    : index_(shape.index_), is_trivial_(shape.is_trivial_), has_stamps_(shape.has_stamps_), columns_(shape.columns_),
      first_columns_(shape.first_columns_), block_alignment_(shape.block_alignment_),
      stamp_columns_(shape.stamp_columns_) {
    take_first_memory(rows);
    shape.number_blocks(memory_.blocks.size());
}

void Archetype::prepare_twin(Archetype& twin) {
    twin.reserve(size_);
    number_blocks(twin.memory_.blocks.size());
}

void Archetype::number_blocks(std::size_t count) {
    if (directory_ != nullptr) {
        directory_->extend(places_, index_, count);
    }
}

void Archetype::renumber(std::uint32_t index) noexcept {
    index_ = index;
    directory_->renumber(places_, index, memory_.blocks.size());
}

void Archetype::note_new_memory() noexcept {
    if (directory_ != nullptr) {
        directory_->note_new_memory(index_);
    }
}

std::size_t Archetype::bytes_with_handles(std::size_t rows_per_block) const noexcept {
    return block_bytes_ + (rows_per_block * sizeof(Entity));
}

void Archetype::take_first_memory(std::size_t rows) {
    // A lone block starts small, since most archetypes hold a few rows. But each column takes a cache line anyway.
    std::size_t widest = sizeof(Stamp);
    for (const Column& column : columns_) {
        widest = std::max(widest, column.size);
    }
    const std::size_t rows_per_block = std::min(block_rows, std::bit_ceil(std::max(rows, cache_line / widest)));
    std::size_t end = 0;
    for (Column& column : columns_) {
        column.offset = round_up(end, column.alignment);
        end = column.offset + (rows_per_block * column.size);
    }
    block_bytes_ = round_up(end, block_alignment_);
    ++memory_version_;
    add_blocks(divide_up(rows, block_rows), rows_per_block);
}

void Archetype::add_blocks(std::size_t count, std::size_t rows_per_block) {
    const std::size_t unit = bytes_with_handles(rows_per_block);
    reserve_more(memory_.blocks, count);
    const std::size_t wanted = memory_.blocks.size() + count;
    while (memory_.blocks.size() < wanted) {
        std::size_t bytes = std::min((wanted - memory_.blocks.size()) * unit, std::max(unit, largest_chunk));
        // An archetype that is made at its full size may never need the rest of its last huge page.
        if (bytes >= huge_page / 2 && (size_ != 0 || bytes > largest_chunk - unit) && rows_per_block == block_rows) {
            bytes = round_up(bytes, huge_page);
        }
        const std::size_t blocks = bytes / unit;
        number_blocks(memory_.blocks.size() + blocks);
        reserve_more(memory_.blocks, blocks);
        memory_.summaries.resize(has_stamps() ? columns_.size() : 0);
        for (std::size_t column = 0; column < memory_.summaries.size(); ++column) {
            memory_.summaries[column].resize(columns_[column].stamps != Detect::nothing ? memory_.blocks.size() + blocks
                                                                                        : 0);
        }
        std::byte* columns = memory_.chunks.emplace_back(allocate_owned(bytes, block_alignment_)).get();
        auto* entities = reinterpret_cast<Entity*>(columns + (blocks * block_bytes_));
        for (std::size_t block = 0; block < blocks; ++block) {
            memory_.blocks.push_back({columns + (block * block_bytes_), entities + (block * rows_per_block)});
        }
        memory_.capacity += blocks * rows_per_block;
        note_new_memory();
    }
}

[[gnu::noinline]] void Archetype::grow(std::size_t more) {
    if (memory_.capacity == 0) {
        take_first_memory(more);
        return;
    }
    if (memory_.capacity < block_rows) {
        Archetype twin(*this, size_ + more);
        adopt_layout(twin);
        return;
    }
    const std::size_t missing = divide_up(size_ + more - memory_.capacity, block_rows);
    const std::size_t doubled = std::min(memory_.blocks.size(), largest_chunk / bytes_with_handles(block_rows));
    add_blocks(std::max(missing, doubled), block_rows);
}

void Archetype::adopt_layout(Archetype& twin, Stamp stamp) noexcept {
    for (std::size_t block = 0; block < block_count(); ++block) {
        move_block(*this, block, {twin, block * block_rows, stamp});
    }
    take_memory(twin);
    std::swap(first_columns_, twin.first_columns_);
    std::swap(stamp_columns_, twin.stamp_columns_);
    std::swap(has_stamps_, twin.has_stamps_);
    summarise();
}

void Archetype::take_memory(Archetype& other) noexcept {
    ++memory_version_;
    note_new_memory();
    std::swap(memory_, other.memory_);
    std::swap(columns_, other.columns_);
    std::swap(block_bytes_, other.block_bytes_);
}

void Archetype::shrink_to_fit() {
    const std::size_t spare_rows = memory_.capacity - size_;
    if (size_ == 0) {
        ++memory_version_;
        note_new_memory();
        memory_ = {};
    } else if (spare_rows > size_ / 4) {
        Archetype twin(*this, size_);
        adopt_layout(twin);
    }
}

} // namespace shoal::detail
