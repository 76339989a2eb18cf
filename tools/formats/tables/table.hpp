#pragma once

// A world's entities as the rows of a table. Nothing is copied: writers take the cells from the world, a chunk at a
// time.

#include "formats/tables/columns.hpp"

#include <functional>
#include <optional>
#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>

namespace shoal::harness {

enum class RowOrder : std::uint8_t {
    storage,
    /// By the entities' slots, which is the order in which a new world spawned them.
    slots,
    /// By `Table::short_id`.
    short_ids,
};

/// Rows that lie side by side in one block.
struct RowRun {
    const detail::Archetype* archetype;
    std::uint32_t first;
    std::uint32_t count;

    [[nodiscard]] std::span<const Entity> entities() const noexcept { return {&archetype->entity(first), count}; }
};

/// A run for each block, in storage order, but for those of resources and ghosts.
[[nodiscard]] std::vector<RowRun> blocks_of(const detail::Storage& storage);

/// Lengthens the last run if the row comes right after it.
inline void add_row(std::vector<RowRun>& runs, const detail::Archetype& archetype, std::uint32_t row) {
    if (RowRun* const last = runs.empty() ? nullptr : &runs.back(); last != nullptr && last->archetype == &archetype &&
                                                                    last->first + last->count == row &&
                                                                    row % detail::block_rows != 0) {
        ++last->count;
    } else {
        runs.push_back({&archetype, row, 1});
    }
}

struct Chunk {
    std::span<const RowRun> runs;
    std::size_t size;
};

/// The cells of one column in some rows. `first` is null if they lack the component.
struct CellRun {
    const std::byte* first;
    std::size_t stride;
    std::size_t count;
};

/// The entities of tiles, which come into one world a page at a time, in the order of their ids.
struct Pages {
    const World* world;
    std::size_t count;
    std::function<void(std::size_t page)> turn_to;
    /// The world's grids have no cells. This brings some of the `nth`.
    std::function<detail::Bytes(std::size_t nth, const detail::CellBox& box)> cells_in;
    std::uint64_t rows;
    bool has_links;
    // NOLINTBEGIN(readability-redundant-member-init): the braces let them be left out with no warning.
    Types stored{};
    Types in_every_row{};
    // NOLINTEND(readability-redundant-member-init)
};

class Table {
public:
    /// Walks the chunks of all pages. A chunk holds until the page is turned.
    class ChunkIterator {
    public:
        explicit ChunkIterator(const Table& table) : table_(&table) { find_chunks(); }

        [[nodiscard]] ChunkIterator begin() const noexcept { return *this; }
        [[nodiscard]] static std::default_sentinel_t end() noexcept { return {}; }
        bool operator==(std::default_sentinel_t /*end*/) const noexcept { return left_.empty(); }
        const Chunk& operator*() const noexcept { return left_.front(); }
        void operator++() {
            left_ = left_.subspan(1);
            find_chunks();
        }

    private:
        void find_chunks() {
            while (left_.empty() && next_page_ < table_->page_count()) {
                left_ = table_->page(next_page_++);
            }
        }

        const Table* table_;
        std::span<const Chunk> left_;
        std::size_t next_page_ = 0;
    };

    /// It has columns for `types`, and for all that the world stores. The world must not change while it lives.
    Table(const World& world, RowOrder order, Types types = {}, const detail::StandIns* stand_ins = nullptr);
    Table(Pages pages, Types types);
    /// It has no chunks of its own, and reads those that its caller makes of a world's `size` rows.
    Table(const World& world, std::vector<ComponentColumns> components, Types stored, std::size_t size);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table() = default;

    [[nodiscard]] const World& world() const noexcept { return world_; }
    [[nodiscard]] const detail::StandIns* stand_ins() const noexcept { return stand_ins_; }
    [[nodiscard]] std::span<const ComponentColumns> components() const noexcept { return components_; }
    /// The components that some row has.
    [[nodiscard]] const Types& stored() const noexcept { return stored_; }
    [[nodiscard]] ChunkIterator chunks() const { return ChunkIterator(*this); }
    [[nodiscard]] const std::optional<Pages>& pages() const noexcept { return pages_; }
    [[nodiscard]] bool has_pages() const noexcept { return pages_.has_value(); }
    /// A plain world is one page.
    [[nodiscard]] std::size_t page_count() const noexcept { return pages_ ? pages_->count : 1; }
    [[nodiscard]] std::span<const Chunk> page(std::size_t number) const;
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// For a format with no empty cells: all fields, and who has each component unless its fields are in every row.
    [[nodiscard]] std::vector<ColumnRef> dense_columns() const;
    /// The members and relations that no column holds.
    [[nodiscard]] std::vector<std::string> left_out() const;

    /// Threads may call these at once.
    void each_run(const Chunk& chunk, ColumnRef column, detail::FunctionRef<void(CellRun)> visit) const;
    /// The address of each row's cell, or null.
    [[nodiscard]] std::vector<const std::byte*> cells(const Chunk& chunk, ColumnRef column) const;
    /// Each row's number, or NaN. In a column of presence, 1 or NaN.
    [[nodiscard]] std::vector<double> reals(const Chunk& chunk, ColumnRef column) const;

    /// No two entities of a world ever share one. It is -1 for an entity that has no row.
    [[nodiscard]] std::int64_t id(Entity entity) const noexcept;
    [[nodiscard]] std::int64_t id_of_row(Entity entity) const noexcept {
        return static_cast<std::int64_t>(
            detail::id_of_key(pages_ ? detail::key_of_entity(detail::storage_of(world_), entity) : entity));
    }
    /// The same below 2³¹, for readers with 32-bit integers. Those of a much-used slot come round again.
    [[nodiscard]] std::int32_t short_id(Entity entity) const noexcept;

private:
    [[nodiscard]] bool has_row(Entity entity) const noexcept;
    [[nodiscard]] bool is_in_every_row(const ComponentType& type) const;
    void add_row(Entity entity) const;
    void add_rows_by_id(RowOrder order);
    void make_chunks() const;

    const World& world_;
    const detail::StandIns* stand_ins_;
    detail::RowView rows_;
    detail::TypeId resource_marker_;
    std::vector<ComponentColumns> components_;
    Types stored_;
    std::optional<Pages> pages_;
    /// These three describe the open page.
    mutable std::optional<std::size_t> open_page_;
    mutable std::vector<RowRun> runs_;
    mutable std::vector<Chunk> chunks_;
    std::size_t size_ = 0;
};

} // namespace shoal::harness
