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

std::size_t Archetype::Layout::rows_per_block_for(std::size_t rows) const noexcept {
    return std::min(block_rows, std::bit_ceil(std::max(rows, fewest_rows)));
}

void Archetype::Layout::arrange(std::size_t rows) noexcept {
    rows_per_block = rows_per_block_for(rows);
    std::size_t end = 0;
    for (Column& column : columns) {
        column.offset = round_up(end, column.alignment);
        end = column.offset + (rows_per_block * column.size);
    }
    block_bytes = round_up(end, block_alignment);
}

Archetype::Archetype(Archetype& shape, std::size_t rows)
    : index_(shape.index_), is_trivial_(shape.is_trivial_), has_stamps_(shape.has_stamps_) {
    set_layout(shape.layout_);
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

std::size_t Archetype::bytes_with_handles() const noexcept {
    return layout_->block_bytes + (layout_->rows_per_block * sizeof(Entity));
}

void Archetype::take_first_memory(std::size_t rows) {
    if (layout_->rows_per_block_for(rows) != layout_->rows_per_block) {
        auto layout = std::make_shared<Layout>(*layout_);
        layout->arrange(rows);
        set_layout(std::move(layout));
    }
    ++memory_version_;
    add_blocks(divide_up(rows, block_rows));
}

void Archetype::add_blocks(std::size_t count) {
    const std::size_t rows_per_block = layout_->rows_per_block;
    const std::size_t unit = bytes_with_handles();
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
        Allocation& chunk = memory_.capacity == 0 ? memory_.first_chunk : memory_.later_chunks.emplace_back();
        chunk = allocate_owned(bytes, layout_->block_alignment);
        std::byte* const columns = chunk.get();
        auto* entities = reinterpret_cast<Entity*>(columns + (blocks * layout_->block_bytes));
        for (std::size_t block = 0; block < blocks; ++block) {
            memory_.blocks.push_back({columns + (block * layout_->block_bytes), entities + (block * rows_per_block)});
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
    const std::size_t doubled = std::min(memory_.blocks.size(), largest_chunk / bytes_with_handles());
    add_blocks(std::max(missing, doubled));
}

void Archetype::adopt_layout(Archetype& twin, Stamp stamp) noexcept {
    for (std::size_t block = 0; block < block_count(); ++block) {
        move_block(*this, block, {twin, block * block_rows, stamp});
    }
    take_memory(twin);
    std::swap(has_stamps_, twin.has_stamps_);
    summarise();
}

void Archetype::take_memory(Archetype& other) noexcept {
    ++memory_version_;
    note_new_memory();
    std::swap(memory_, other.memory_);
    std::shared_ptr<const Layout> old = std::move(layout_);
    set_layout(std::move(other.layout_));
    other.set_layout(std::move(old));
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
