#pragma once

// An archetype holds the rows of all entities with one set of components. Rows are grouped in blocks. A block is one
// stretch of memory with its columns side by side, so a frame reads memory front to back however many columns it
// touches. Blocks are carved from chunks, which double in size up to a few huge pages. The entity handles lie together
// at a chunk's end: between the blocks, the hardware would fetch them for nothing, at about 15% of a frame.
//
// A type with change detection on has stamp columns behind its values. Each keeps a summary per block, which is at
// least as new as any stamp there. Summaries lie together, so that skipping blocks reads nothing of them.
//
// In a world with a spatial index, each block also has a version, which tells the index where to look for changes.
// Ticks would not do: they can be bypassed, and would cost every row a column.

#include <shoal/kernel/detail/storage/block_directory.hpp>
#include <shoal/kernel/detail/storage/column_map.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/types/type_registry.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

namespace shoal::detail {

/// One field of a split component, one whole component, or one kind of its stamps.
struct Column {
    /// From the start of a block.
    std::size_t offset = 0;
    std::size_t size = 0;
    std::size_t alignment = cache_line;
    /// Set if cells need their type's move constructor and destructor.
    const TypeInfo* managed = nullptr;
    TypeId component = not_found;
    /// Which of its component's columns this is.
    std::uint32_t field = 0;
    /// `added` or `changed` for a stamp column.
    Detect stamps = Detect::nothing;
};

inline constexpr std::size_t no_offset = SIZE_MAX;
inline constexpr std::array stamp_kinds{Detect::added, Detect::changed};

class Archetype {
public:
    /// `components` is sorted. With no `directory` its rows have no places, as those of a sparse set need none.
    Archetype(std::uint32_t index, std::vector<TypeId> components, const TypeRegistry& types,
              BlockDirectory* directory = nullptr);
    Archetype(const Archetype&) = delete;
    Archetype& operator=(const Archetype&) = delete;
    ~Archetype();

    [[nodiscard]] std::uint32_t index() const noexcept { return index_; }
    /// Once the directory has been cleared.
    void renumber(std::uint32_t index) noexcept;
    [[nodiscard]] std::span<const TypeId> components() const noexcept {
        return {components_.data(), components_.size()};
    }
    [[nodiscard]] std::span<const Column> columns() const noexcept { return {columns_.data(), columns_.size()}; }
    /// How many columns at the start of a full block have cells of four bytes, and so lie at known offsets.
    [[nodiscard]] std::size_t leading_word_columns() const noexcept { return leading_word_columns_; }
    /// No user code runs when its rows move or die.
    [[nodiscard]] bool is_trivial() const noexcept { return is_trivial_; }
    /// Moving a row is nothing but copying its cells.
    [[nodiscard]] bool is_plain() const noexcept { return is_trivial_ && !has_stamps(); }

    /// The index of a component's first column, or `not_found`. Of no use for a tag beyond that test.
    [[nodiscard]] std::uint32_t first_column(TypeId component) const noexcept { return first_columns_[component]; }
    [[nodiscard]] bool has(TypeId component) const noexcept { return first_column(component) != not_found; }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::size_t capacity() const noexcept { return memory_.capacity; }
    /// Only a lone block may be shorter than `block_rows`.
    [[nodiscard]] bool has_full_blocks() const noexcept { return memory_.capacity >= block_rows; }
    [[nodiscard]] std::size_t block_count() const noexcept { return divide_up(size_, block_rows); }
    [[nodiscard]] std::size_t rows_in(std::size_t block) const noexcept {
        return std::min(block_rows, size_ - (block * block_rows));
    }
    [[nodiscard]] std::byte* const* blocks() const noexcept { return memory_.blocks.data(); }
    [[nodiscard]] std::byte* block(std::size_t block) const noexcept { return memory_.blocks[block]; }
    [[nodiscard]] std::span<const Entity> entities_in(std::size_t block) const noexcept {
        return {memory_.handles[block], rows_in(block)};
    }

    [[nodiscard]] std::byte* cell(const Column& column, std::size_t row) const noexcept {
        return block(row / block_rows) + column.offset + ((row % block_rows) * column.size);
    }
    template <class Cell>
    [[nodiscard]] Cell* cell_as(std::size_t column, std::size_t row) const noexcept {
        return reinterpret_cast<Cell*>(block(row / block_rows) + columns_[column].offset) + (row % block_rows);
    }
    [[nodiscard]] Entity& entity(std::size_t row) const noexcept {
        return memory_.handles[row / block_rows][row % block_rows];
    }
    [[nodiscard]] Place place_of(std::size_t row) const noexcept { return places_[row]; }

    [[nodiscard]] bool has_stamps() const noexcept { return has_stamps_; }
    /// The index of a component's `added` or `changed` column, or `not_found`.
    [[nodiscard]] std::uint32_t stamp_column(TypeId component, Detect kind) const noexcept {
        return has_stamps_ ? stamp_columns_[kind == Detect::added ? 0 : 1][component] : not_found;
    }
    [[nodiscard]] Stamp* stamps_in(std::uint32_t column, std::size_t block) const noexcept {
        return cell_as<Stamp>(column, block * block_rows);
    }
    /// A stamp column's, by block.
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
    /// Makes the summaries exact.
    void summarise() const noexcept;
    /// Gives an empty `twin` the memory that this is about to take over.
    void prepare_twin(Archetype& twin);
    /// Moves the rows into a prepared `twin` that has more stamp columns, which get `stamp`.
    void adopt_layout(Archetype& twin, Stamp stamp) noexcept;

