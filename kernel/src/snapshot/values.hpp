#pragma once

// Many values of one type, column by column.

#include "manifest.hpp"
#include "value_decoder.hpp"
#include "value_encoder.hpp"

namespace shoal::detail {

/// Cells of one column that lie side by side.
struct CellRun {
    std::byte* first;
    std::size_t count;
};

/// Finds the run of cells that starts at the given value in the given column.
using CellFinder = FunctionRef<CellRun(std::size_t column, std::size_t value)>;

/// For a component in an archetype. Its columns, and then its stamps, are numbered from `first_column`.
inline auto cells_of(const Archetype& store, std::size_t first_column) {
    return [&store, first_column](std::size_t column, std::size_t row) {
        return CellRun{store.cell(store.columns()[first_column + column], row),
                       std::min(store.size() - row, block_rows - (row % block_rows))};
    };
}

/// For values that are stored whole, each at `address_of(value)`.
auto cells_of(const TypeInfo& type, std::invocable<std::size_t> auto address_of) {
    return [&type, address_of](std::size_t column, std::size_t value) {
        auto* const whole = static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(address_of(value))));
        return CellRun{whole + (type.fields.empty() ? 0 : type.fields[column].offset), 1};
    };
}

void for_each_run(CellFinder cells, std::size_t column, std::size_t count, const std::invocable<CellRun> auto& visit) {
    for (std::size_t value = 0; value < count;) {
        const CellRun run = cells(column, value);
        visit(run);
        value += run.count;
    }
}

/// `T()`, or zeros for a type that is just bytes and has no default constructor.
void construct_default(const TypeInfo& type, void* place);

/// Default values, side by side.
class ValueArray {
public:
    ValueArray(const TypeInfo& type, std::size_t count);
    ValueArray(const ValueArray&) = delete;
    ValueArray& operator=(const ValueArray&) = delete;
    ~ValueArray();

    [[nodiscard]] std::byte* operator[](std::size_t index) const noexcept {
        return memory_.get() + (index * type_.size);
    }

private:
    ValueArray(const TypeInfo& type, Allocation memory) noexcept : type_(type), memory_(std::move(memory)) {}

    const TypeInfo& type_;
    Allocation memory_;
    std::size_t size_ = 0;
};

void write_values(ByteWriter& out, ValueEncoder& encoder, const TypeInfo& type, std::size_t count, CellFinder cells);

/// Reads a saved type's values into the type of that name as it is now.
class ValueReader {
public:
    ValueReader(const ComponentLayout& saved, Encoding encoding, const TypeInfo& type,
                const SnapshotMigration& migration, ValueDecoder& decoder)
        : saved_(&saved), encoding_(encoding), type_(&type), migration_(&migration), decoder_(&decoder) {}

    [[nodiscard]] std::size_t least_bytes_each() const noexcept;
    /// Unless the type is trivially copyable, the cells must already hold default values.
    void read(ByteReader& in, std::size_t count, CellFinder cells) const;

private:
    void require_compatible() const;
    void fill_defaults(std::size_t count, CellFinder cells) const;
    void read_fields(ByteReader& in, std::size_t count, CellFinder cells) const;
    void read_described(std::size_t count, CellFinder cells) const;

    const ComponentLayout* saved_;
    Encoding encoding_;
    const TypeInfo* type_;
    const SnapshotMigration* migration_;
    ValueDecoder* decoder_;
};

} // namespace shoal::detail
