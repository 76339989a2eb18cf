#pragma once

#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/neighbor_list.hpp>

namespace shoal::detail {

/// The private side of a neighbour list.
struct ListAccess {
    template <class Isa, class List>
    static void refresh(List& list, const MemberRows& members, Freshness now) {
        if (list.freshness_ != now) {
            list.freshness_ = {}; // In case it throws.
            list.template refresh<Isa>(members);
            list.freshness_ = now;
        }
    }

    template <class List>
    static const auto& table_of(const List& list) noexcept {
        return list.table_;
    }
};

inline namespace SHOAL_DETAIL_ISA {

/// Brings a neighbour list up to date before the system's first row.
template <PositionComponent Position, Filter... Filters>
class ListParameter : public ParameterBase {
    using List = NeighborList<Position, Filters...>;

public:
    static constexpr bool writes = true;

    static void declare(SystemAccess access) {
        access.write_outside_rows<List>();
        access.read_outside_rows<Position>();
    }

    void attach(SystemContext context) {
        members_ = {};
        position_ = context.detail_state().storage->add_type(component_info<Position>());
    }

    void begin(SystemContext context) {
        const Storage& storage = *context.detail_state().storage;
        auto& list = whole_resource<List>(require_resource<List>(context));
        members_.update(storage, filter_, context.runner());
        ListAccess::refresh<Isa>(list, members_, {storage.structure_version(), storage.write_version(position_)});
        list_ = &list;
    }

protected:
    [[nodiscard]] const List& list() const noexcept { return *list_; }
    [[nodiscard]] const MemberRows& members() const noexcept { return members_; }

private:
    RowFilter filter_ = member_filter(TypeList<Position>{}, TypeList<Filters...>{});
    MemberRows members_;
    TypeId position_ = not_found;
    const List* list_ = nullptr;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