    void keep_versions() noexcept { keeps_versions_ = true; }
    [[nodiscard]] bool keeps_versions() const noexcept { return keeps_versions_; }
    /// Says that rows have arrived in a block, or that their watched values or links may have changed.
    void touch(std::size_t block) const noexcept {
        if (keeps_versions_) [[unlikely]] {
            // Systems that write different components may meet here.
            std::atomic_ref(memory_.versions[block]).fetch_add(1, std::memory_order_relaxed);
            note_touch();
        }
    }
    /// The same outside a step, where no index looks meanwhile: a lost increment is harmless, and no lock is needed.
    void touch_between_steps(std::size_t block) const noexcept {
        if (keeps_versions_) {
            std::atomic_ref(memory_.versions[block]).store(version_of(block) + 1, std::memory_order_relaxed);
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
        return std::atomic_ref(memory_.versions[block]).load(std::memory_order_relaxed);
    }
    /// The next call gives another number if a block is touched meanwhile. It spares a reader the blocks' versions.
    [[nodiscard]] std::uint64_t take_touch_round() const noexcept;
    /// When this changes, the blocks' versions start again.
    [[nodiscard]] std::uint64_t memory_version() const noexcept { return memory_version_; }

    /// Makes room for `more` rows past the end. Row numbers stay; addresses may not.
    void reserve(std::size_t more) {
        if (more > memory_.capacity - size_) {
            grow(more);
        }
    }
    /// The caller has constructed the rows gained, or destroyed the rows lost.
    void set_size(std::size_t size) noexcept { size_ = size; }

    /// Moves `*value` into the row. With `replace`, the value that is there is destroyed first.
    void write(TypeId component, const TypeInfo& type, std::size_t row, void* value, bool replace) const noexcept;
    /// Builds a whole value at `value` from the row's: a copy if the type is trivial, and otherwise by moving.
    void take(TypeId component, const TypeInfo& type, std::size_t row, void* value) const noexcept;
    void destroy_row(std::size_t row) const noexcept;
    /// Moves the handle and the components that `target` has into its raw `target_row`, and destroys the rest.
    void move_row(std::size_t row, const Archetype& target, std::size_t target_row) const noexcept;

    /// Row i becomes what row `order[i]` was.
    void permute(std::span<const std::uint32_t> order, const LoopRunner& runner);
    /// Fills this empty archetype with copies of the rows of its twin in another world, at the same places.
    void copy_rows(const Archetype& source);
    /// Gives this empty archetype rows, in whose managed cells `construct(column, row)` builds the values.
    void construct_rows(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> construct);
    void shrink_to_fit();

private:
    struct Memory {
        std::vector<Allocation> chunks;
        // By block.
        std::vector<std::byte*> blocks;
        std::vector<Entity*> handles;
        mutable std::vector<std::uint64_t> versions;
        /// By column; empty without stamps.
        mutable std::vector<std::vector<Stamp>> summaries;
        std::size_t capacity = 0;
    };

    /// Only the first of a round writes, so threads don't fight for the cache line.
    void note_touch() const noexcept {
        if (const std::atomic_ref round(touch_round_); round.load(std::memory_order_relaxed) % 2 == 0) {
            round.fetch_or(1, std::memory_order_relaxed);
        }
    }
    void add_columns(TypeId component, const TypeRegistry& types);
    void mark_stamped(TypeId component, std::size_t row, Stamp stamp, bool is_new) const noexcept;
    void mark_stamped_born(std::size_t first_row, std::size_t count, Stamp stamp) const noexcept;
    void raise_summary(std::uint32_t column, std::size_t block, Stamp stamp) const noexcept;
    void grow(std::size_t more);
    void add_blocks(std::size_t count, std::size_t rows_per_block);
    /// Before they come, so that no row in the capacity ever lacks a place.
    void number_blocks(std::size_t count);
    void note_new_memory() noexcept;
    /// An empty twin with room for `rows`, whose memory `shape` is about to take over.
    Archetype(Archetype& shape, std::size_t rows);
    [[nodiscard]] std::size_t bytes_with_handles(std::size_t rows_per_block) const noexcept;
    void lay_out(std::size_t rows_per_block) noexcept;
    void move_to_new_memory(std::size_t rows);
    void take_memory(Archetype& other) noexcept;

    ColumnMap first_columns_;
    std::vector<Column> columns_;
    Memory memory_;
    RowPlaces places_;
    std::size_t size_ = 0;
    std::size_t block_bytes_ = 0;
    std::size_t leading_word_columns_ = 0;
    std::size_t block_alignment_ = cache_line;
    std::vector<TypeId> components_;
    BlockDirectory* directory_ = nullptr;
    std::uint64_t memory_version_ = 0;
    /// Odd once a block has been touched, until a reader moves it on.
    mutable std::uint64_t touch_round_ = 0;
    std::uint32_t index_;
    bool is_trivial_ = true;
    bool keeps_versions_ = false;
    bool has_stamps_ = false;
    std::array<ColumnMap, stamp_kinds.size()> stamp_columns_;
};

} // namespace shoal::detail
