// Copying an archetype's rows to another world: all of them, or the blocks that differ.

#include "rows.hpp"

#include <algorithm>

namespace shoal::detail {

void ContentTag::name(std::uint64_t version) noexcept {
    static std::atomic<std::uint64_t> names = 0;
    if (name_ == 0 || version_ != version) {
        name_ = ++names;
        version_ = version;
    }
}

Archetype::Archetype(const Archetype& shape, BlockDirectory* directory)
    : index_(shape.index_), is_trivial_(shape.is_trivial_), is_tracked_(shape.is_tracked_),
      keeps_versions_(shape.keeps_versions_), has_stamps_(shape.has_stamps_), components_(shape.components_),
      directory_(directory) {
    set_layout(shape.layout_);
}

void Archetype::prefetch_for_copy() const noexcept {
    constexpr std::size_t most_bytes = 16 * cache_line;
    fetch_lines(layout_.get(), sizeof(Layout));
    // A small archetype's handles lie behind its one block. The hardware follows a large one by itself.
    if (size_ != 0 && capacity() < block_rows) {
        const auto* const end = reinterpret_cast<const std::byte*>(&entity(size_ - 1) + 1);
        fetch_lines(block(0), std::min(most_bytes, static_cast<std::size_t>(end - block(0))));
    }
}

void Archetype::copy_trivial_cells(const Archetype& source, std::size_t block) noexcept {
    const std::size_t first = block * block_rows;
    std::ranges::copy(source.entities_in(block), &entity(first));
    // Blocks with as much room have the same layout.
    if (is_trivial_ && std::min(capacity(), block_rows) == std::min(source.capacity(), block_rows) &&
        (source.rows_in(block) == block_rows || capacity() < block_rows)) {
        std::memcpy(this->block(block), source.block(block), layout_->block_bytes);
        return;
    }
    for (std::size_t index = 0; index < columns_.size(); ++index) {
        std::memcpy(cell(columns_[index], first), source.cell(source.columns_[index], first),
                    source.rows_in(block) * columns_[index].trivial_size);
    }
}

void Archetype::copy_summaries(const Archetype& source) noexcept {
    for (std::size_t column = 0; column < memory_.summaries.size(); ++column) {
        std::vector<Stamp>& by_block = memory_.summaries[column];
        for (std::size_t block = 0; block < by_block.size(); ++block) {
            by_block[block] = block < source.block_count() ? source.memory_.summaries[column][block] : Stamp{};
        }
    }
}

void Archetype::copy_rows(const Archetype& source) {
    places_ = source.places_;
    // With blocks as large as the source's, it goes on sharing the layout.
    reserve(source.size_ == 0 ? 0 : std::max(source.size_, layout_->rows_per_block));
    for (std::size_t block = 0; block < source.block_count(); ++block) {
        copy_trivial_cells(source, block);
    }
    construct_rows(source.size_, [&](std::size_t index, std::size_t row) {
        copy_value(*columns_[index].managed, cell(columns_[index], row), source.cell(source.columns_[index], row));
    });
    copy_summaries(source);
}

void Archetype::name_blocks() const {
    if (memory_.tags.size() < block_count()) {
        memory_.tags.resize(block_count());
    }
    for (std::size_t block = 0; block < block_count(); ++block) {
        memory_.tags[block].name(content_version(block));
    }
}

bool Archetype::holds_block_of(const Archetype& source, std::size_t block) const noexcept {
    return block < std::min(block_count(), memory_.tags.size()) &&
           memory_.tags[block].matches(source.memory_.tags[block], content_version(block));
}

RowPlaces Archetype::prepare_to_copy(const Archetype& source, BlockDirectory& directory) {
    reserve(std::max(source.size_, size_) - size_);
    memory_.tags.resize(std::max(memory_.tags.size(), source.block_count()));
    RowPlaces places = source.places_;
    directory.extend(places, source.index_, memory_.blocks.size());
    return places;
}

void Archetype::copy_blocks(const Archetype& source, std::span<const std::uint32_t> blocks,
                            void* const* managed) noexcept {
    const auto destroy_rows_of = [this](std::size_t block) {
        for (std::size_t row = block * block_rows; !is_trivial_ && row < std::min(size_, (block + 1) * block_rows);
             ++row) {
            destroy_cells({*this, row});
        }
    };
    for (std::size_t block = source.block_count(); block < block_count(); ++block) {
        destroy_rows_of(block);
    }
    for (const std::uint32_t block : blocks) {
        destroy_rows_of(block);
        copy_trivial_cells(source, block);
        for (const Column& column : columns_) {
            for (std::size_t row = 0; column.managed != nullptr && row < source.rows_in(block); ++row) {
                column.managed->move(cell(column, (block * block_rows) + row), *managed++);
            }
        }
    }
    size_ = source.size_;
    copy_summaries(source);
}

void Archetype::adopt_names(const Archetype* source) noexcept {
    for (std::size_t block = 0; block < memory_.tags.size(); ++block) {
        if (source != nullptr && block < block_count()) {
            memory_.tags[block].copy(source->memory_.tags[block], content_version(block));
        } else {
            memory_.tags[block] = {};
        }
    }
}

void Archetype::join_world(const Archetype& source, BlockDirectory& directory, RowPlaces places) noexcept {
    directory_ = &directory;
    places_ = std::move(places);
    is_tracked_ = source.is_tracked_;
    keeps_versions_ = source.keeps_versions_;
}

} // namespace shoal::detail
