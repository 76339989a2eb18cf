#pragma once

// An archetype holds the rows of all entities with one set of components. Rows are grouped in blocks. A block is one
// stretch of memory with its columns side by side, so a frame reads memory front to back however many columns it
// touches. Blocks are carved from chunks, which double in size up to a few huge pages. The entity handles lie together
// at a chunk's end: between the blocks, the hardware would fetch them for nothing, at about 15% of a frame.
//
// A type with change detection on has stamp columns behind its values, which say when each row was added or changed.
// Each such column also has one summary stamp per block, at least as new as any in that block, so that a reader of
// changes can skip a block without reading it. The `BlockDirectory` has one more for all of a type's blocks.
//
// In a world with a spatial index, each block also has a version, which tells the index where to look for changes.
// Stamps would not do: a write can bypass them, and they would cost every row a column. In a world that is copied again
// and again, every write moves the version, and only the blocks that differ are copied.

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/detail/storage/block_directory.hpp>
#include <shoal/kernel/detail/storage/column_map.hpp>
#include <shoal/kernel/detail/storage/content_tag.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/support/small_vector.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace shoal::detail {

class TypeRegistry;

/// One field of a split component, one whole component, or one kind of its stamps.
struct Column {
    /// From the start of a block.
    std::size_t offset = 0;
    std::size_t size = 0;
    /// The same as `size` if cells can be moved as bytes, and otherwise 0.
    std::size_t trivial_size = size;
    std::size_t alignment = cache_line;
    /// Set if cells need their type's move constructor and destructor.
    const TypeInfo* managed = nullptr;
    TypeId component = not_found;
    /// Which of its component's columns this is.
    std::uint32_t field = 0;
    /// `added` or `changed` for a stamp column.
    Detect stamps = Detect::nothing;
};

inline constexpr std::array stamp_kinds{Detect::added, Detect::changed};

/// Makes `held` at least as new as `stamp`, and returns whether it was older.
inline bool raise_stamp(std::atomic_ref<Stamp> held, Stamp stamp) noexcept {
    Stamp seen = held.load(std::memory_order_relaxed);
    while (seen < stamp && !held.compare_exchange_weak(seen, stamp, std::memory_order_relaxed)) {
    }
    return seen < stamp;
}

class Archetype {
public:
    /// `components` is sorted. `directory` is null for rows that no handle leads to, such as a sparse set's.
    Archetype(std::uint32_t index, const std::vector<TypeId>& components, const TypeRegistry& types,
              BlockDirectory* directory = nullptr);
    /// Empty, with the columns of one in another world.
    Archetype(const Archetype& shape, BlockDirectory* directory);
    Archetype(const Archetype&) = delete;
    Archetype& operator=(const Archetype&) = delete;
    ~Archetype();

    [[nodiscard]] std::uint32_t index() const noexcept { return index_; }
    /// Takes a new index and new block numbers, after the directory has been cleared.
    void renumber(std::uint32_t index) noexcept;
    [[nodiscard]] std::span<const TypeId> components() const noexcept {
        return {components_.begin(), components_.size()};
    }
    [[nodiscard]] std::span<const Column> columns() const noexcept { return columns_; }
    /// If so, one is a copy of the other, or both are of a third, and their types have the same ids and stamps.
    [[nodiscard]] bool shares_layout_with(const Archetype& other) const noexcept { return layout_ == other.layout_; }
    /// No user code runs when its rows move or die.
    [[nodiscard]] bool is_trivial() const noexcept { return is_trivial_; }
    /// One of its types has had a listener or a log of removals, so a death here may have to be reported.
    [[nodiscard]] bool is_tracked() const noexcept { return is_tracked_; }
    void set_tracked() noexcept { is_tracked_ = true; }

    /// The index of a component's first column, or `not_found`. A tag has no column, so only its presence shows.
    [[nodiscard]] std::uint32_t first_column(TypeId component) const noexcept {
        if (component < first_columns_.size()) [[likely]] {
            return first_columns_[component];
        }
        return has_later_types_ ? layout_->first_columns[component] : not_found;
    }
    [[nodiscard]] bool has(TypeId component) const noexcept { return first_column(component) != not_found; }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::size_t capacity() const noexcept { return memory_.capacity; }
    [[nodiscard]] std::size_t block_count() const noexcept { return divide_up(size_, block_rows); }
    [[nodiscard]] std::size_t rows_in(std::size_t block) const noexcept {
        return std::min(block_rows, size_ - (block * block_rows));
    }
    [[nodiscard]] std::byte* block(std::size_t block) const noexcept { return memory_.blocks[block].cells; }
    [[nodiscard]] std::span<const Entity> entities_in(std::size_t block) const noexcept {
        return {memory_.blocks[block].entities, rows_in(block)};
    }

