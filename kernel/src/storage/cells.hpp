#pragma once

#include <shoal/kernel/detail/storage/archetype.hpp>
#include <shoal/kernel/error.hpp>

#include <cstring>

namespace shoal::detail {

/// Nearly every cell is a few words, for which a call of memcpy would cost more than the copy.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) noexcept {
    if (size == 4) {
        std::memcpy(to, from, 4);
    } else if (size >= 8 && size <= 16) {
        std::memcpy(to, from, 8);
        std::memcpy(to + size - 8, from + size - 8, 8);
    } else {
        std::memcpy(to, from, size);
    }
}

/// That of most cells.
inline constexpr std::size_t word_size = 4;
/// In a full block.
inline constexpr std::size_t word_column_bytes = word_size * block_rows;

/// A row whose block has been found, once for all its cells.
class RowPlace {
public:
    RowPlace(const Archetype& archetype, std::size_t row) noexcept
        : block_(archetype.block(row / block_rows)), row_(row % block_rows), word_(block_ + (word_size * row_)) {}

    /// The cell in a column of words.
    [[nodiscard]] std::byte* word(std::size_t offset) const noexcept { return word_ + offset; }

    /// Into the cell of the column at `offset`.
    void copy(std::size_t offset, const RowPlace& from, std::size_t from_offset, std::size_t size) const noexcept {
        if (size == word_size) [[likely]] {
            std::memcpy(word(offset), from.word(from_offset), word_size);
        } else {
            copy_bytes(block_ + offset + (row_ * size), from.block_ + from_offset + (from.row_ * size), size);
        }
    }

private:
    std::byte* block_;
    std::size_t row_;
    std::byte* word_;
};

/// Within a plain archetype. The fewer instructions it takes, the more of a run of such moves wait for memory at once.
inline void copy_row(const Archetype& archetype, std::size_t row, std::size_t target_row) noexcept {
    archetype.entity(target_row) = archetype.entity(row);
    archetype.touch(target_row / block_rows);
    const RowPlace from(archetype, row);
    const RowPlace to(archetype, target_row);
    const std::size_t words = archetype.leading_word_columns();
#pragma GCC unroll 4
    for (std::size_t offset = 0; offset != words * word_column_bytes; offset += word_column_bytes) {
        fetch_for_store(to.word(offset));
        std::memcpy(to.word(offset), from.word(offset), word_size);
    }
    for (const Column& column : archetype.columns().subspan(words)) {
        if (column.size == word_size) [[likely]] {
            fetch_for_store(to.word(column.offset));
        }
        to.copy(column.offset, from, column.offset, column.size);
    }
}

/// As `Archetype::move_row`, within one archetype.
inline void move_within(const Archetype& archetype, std::size_t row, std::size_t target_row) noexcept {
    archetype.is_plain() ? copy_row(archetype, row, target_row) : archetype.move_row(row, archetype, target_row);
}

/// Leaves `from` raw.
inline void relocate_cell(const Column& column, std::byte* to, std::byte* from) noexcept {
    if (column.managed == nullptr) {
        copy_bytes(to, from, column.size);
    } else {
        column.managed->move(to, from);
        column.managed->destroy(from);
    }
}

inline void copy_value(const TypeInfo& type, void* to, const void* from) {
    if (type.copy == nullptr && type.is_trivial) {
        std::memcpy(to, from, type.size);
        return;
    }
    if (type.copy == nullptr) {
        throw Error("can't copy a world that holds a " + name_of(type) +
                    ": give the type a copy constructor, or remove its values first");
    }
    type.copy(to, from);
}

} // namespace shoal::detail
