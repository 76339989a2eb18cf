#pragma once

// Keeps an index's copies of its `Carry` components up to date.

#include <shoal/spatial/detail/upkeep/member_rows.hpp>

namespace shoal::detail {

/// There is one column for each field, or for each whole value.
class CarriedColumns {
public:
    /// The copies, in the order of the slots. The index keeps them where its lookups can read them.
    using Cells = std::span<Buffer<std::byte>>;

    explicit CarriedColumns(std::span<const TypeInfo* const> types);

    [[nodiscard]] std::size_t size() const noexcept { return columns_.size(); }

    /// Slot i gets the values of member `members_by_slot[i]`.
    void rebuild(Cells cells, const MemberRows& members, std::span<const std::uint32_t> members_by_slot);
    /// Sizes the columns before calls of `copy`. Existing slots keep their values.
    void prepare(Cells cells, const Storage& storage, std::size_t slots);
    void copy(Cells cells, Entity entity, std::uint32_t slot) noexcept;

private:
    struct CarriedColumn {
        Buffer<std::byte> by_member;
        const TypeInfo* type = nullptr;
        ComponentView component;
        std::size_t field = 0;
        std::size_t size = 0;
    };

    std::vector<CarriedColumn> columns_;
};

} // namespace shoal::detail