    [[nodiscard]] std::byte* cell(const Column& column, std::size_t row) const noexcept {
        return block(row / block_rows) + column.offset + ((row % block_rows) * column.size);
    }
    template <class Cell>
    [[nodiscard]] Cell* cell_as(std::size_t column, std::size_t row) const noexcept {
        return reinterpret_cast<Cell*>(block(row / block_rows) + columns_[column].offset) + (row % block_rows);
    }
    [[nodiscard]] Entity& entity(std::size_t row) const noexcept {
        return memory_.blocks[row / block_rows].entities[row % block_rows];
    }
    [[nodiscard]] Place place_of(std::size_t row) const noexcept { return places_[row]; }

    [[nodiscard]] bool has_stamps() const noexcept { return has_stamps_; }
    /// The index of a component's `added` or `changed` column, or `not_found`.
    [[nodiscard]] std::uint32_t stamp_column(TypeId component, Detect kind) const noexcept {
        return has_stamps_ ? layout_->stamp_columns[kind == Detect::added ? 0 : 1][component] : not_found;
    }
    [[nodiscard]] Stamp* stamps_in(std::uint32_t column, std::size_t block) const noexcept {
        return cell_as<Stamp>(column, block * block_rows);
    }
    /// The summary stamp of each block, for one stamp column.
    [[nodiscard]] Stamp* summaries(std::uint32_t column) const noexcept { return memory_.summaries[column].data(); }
    /// Stamps the component as changed, and if `is_new` as added. Threads may mark different rows at once.
    void mark(TypeId component, std::size_t row, Stamp stamp, bool is_new = false) const noexcept {
        if (has_stamps()) {
            mark_stamped(component, row, stamp, is_new);
        }
    }
    /// Stamps every component of some rows as added and changed.
    void mark_born(std::size_t first_row, std::size_t count, Stamp stamp) const noexcept {
        if (has_stamps()) {
            mark_stamped_born(first_row, count, stamp);
        }
    }
    /// Makes a block's summary at least as new as `stamp`. Threads may call it at once.
    void raise_summary(std::uint32_t column, std::size_t block, Stamp stamp) const noexcept;
    /// Recomputes all summaries from the stamps.
    void summarise() const noexcept;

    void keep_versions() noexcept { keeps_versions_ = true; }
    [[nodiscard]] bool keeps_versions() const noexcept { return keeps_versions_; }
    /// Says that rows have arrived in a block, or that their watched values or links may have changed.
    void touch(std::size_t block) const noexcept {
        if (keeps_versions_) [[unlikely]] {
            // Systems that write different components may meet here.
            std::atomic_ref(memory_.blocks[block].version).fetch_add(1, std::memory_order_relaxed);
            note_touch();
        }
    }
    /// The same outside a step, where no index looks meanwhile: a lost increment is harmless, and no lock is needed.
    void touch_between_steps(std::size_t block) const noexcept {
        if (keeps_versions_) {
            std::atomic_ref(memory_.blocks[block].version).store(version_of(block) + 1, std::memory_order_relaxed);
            note_touch();
        }
    }
    void touch_rows(std::size_t first_row, std::size_t count) const noexcept {
        for (std::size_t block = first_row / block_rows; keeps_versions_ && block * block_rows < first_row + count;
             ++block) {
            touch(block);
        }
    }
    [[nodiscard]] std::uint64_t version_of(std::size_t block) const noexcept {
        return std::atomic_ref(memory_.blocks[block].version).load(std::memory_order_relaxed);
    }
    /// Two calls give the same number only if no block was touched in between, so a reader can skip the archetype.
    [[nodiscard]] std::uint64_t take_touch_round() const noexcept;
    /// Changes when the rows move to other memory. The columns' offsets and the blocks' versions then start again.
    [[nodiscard]] std::uint64_t memory_version() const noexcept { return memory_version_; }

    /// Makes room for `more` rows past the end. Row numbers stay; addresses may not.
    void reserve(std::size_t more) {
        if (more > memory_.capacity - size_) {
            grow(more);
        }
    }
    /// The caller has constructed the rows gained, or destroyed the rows lost.
    void set_size(std::size_t size) noexcept { size_ = size; }

    // Changing the layout takes two steps, so that many archetypes can take their memory before any row moves.
    /// Gives `twin`, which is empty and has the new columns, room for the rows of this archetype.
    void prepare_twin(Archetype& twin);
    /// Moves the rows into the twin's memory, and takes that over. New stamp columns are filled with `stamp`.
    void adopt_layout(Archetype& twin, Stamp stamp = {}) noexcept;

