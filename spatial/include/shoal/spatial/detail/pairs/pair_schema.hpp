#pragma once

// The typed side of a list's or an index's declaration, as a sum over its pairs needs it.

#include <shoal/spatial/detail/index/members.hpp>
#include <shoal/spatial/detail/pairs/pair_rules.hpp>

namespace shoal::detail {

template <class T>
inline constexpr bool is_list_term = IndexTerm<T>;
template <class State>
inline constexpr bool is_list_term<PerContact<State>> = true;
template <class... Terms>
inline constexpr bool is_list_term<Against<Terms...>> = ((Filter<Terms> || is_carry<Terms>) && ...);

template <class T>
concept ListTerm = is_list_term<T>;

template <template <class...> class Wanted, class Term>
TypeList<> arguments_if(Term);
template <template <class...> class Wanted, class... Arguments>
TypeList<Arguments...> arguments_if(Wanted<Arguments...>);

/// The arguments of those terms that are a `Wanted`.
template <template <class...> class Wanted, class... Terms>
using ArgumentsOf = decltype((TypeList<>{} + ... + decltype(arguments_if<Wanted>(Terms{})){}));

template <class T>
inline constexpr bool is_second_set = false;
template <class... Terms>
inline constexpr bool is_second_set<Against<Terms...>> = true;

template <class... Types>
auto only_split(TypeList<Types...>)
    -> decltype((TypeList<>{} + ... + std::conditional_t<Split<Types>, TypeList<Types>, TypeList<>>{}));

/// Whether it is split, and all its fields are of type `Real`.
template <class T, class Real>
concept AllOf = Split<T> && FieldsOf<T>::one_type && std::same_as<typename FieldsOf<T>::FirstField, Real>;

/// What a law can read of one end of a pair: `Reads`, in columns from `First` on.
template <std::size_t First, class Reads>
struct EndColumns;

template <std::size_t First, class... Reads>
struct EndColumns<First, TypeList<Reads...>> {
    static constexpr std::size_t end = (First + ... + FieldsOf<Reads>::count);
    static constexpr std::array<const TypeInfo*, sizeof...(Reads)> types{&component_info<Reads>()...};

    template <class T>
    static constexpr bool has = occurrences<T, Reads...> != 0;
    template <class T>
    static constexpr std::size_t first_of = [] {
        std::size_t column = First;
        static_cast<void>(((!std::same_as<T, Reads> && (column += FieldsOf<Reads>::count) != 0) && ...));
        return column;
    }();
};

template <PositionComponent Position, class Radii, class Terms>
struct PairSet;

template <PositionComponent Position, class... Radii, class... Terms>
struct PairSet<Position, TypeList<Radii...>, TypeList<Terms...>> {
    static_assert(
        sizeof...(Radii) <= 1 && ((AllOf<Radii, RealOf<Position>> && sizeof(Radii) == sizeof(RealOf<Position>)) && ...),
        "a sum over pairs is SizedBy one component, whose SHOAL_FIELDS are one radius of the position's type");

    using Carried = ArgumentsOf<Carry, Terms...>;
    using Required = decltype(TypeList<Position, Radii...>{} + Carried{});
    using Filters = decltype((TypeList<>{} + ... + std::conditional_t<Filter<Terms>, TypeList<Terms>, TypeList<>>{}));
    using Columns = EndColumns<FieldsOf<Position>::count, decltype(only_split(TypeList<Radii...>{} + Carried{}))>;
    static constexpr bool carries_whole_types = decltype(only_split(Carried{}))::size != Carried::size;

    static RowFilter filter() { return member_filter(Required{}, Filters{}); }
};

struct NoContactState {};

template <class... States>
auto state_in(TypeList<States...> /*states*/) {
    return std::type_identity<std::tuple_element_t<0, std::tuple<States..., NoContactState>>>{};
}

template <PositionComponent Place, ListTerm... Terms>
struct PairSchema {
    using Position = Place;
    using Real = RealOf<Position>;
    static constexpr std::size_t dimensions = FieldsOf<Position>::count;

    using Radii = ArgumentsOf<SizedBy, Terms...>;
    static constexpr bool is_sized = Radii::size != 0;
    static constexpr bool has_two_sets = (is_second_set<Terms> || ...);
    using Own = PairSet<Position, Radii, TypeList<Terms...>>;
    using Other = std::conditional_t<has_two_sets, PairSet<Position, Radii, ArgumentsOf<Against, Terms...>>, Own>;

    using State = typename decltype(state_in(ArgumentsOf<PerContact, Terms...>{}))::type;
    static constexpr bool has_contacts = !std::same_as<State, NoContactState>;
    static_assert(!has_contacts || (AllOf<State, Real> && ArgumentsOf<PerContact, Terms...>::size == 1),
                  "a list has one PerContact state, with SHOAL_FIELDS that all have the position's type");
    static_assert((0 + ... + (is_second_set<Terms> ? 1 : 0)) <= 1, "a list is Against one set: use a list for each");

    static constexpr std::size_t state_fields = type_info_of<State>.fields.size();
    static constexpr PairRules rules{.position = &component_info<Position>(),
                                     .reads = {Own::Columns::types, Other::Columns::types},
                                     .set_count = has_two_sets ? 2 : 1,
                                     .is_sized = is_sized,
                                     .id_column = std::max(Own::Columns::end, Other::Columns::end),
                                     .contact_stride = round_up(state_fields, quad)};

    /// A contact's state as its numbers, and back.
    static std::array<Real, rules.contact_stride> numbers_of([[maybe_unused]] const State& state) noexcept {
        std::array<Real, rules.contact_stride> numbers{};
        if constexpr (has_contacts) {
            visit_fields<State>(state, [&](Real field, std::size_t index) { numbers[index] = field; });
        }
        return numbers;
    }
    static State state_of(const Real* numbers) noexcept {
        auto state = blank<State>();
        visit_fields<State>(state, [&](Real& field, std::size_t index) { field = numbers[index]; });
        return state;
    }
};

} // namespace shoal::detail
