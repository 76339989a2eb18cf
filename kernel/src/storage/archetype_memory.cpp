// How an archetype's blocks are laid out, grown and shrunk.

#include "cells.hpp"

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <algorithm>
#include <bit>

namespace shoal::detail {
namespace {

/// With its alignment it stays under 16 MiB, above which mimalloc keeps no freed memory and each page faults anew.
constexpr std::size_t largest_chunk = 4 * huge_page;

} // namespace

Archetype::Archetype(Archetype& shape, std::size_t rows)
    : first_columns_(shape.first_columns_), columns_(shape.columns_), block_alignment_(shape.block_alignment_),
      index_(shape.index_), is_trivial_(shape.is_trivial_), has_stamps_(shape.has_stamps_),
      stamp_columns_(shape.stamp_columns_) {
    // A lone block starts small: most archetypes, and every resource's, hold a few rows.
    const std::size_t rows_per_block = rows < block_rows ? std::bit_ceil(rows) : block_rows;
    lay_out(rows_per_block);
    add_blocks(divide_up(rows, block_rows), rows_per_block);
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
        directory_->note_new_memory();
    }
}

std::size_t Archetype::bytes_with_handles(std::size_t rows_per_block) const noexcept {
    return block_bytes_ + (rows_per_block * sizeof(Entity));
}

void Archetype::lay_out(std::size_t rows_per_block) noexcept {
    std::size_t end = 0;
    for (Column& column : columns_) {
        column.offset = round_up(end, column.alignment);
        end = column.offset + (rows_per_block * column.size);
    }
    block_bytes_ = round_up(end, block_alignment_);
    leading_word_columns_ = 0;
    for (const Column& column : columns_) {
        if (rows_per_block != block_rows || column.size != word_size ||
            column.offset != leading_word_columns_ * word_column_bytes) {
            break;
        }
        ++leading_word_columns_;
    }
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
        reserve_more(memory_.handles, blocks);
        memory_.versions.resize(memory_.blocks.size() + blocks);
        memory_.summaries.resize(has_stamps() ? columns_.size() : 0);
        for (std::size_t column = 0; column < memory_.summaries.size(); ++column) {
            memory_.summaries[column].resize(columns_[column].stamps != Detect::nothing ? memory_.blocks.size() + blocks
                                                                                        : 0);
        }
        std::byte* columns = memory_.chunks.emplace_back(allocate_owned(bytes, block_alignment_)).get();
        auto* entities = reinterpret_cast<Entity*>(columns + (blocks * block_bytes_));
        for (std::size_t block = 0; block < blocks; ++block) {
            memory_.blocks.push_back(columns + (block * block_bytes_));
            memory_.handles.push_back(entities + (block * rows_per_block));
        }
        memory_.capacity += blocks * rows_per_block;
        note_new_memory();
    }
}

[[gnu::noinline]] void Archetype::grow(std::size_t more) {
    if (memory_.capacity < block_rows) {
        move_to_new_memory(size_ + more);
        return;
    }
    const std::size_t missing = divide_up(size_ + more - memory_.capacity, block_rows);
    const std::size_t doubled = std::min(memory_.blocks.size(), largest_chunk / bytes_with_handles(block_rows));
    add_blocks(std::max(missing, doubled), block_rows);
}

void Archetype::move_to_new_memory(std::size_t rows) {
    Archetype moved(*this, rows);
    for (std::size_t row = 0; row < size_; ++row) {
        move_row(row, moved, row);
    }
    take_memory(moved);
}

void Archetype::take_memory(Archetype& other) noexcept {
    ++memory_version_;
    note_new_memory();
    std::swap(memory_, other.memory_);
    std::swap(columns_, other.columns_);
    std::swap(block_bytes_, other.block_bytes_);
    std::swap(leading_word_columns_, other.leading_word_columns_);
}

void Archetype::shrink_to_fit() {
    const std::size_t spare_rows = memory_.capacity - size_;
    if (size_ == 0) {
        ++memory_version_;
        note_new_memory();
        memory_ = {};
    } else if (spare_rows > size_ / 4) {
        move_to_new_memory(size_);
    }
}

} // namespace shoal::detail
