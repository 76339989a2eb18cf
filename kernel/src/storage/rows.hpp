#pragma once

// The row primitives: all that direct calls, batches, sorts and growth do to the cells of rows. A cell is raw if it
// holds no value. Cells that can be copied as bytes are trivial, and the others are managed. The two kinds move in
// separate calls, since threads may share the first job but users' constructors need not be thread-safe.

#include <shoal/kernel/detail/storage/access.hpp>

#include <concepts>
#include <cstring>

namespace shoal::detail {

/// Nearly every cell is a few words, for which a call of memcpy would cost more than the copy.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) noexcept {
    if (size == 4) [[likely]] {
        std::memcpy(to, from, 4);
    } else if (size >= 8 && size <= 16) {
        std::memcpy(to, from, 8);
        std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size != 0) {
        std::memcpy(to, from, size);
    }
}

/// One row of an archetype, whose block is looked up once for all its cells.
class Row {
public:
    Row(const Archetype& archetype, std::size_t row) noexcept
        : archetype_(&archetype), row_(row), words_(archetype.block(row / block_rows) + (row % block_rows * word)) {}

    [[nodiscard]] const Archetype& archetype() const noexcept { return *archetype_; }
    [[nodiscard]] std::size_t index() const noexcept { return row_; }
    [[nodiscard]] std::byte* cell(const Column& column) const noexcept {
        return words_ + static_cast<std::ptrdiff_t>(column.offset + (row_ % block_rows * (column.size - word)));
    }
    /// The first of a component's columns.
    [[nodiscard]] const Column* columns_of(TypeId component) const noexcept {
        return archetype_->columns().data() + archetype_->first_column(component);
    }

    /// Copies bytes into a trivial cell, and leaves a managed one alone.
    void write(const Column& column, const std::byte* value) const noexcept {
        if (column.trivial_size == word) [[likely]] {
            std::memcpy(words_ + column.offset, value, word);
        } else {
            copy_bytes(cell(column), value, column.trivial_size);
        }
    }
    /// The same from another row's cell.
    void write(const Column& column, const Row& source, const Column& source_column) const noexcept {
        if (column.trivial_size == word) [[likely]] {
            std::memcpy(words_ + column.offset, source.words_ + source_column.offset, word);
        } else {
            copy_bytes(cell(column), source.cell(source_column), column.trivial_size);
        }
    }

private:
    /// The size of most cells, which are then found with no multiplication.
    static constexpr std::size_t word = 4;

    const Archetype* archetype_;
    std::size_t row_;
    /// Where the row's cell would lie in a column of words at the start of the block.
    std::byte* words_;
};

/// Calls `visit(source column, target column)` for each column of the components that both archetypes have.
template <std::invocable<const Column&, const Column&> Visit>
[[gnu::always_inline]] inline void for_each_shared_column(const Archetype& source, const Archetype& target,
                                                          const Visit& visit) {
    // Both lists are sorted by component.
    const std::span<const Column> sources = source.columns();
    const std::span<const Column> targets = target.columns();
    for (auto from = sources.begin(), to = targets.begin(); from != sources.end() && to != targets.end();) {
        if (from->component == to->component) [[likely]] {
            visit(*from++, *to++);
        } else if (from->component < to->component) {
            ++from;
        } else {
            ++to;
        }
    }
}

/// For stamps that have been copied from one row to another.
void raise_summaries(const Archetype& source, const Row& to) noexcept;

/// Copies the trivial cells that both rows have, stamps included.
[[gnu::always_inline]] inline void move_trivial_cells(const Row from, const Row to) noexcept {
    if (&from.archetype() == &to.archetype()) {
        for (const Column& column : from.archetype().columns()) {
            fetch_for_store(to.cell(column));
            to.write(column, from, column);
        }
    } else {
        for_each_shared_column(from.archetype(), to.archetype(),
                               [&](const Column& source, const Column& target) { to.write(target, from, source); });
    }
    if (to.archetype().has_stamps()) [[unlikely]] {
        raise_summaries(from.archetype(), to);
    }
}

/// Moves the managed cells that both rows have, destroys the others, and leaves `from` raw.
void move_managed_cells(Row from, Row to) noexcept;
void destroy_cells(Row row) noexcept;

/// Moves `*value` into the cells of its type, from `column` on. With `replaces`, they hold a value, which is destroyed.
[[gnu::always_inline]] inline void store_value(const Row row, const Column* column, const TypeInfo& type, void* value,
                                               bool replaces) noexcept {
    const auto* bytes = static_cast<const std::byte*>(value);
    if (!type.fields.empty()) {
        for (const FieldInfo& field : type.fields) {
            row.write(*column++, bytes + field.offset);
        }
    } else if (!type.is_trivial) {
        if (replaces) {
            type.destroy(row.cell(*column));
        }
        type.move(row.cell(*column), value);
    } else if (!type.is_tag) {
        row.write(*column, bytes);
    }
}

inline void replace_value(ComponentRef ref, const TypeInfo& type, void* value) noexcept {
    store_value({*ref.archetype, ref.row}, ref.archetype->columns().data() + ref.column, type, value, true);
}

/// Builds a whole value at `value` from the row's: a copy if the type is trivial, and otherwise by moving.
void take_value(ComponentRef ref, const TypeInfo& type, void* value) noexcept;
/// Moves a value into raw memory.
void move_value(const TypeInfo& type, void* to, void* from) noexcept;
/// Throws if the type can't be copied.
void copy_value(const TypeInfo& type, void* to, const void* from);

/// Passes each `Entity` in a whole value through `map`.
void replace_entities(const TypeInfo& type, void* value, EntityMap map);

/// Where a bulk move puts its rows: in raw rows, from `first` on. The archetype has the same types as the source, and
/// its summaries are left to the caller.
struct RowTarget {
    const Archetype& archetype;
    std::size_t first;
    /// For the stamp columns that the source lacks.
    Stamp stamp{};
};

// These move many rows with their handles, column by column.
void move_rows(const Archetype& source, std::span<const std::uint32_t> rows, const RowTarget& target) noexcept;
void move_block(const Archetype& source, std::size_t block, const RowTarget& target) noexcept;

} // namespace shoal::detail
