#include "rows.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

void move_cell(const Column& column, std::byte* to, std::byte* from) noexcept {
    if (column.managed == nullptr) {
        copy_bytes(to, from, column.size);
        return;
    }
    column.managed->move(to, from);
    column.managed->destroy(from);
}

/// Calls `move_run(source column, cells, nth, count)` to fill the target's cells for the `nth` row and those after it.
/// A run ends with the target's block.
template <std::invocable<const Column&, std::byte*, std::size_t, std::size_t> MoveRun>
void fill_columns(const Archetype& source, std::size_t rows, const RowTarget& target,
                  const MoveRun& move_run) noexcept {
    const auto& [archetype, first, stamp] = target;
    for (const Column& to : archetype.columns()) {
        const std::uint32_t from = to.stamps == Detect::nothing ? source.first_column(to.component) + to.field
                                                                : source.stamp_column(to.component, to.stamps);
        for (std::size_t nth = 0, count = 0; nth < rows; nth += count) {
            count = std::min(rows - nth, block_rows - ((first + nth) % block_rows));
            if (from == not_found) {
                std::fill_n(reinterpret_cast<Stamp*>(archetype.cell(to, first + nth)), count, stamp);
            } else {
                move_run(source.columns()[from], archetype.cell(to, first + nth), nth, count);
            }
        }
    }
}

} // namespace

void raise_summaries(const Archetype& source, const Row& to) noexcept {
    const Archetype& target = to.archetype();
    for_each_shared_column(source, target, [&](const Column& /*from*/, const Column& column) {
        if (column.stamps != Detect::nothing) {
            target.raise_summary(static_cast<std::uint32_t>(&column - target.columns().data()), to.index() / block_rows,
                                 *reinterpret_cast<const Stamp*>(to.cell(column)));
        }
    });
}

void move_managed_cells(Row from, Row to) noexcept {
    for (const Column& column : from.archetype().columns()) {
        if (column.managed == nullptr) {
            continue;
        }
        if (const std::uint32_t kept = to.archetype().first_column(column.component); kept != not_found) {
            move_cell(column, to.cell(to.archetype().columns()[kept]), from.cell(column));
        } else {
            column.managed->destroy(from.cell(column));
        }
    }
}

void destroy_cells(Row row) noexcept {
    for (const Column& column : row.archetype().columns()) {
        if (column.managed != nullptr) {
            column.managed->destroy(row.cell(column));
        }
    }
}

void take_value(ComponentRef ref, const TypeInfo& type, void* value) noexcept {
    const Row row(*ref.archetype, ref.row);
    const Column* column = ref.archetype->columns().data() + ref.column;
    if (!type.fields.empty()) {
        std::memset(value, 0, type.size);
        for (const FieldInfo& field : type.fields) {
            copy_bytes(static_cast<std::byte*>(value) + field.offset, row.cell(*column++), field.size);
        }
    } else if (!type.is_tag) {
        move_value(type, value, row.cell(*column));
    }
}

void move_value(const TypeInfo& type, void* to, void* from) noexcept {
    if (!type.is_trivial) {
        type.move(to, from);
    } else if (!type.is_tag) {
        copy_bytes(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), type.size);
    }
}

void copy_value(const TypeInfo& type, void* to, const void* from) {
    if (type.copy != nullptr) {
        type.copy(to, from);
    } else if (type.is_trivial) {
        std::memcpy(to, from, type.size);
    } else {
        throw Error("can't copy a world that holds a " + name_of(type) +
                    ": give the type a copy constructor, or remove its values first");
    }
}

void replace_entities(const TypeInfo& type, void* value, EntityMap map) {
    if (type.replace_entities != nullptr) {
        type.replace_entities(value, map);
    }
    for (const FieldInfo& field : type.has_entity_fields ? type.fields : std::span<const FieldInfo>()) {
        if (field.type == FieldType::entity) {
            auto& entity = *reinterpret_cast<Entity*>(static_cast<std::byte*>(value) + field.offset);
            entity = map(entity);
        }
    }
}

void move_rows(const Archetype& source, std::span<const std::uint32_t> rows, const RowTarget& target) noexcept {
    for (std::size_t nth = 0; nth < rows.size(); ++nth) {
        target.archetype.entity(target.first + nth) = source.entity(rows[nth]);
    }
    // The column is a copy, so that the stores don't make the compiler read it again.
    const auto gather = [&](const Column column, std::byte* cells, std::size_t nth, std::size_t count) {
        for (const std::uint32_t row : rows.subspan(nth, count)) {
            move_cell(column, cells, source.cell(column, row));
            cells += column.size;
        }
    };
    fill_columns(source, rows.size(), target, gather);
}

void move_block(const Archetype& source, std::size_t block, const RowTarget& target) noexcept {
    const std::span<const Entity> entities = source.entities_in(block);
    for (std::size_t nth = 0; nth < entities.size(); ++nth) {
        target.archetype.entity(target.first + nth) = entities[nth];
    }
    const auto move_run = [&](const Column& column, std::byte* cells, std::size_t nth, std::size_t count) {
        std::byte* const from = source.cell(column, (block * block_rows) + nth);
        std::memcpy(cells, from, count * column.trivial_size);
        for (std::size_t at = 0; column.managed != nullptr && at < count * column.size; at += column.size) {
            move_cell(column, cells + at, from + at);
        }
    };
    fill_columns(source, entities.size(), target, move_run);
}

} // namespace shoal::detail
