#pragma once

// How a system takes `Neighbors` or `NeighborForce` as a parameter.

#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/neighbor_list.hpp>

namespace shoal::detail {

/// Gives the library access to the private members of a `NeighborList`.
struct ListAccess {
    template <class Isa, class List>
    static void refresh(List& list, const MemberRows& members, WorldVersion now) {
        if (list.version_ != now) {
            list.version_ = {}; // In case it throws.
            list.template refresh<Isa>(members);
            list.version_ = now;
        }
    }

    template <class Isa, class List>
    static const FullLists& full_lists(List& list, const LoopRunner& runner) {
        return list.template full_lists<Isa>(runner);
    }

    template <class Isa, class Sum, class List, class Law>
    static void sum_forces(List& list, const Law& law, Buffer<typename Sum::Point>& totals, const LoopRunner& runner) {
        auto& [lists, partial_sums] = list.template halves<Isa>(runner);
        Sum{lists, list.table_, list.points_, list.options_.cutoff}.run(law, partial_sums, totals, runner);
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
        count_writes(*context.detail_state().storage, component_info<Position>());
    }

    void begin(SystemContext context) {
        const Storage& storage = *context.detail_state().storage;
        auto& list = whole_resource<List>(require_resource<List>(context));
        members_.update(storage, filter_, context.runner());
        const VersionView versions(storage);
        ListAccess::refresh<Isa>(list, members_, {versions.structure(), versions.writes(component_info<Position>())});
        list_ = &list;
    }

protected:
    [[nodiscard]] List& list() const noexcept { return *list_; }
    [[nodiscard]] const MemberRows& members() const noexcept { return members_; }

private:
    RowFilter filter_ = member_filter(TypeList<Position>{}, TypeList<Filters...>{});
    MemberRows members_;
    List* list_ = nullptr;
};

template <class Filter>
inline constexpr bool requires_off = false;
template <class... Components>
inline constexpr bool requires_off<With<Components...>> = (std::same_as<Components, SwitchedOff> || ...);

/// Also makes the system visit only the list's members, and numbers them.
template <PositionComponent Position, Filter... Filters>
struct MemberParameter : ListParameter<Position, Filters...> {
    static constexpr bool visits_rows = true;
    static constexpr bool detail_selects_rows = Sparse<Position> || (Parameter<Filters>::detail_selects_rows || ...);
    static constexpr unsigned detail_forms = row_form;

    static void declare(SystemAccess access) {
        ListParameter<Position, Filters...>::declare(access);
        access.detail_uses().note_on_filters = ". A neighbour list's own filters count too, and it excludes "
                                               "SwitchedOff unless it is declared with OnOrOff";
        Parameter<With<Position>>::declare(access);
        (Parameter<Filters>::declare(access), ...);
        // An entity that is off is no member, even if the system asks for it.
        if constexpr (!((std::same_as<Filters, OnOrOff> || requires_off<Filters>) || ...)) {
            Parameter<Without<SwitchedOff>>::declare(access);
        }
    }
    [[nodiscard]] MemberRows::Numbering open(BlockContext block) const noexcept {
        return this->members().numbering(*block.detail_state().matched, block.detail_state().block_in_archetype);
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
