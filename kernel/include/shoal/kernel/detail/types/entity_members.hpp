#pragma once

// Finds the `Entity` handles in a value, through its members and containers.

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/kernel/detail/types/compound_types.hpp>
#include <shoal/kernel/detail/types/field_list.hpp>

namespace shoal::detail {

using EntityMap = FunctionRef<Entity(Entity)>;

template <Split T>
constexpr bool has_entity_field() {
    return []<class... Fields>(TypeList<Fields...>) {
        return (std::same_as<Fields, Entity> || ...);
    }(typename FieldsOf<T>::Mutable{});
}

/// `Outer` lists the types that enclose this one, so that the search ends in a type that holds itself.
template <class T, class... Outer>
constexpr bool holds_entities() {
    [[maybe_unused]] constexpr auto in_any = []<class... Parts>(TypeList<Parts...>) {
        return (holds_entities<std::remove_cv_t<Parts>, T, Outer...>() || ...);
    };
    if constexpr (std::is_scalar_v<T> || std::same_as<T, Entity> || (std::same_as<T, Outer> || ...) ||
                  std::ranges::enable_borrowed_range<T>) {
        return std::same_as<T, Entity>;
    } else if constexpr (Split<T>) {
        return has_entity_field<T>();
    } else if constexpr (HasMembers<T>) {
        return in_any(MembersOf<T>{});
    } else if constexpr (is_optional<T>) {
        return in_any(TypeList<typename T::value_type>{});
    } else if constexpr (Variant<T>) {
        return in_any(AlternativesOf<T>{});
    } else if constexpr (Container<T>) {
        return in_any(TypeList<ElementOf<T>>{});
    } else {
        return false;
    }
}

template <class List>
concept KeyedByEntities = holds_entities<std::remove_cv_t<typename List::key_type>>();

// NOLINTBEGIN(misc-no-recursion): a type may hold itself.

template <bool Rewrites, class T>
void visit_entities(const T& value, const auto& visit);

/// A key can't be changed in place, so each node is taken out and inserted again. An unordered container is left as it
/// is, since its order would then depend on the handles that were replaced.
template <KeyedByEntities List>
void rewrite_keyed([[maybe_unused]] List& list, [[maybe_unused]] const auto& visit) {
    if constexpr (requires { list.key_comp(), list.extract(list.begin()); }) {
        List rewritten(list.key_comp(), list.get_allocator());
        while (!list.empty()) {
            auto node = list.extract(list.begin());
            if constexpr (requires { node.key(); }) {
                visit_entities<true>(node.key(), visit);
                visit_entities<true>(node.mapped(), visit);
            } else {
                visit_entities<true>(node.value(), visit);
            }
            rewritten.insert(std::move(node));
        }
        list.swap(rewritten);
    }
}

/// Calls `visit(Entity&)` for each handle. With `Rewrites` it may change them, so the value must not be const.
template <bool Rewrites, class T>
void visit_entities([[maybe_unused]] const T& value, [[maybe_unused]] const auto& visit) {
    [[maybe_unused]] const auto visit_all = [&visit](const auto&... parts) -> void {
        (visit_entities<Rewrites>(parts, visit), ...);
    };
    if constexpr (std::same_as<T, Entity>) {
        visit(const_cast<Entity&>(value));
    } else if constexpr (!holds_entities<std::remove_cv_t<T>>()) {
        return;
    } else if constexpr (Split<T>) {
        visit_fields<T>(value, [&](const auto& field, std::size_t) { visit_all(field); });
    } else if constexpr (HasMembers<T>) {
        use_members(value, visit_all);
    } else if constexpr (is_optional<T>) {
        value.has_value() ? visit_all(*value) : void();
    } else if constexpr (Variant<T>) {
        use_alternative(value, visit_all);
    } else if constexpr (Rewrites && KeyedByEntities<T>) {
        rewrite_keyed(const_cast<T&>(value), visit);
    } else {
        for (const auto& element : value) {
            visit_all(element);
        }
    }
}

// NOLINTEND(misc-no-recursion)

template <class T>
bool holds_placeholder(const T& value) noexcept {
    bool holds = false;
    visit_entities<false>(value, [&holds](Entity entity) { holds |= is_placeholder(entity); });
    return holds;
}

} // namespace shoal::detail
