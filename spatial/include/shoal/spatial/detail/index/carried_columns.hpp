#pragma once

#include <shoal/spatial/detail/index/member_rows.hpp>

#include <cstring>

namespace shoal::detail {

/// Copies of the components that an index carries, by slot: a column for each field, or for each whole value.
class CarriedColumns {
public:
    explicit CarriedColumns(std::span<const TypeInfo* const> types);

    [[nodiscard]] bool empty() const noexcept { return columns_.empty(); }

    /// Slot i gets the values of member `members_by_slot[i]`.
    void rebuild(const MemberRows& members, std::span<const std::uint32_t> members_by_slot);
    /// Comes before `copy`. The slots that there are keep their values.
    void prepare(const Storage& storage, std::size_t slots);
    void copy(Entity entity, std::uint32_t slot) noexcept;

    /// T's columns start at `first_column`.
    template <Value T>
    [[nodiscard]] T get(std::size_t first_column, std::uint32_t slot) const noexcept {
        auto value = blank<T>();
        const auto load_cell = [&]<class Cell>(Cell& cell, std::size_t field) {
            std::memcpy(static_cast<void*>(&cell), &columns_[first_column + field].by_slot[slot * sizeof(Cell)],
                        sizeof(Cell));
        };
        if constexpr (Split<T>) {
            visit_fields<T>(value, load_cell);
        } else {
            load_cell(value, 0);
        }
        return value;
    }

private:
    struct CarriedColumn {
        Buffer<std::byte> by_slot;
        Buffer<std::byte> by_member;
        const TypeInfo* type = nullptr;
        ComponentView component;
        std::size_t field = 0;
        std::size_t size = 0;
    };

    std::vector<CarriedColumn> columns_;
};

} // namespace shoal::detail
