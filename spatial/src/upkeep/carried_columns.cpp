#include "carried_columns.hpp"

#include <shoal/spatial/detail/index/point_table.hpp>

#include <cstring>

namespace shoal::detail {
namespace {

/// `Size` is a constant for the usual cells, so that each copy is one move.
template <std::convertible_to<std::size_t> Size>
void gather_cells(std::byte* to, const std::byte* from, std::span<const std::uint32_t> order, Size size) noexcept {
    for (const std::size_t index : order) {
        std::memcpy(to, from + (index * size), size);
        to += std::size_t{size};
    }
}

} // namespace

CarriedColumns::CarriedColumns(std::span<const TypeInfo* const> types) {
    for (const TypeInfo* type : types) {
        for (std::size_t field = 0; field < type->column_count(); ++field) {
            CarriedColumn& column = columns_.emplace_back();
            column.type = type;
            column.field = field;
            column.size = type->fields.empty() ? type->size : type->fields[field].size;
        }
    }
}

void CarriedColumns::rebuild(Cells cells, const MemberRows& members, std::span<const std::uint32_t> members_by_slot) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        CarriedColumn& column = columns_[i];
        resize_for_overwrite(column.by_member, members.size() * column.size);
        resize_for_overwrite(cells[i], members_by_slot.size() * column.size);
    }
    members.for_each_block([this](const MemberBlock& block) {
        for (CarriedColumn& column : columns_) {
            block.copy_cells(ComponentView(block.storage, *column.type), column.field,
                             &column.by_member[block.first_member * column.size]);
        }
    });
    run_in_pieces(members.runner(), members_by_slot.size(), points_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            CarriedColumn& column = columns_[i];
            const auto gather = [&](auto size) {
                gather_cells(&cells[i][first * column.size], column.by_member.data(),
                             members_by_slot.subspan(first, last - first), size);
            };
            if (column.size == 4) {
                gather(std::integral_constant<std::size_t, 4>{});
            } else if (column.size == 8) {
                gather(std::integral_constant<std::size_t, 8>{});
            } else {
                gather(column.size);
            }
        }
    });
}

void CarriedColumns::prepare(Cells cells, const Storage& storage, std::size_t slots) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        CarriedColumn& column = columns_[i];
        column.component = ComponentView(storage, *column.type);
        cells[i].resize(slots * column.size);
    }
}

void CarriedColumns::copy(Cells cells, Entity entity, std::uint32_t slot) noexcept {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        CarriedColumn& column = columns_[i];
        std::memcpy(&cells[i][slot * column.size], field_cell(column.component.find(entity), column.field),
                    column.size);
    }
}

} // namespace shoal::detail
