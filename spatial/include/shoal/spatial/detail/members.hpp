#pragma once

// What an index and a neighbour list share: which entities they hold, how those are read from a world, and how they
// are kept fresh as a system's parameter.

#include <shoal/kernel/detail/isa.hpp>
#include <shoal/kernel/detail/signature.hpp>
#include <shoal/kernel/filters.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/detail/grid.hpp>
#include <shoal/spatial/detail/member_rows.hpp>
#include <shoal/spatial/options.hpp>

namespace shoal::detail {

/// A component whose SHOAL_FIELDS are two or three floats, or two or three doubles.
template <class Position>
concept PositionComponent = Split<Position> && FieldsOf<Position>::one_type &&
                            Space<typename FieldsOf<Position>::FirstField, FieldsOf<Position>::count>;

template <PositionComponent Position>
using RealOf = typename FieldsOf<Position>::FirstField;

template <PositionComponent Position>
using PointOf = std::array<RealOf<Position>, FieldsOf<Position>::count>;

template <PositionComponent Position>
PointOf<Position> to_point(const Position& position) noexcept {
    PointOf<Position> point;
    visit_fields<Position>(position, [&](RealOf<Position> field, std::size_t axis) { point[axis] = field; });
    return point;
}

template <PositionComponent Position>
Position to_position(const PointOf<Position>& point) noexcept {
    auto position = blank<Position>();
    visit_fields<Position>(position, [&](RealOf<Position>& field, std::size_t axis) { field = point[axis]; });
    return position;
}

template <class T>
inline constexpr bool is_filter = false;
template <class... Components>
inline constexpr bool is_filter<With<Components...>> = true;
template <class... Components>
inline constexpr bool is_filter<Without<Components...>> = true;

template <>
inline constexpr bool is_filter<OnOrOff> = true;

template <class T>
inline constexpr bool is_carry = false;
template <class... Components>
inline constexpr bool is_carry<Carry<Components...>> = true;

template <class T>
concept Filter = is_filter<T>;

template <class T>
concept IndexTerm = is_filter<T> || is_carry<T>;

template <class Term>
inline constexpr bool selects_rows = false;
template <Filter Term>
inline constexpr bool selects_rows<Term> = Parameter<Term>::detail_selects_rows;

template <Filter Term>
TypeList<> carried_by(Term);
template <class... Components>
TypeList<Components...> carried_by(Carry<Components...>);

template <Filter Term>
void narrow_rows(SystemAccess access, Term /*filter*/) {
    Parameter<Term>::declare(access);
}
template <class... Components>
void narrow_rows(SystemAccess access, Carry<Components...> /*carry*/) {
    narrow_rows(access, With<Components...>{});
}

/// Changes whenever the rows or values that an index was built from may have. The zero value matches no world.
struct Freshness {
    std::uint64_t structure = 0;
    std::uint64_t writes = 0;

    friend bool operator==(const Freshness&, const Freshness&) = default;
};

/// The private side of an index or a neighbour list.
struct IndexAccess {
    template <class Isa, class Index>
    static void refresh(Index& index, const MemberRows& members, Freshness now) {
        if (index.freshness_ != now) {
            index.freshness_ = {}; // In case it throws.
            index.template refresh<Isa>(members);
            index.freshness_ = now;
        }
    }

    template <class Index>
    static bool was_built(const Index& index) noexcept {
        return index.freshness_ != Freshness{};
    }

    template <class Index>
    static const auto& grid(const Index& index) noexcept {
        return index.table_.grid();
    }
};

inline namespace SHOAL_DETAIL_ISA {

/// Brings the resource `Index` up to date before the system's first row. `Reads` are the components that it copies.
template <class Index, class Terms, class Reads>
class IndexParameter;

template <class Index, class... Terms, class... Reads>
class IndexParameter<Index, TypeList<Terms...>, TypeList<Reads...>> : public ParameterBase {
public:
    static constexpr bool writes = true;
    static constexpr unsigned detail_forms = row_form | chunk_form;

    static void declare(SystemAccess access) {
        access.write_outside_rows<Index>();
        (access.read_outside_rows<Reads>(), ...);
    }

    void attach(SystemContext context) {
        members_ = {};
        reads_ = {context.detail_state().storage->add_type(component_info<Reads>())...};
    }

    void begin(SystemContext context) {
        const Storage& storage = *context.detail_state().storage;
        auto& index = whole_resource<Index>(require_resource<Index>(context));
        Freshness now{.structure = storage.structure_version()};
        for (const TypeId component : reads_) {
            now.writes += storage.write_version(component);
        }
        members_.update(storage, filter_, context.runner());
        IndexAccess::refresh<Isa>(index, members_, now);
        index_ = &index;
    }

protected:
    static constexpr bool has_sparse_terms = (Sparse<Reads> || ...) || (selects_rows<Terms> || ...);

    static void narrow_to_members(SystemAccess access) {
        narrow_rows(access, With<Reads...>{});
        (narrow_rows(access, Terms{}), ...);
    }

    [[nodiscard]] const Index& index() const noexcept { return *index_; }
    [[nodiscard]] const MemberRows& members() const noexcept { return members_; }

private:
    static RowFilter member_filter() {
        Uses uses;
        narrow_to_members(SystemAccess(uses));
        return std::move(uses.filter);
    }

    RowFilter filter_ = member_filter();
    MemberRows members_;
    std::array<TypeId, sizeof...(Reads)> reads_{};
    const Index* index_ = nullptr;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