    /// Row i becomes what row `order[i]` was.
    void permute(std::span<const std::uint32_t> order, const LoopRunner& runner);
    /// Fills this empty archetype with copies of the rows of the same archetype in another world.
    void copy_rows(const Archetype& source);

    /// Prefetches what a copy reads. The archetype itself should be in the cache.
    void prefetch_for_copy() const noexcept;

    // These bring it up to date with the same archetype in another world.
    void name_blocks() const;
    [[nodiscard]] bool holds_block_of(const Archetype& source, std::size_t block) const noexcept;
    /// Makes room for the source's rows, and returns the places that they will have in a copy of its directory.
    [[nodiscard]] RowPlaces prepare_to_copy(const Archetype& source, BlockDirectory& directory);
    /// Takes the source's size and these of its blocks. `managed` are copies of their managed cells, column by column.
    void copy_blocks(const Archetype& source, std::span<const std::uint32_t> blocks, void* const* managed) noexcept;
    /// Its blocks hold what those of `source` do, which have names. With null, they lose their own.
    void adopt_names(const Archetype* source) noexcept;
    void join_world(const Archetype& source, BlockDirectory& directory, RowPlaces places) noexcept;

    /// Gives this empty archetype rows, in whose managed cells `construct(column, row)` builds the values.
    void construct_rows(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> construct);
    void shrink_to_fit();

private:
    /// It never changes, so copies of a world share it.
    struct Layout {
        std::vector<Column> columns;
        ColumnMap first_columns;
        std::array<ColumnMap, stamp_kinds.size()> stamp_columns;
        std::size_t block_alignment = cache_line;
        std::size_t fewest_rows = 0;
        std::size_t rows_per_block = 0;
        std::size_t block_bytes = 0;

        /// Places the columns in a block that has room for `rows`, or is whole.
        void arrange(std::size_t rows) noexcept;
        [[nodiscard]] std::size_t rows_per_block_for(std::size_t rows) const noexcept;
    };
    struct Block {
        std::byte* cells;
        Entity* entities;
        mutable std::uint64_t version = 0;
    };
    struct Memory {
        SmallVector<Block, 1> blocks;
        std::size_t capacity = 0;
        Allocation first_chunk;
        std::vector<Allocation> later_chunks;
        /// By column; empty without stamps.
        mutable std::vector<std::vector<Stamp>> summaries;
        /// By block; empty until the world is copied with its writes watched.
        mutable std::vector<ContentTag> tags;
    };

    /// Only the first touch since `take_touch_round` writes, so threads don't fight for the cache line.
    void note_touch() const noexcept {
        if (const std::atomic_ref round(touch_round_); round.load(std::memory_order_relaxed) % 2 == 0) {
            round.fetch_or(1, std::memory_order_relaxed);
        }
    }
    [[nodiscard]] std::uint64_t content_version(std::size_t block) const noexcept {
        return (version_of(block) * block_rows) + rows_in(block) - 1;
    }
    void copy_trivial_cells(const Archetype& source, std::size_t block) noexcept;
    void copy_summaries(const Archetype& source) noexcept;
    void add_columns(Layout& layout, TypeId component, const TypeRegistry& types);
    void set_layout(std::shared_ptr<const Layout> layout) noexcept;
    void mark_stamped(TypeId component, std::size_t row, Stamp stamp, bool is_new) const noexcept;
    void mark_stamped_born(std::size_t first_row, std::size_t count, Stamp stamp) const noexcept;
    void grow(std::size_t more);
    void take_first_memory(std::size_t rows);
    void add_blocks(std::size_t count);
    /// It comes before the blocks are added, so that every row within the capacity has a place.
    void number_blocks(std::size_t count);
    void note_new_memory() noexcept;
    /// An empty twin with the same columns and room for `rows`.
    Archetype(Archetype& shape, std::size_t rows);
    [[nodiscard]] std::size_t bytes_with_handles() const noexcept;
    void take_memory(Archetype& other) noexcept;

    // What a loop or a move reads comes first, to share cache lines.
    std::size_t size_ = 0;
    std::uint64_t memory_version_ = 0;
    std::uint32_t index_;
    bool is_trivial_ = true;
    bool is_tracked_ = false;
    bool keeps_versions_ = false;
    bool has_stamps_ = false;
    bool has_later_types_ = false;
    // These two are parts of the layout.
    std::span<const Column> columns_;
    std::span<const std::uint32_t> first_columns_;
    Memory memory_;
    RowPlaces places_;
    std::shared_ptr<const Layout> layout_;
    SmallVector<TypeId, 8> components_;
    BlockDirectory* directory_ = nullptr;
    /// Odd once a block has been touched, until a reader moves it on.
    mutable std::uint64_t touch_round_ = 0;
};

} // namespace shoal::detail
