#pragma once

// What `QueryTerms` needs to know of a term: its kind, and how a user's predicate becomes a test of a whole batch.

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/iteration/signature.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/query/detail/tuples.hpp>

#include <functional>
#include <span>
#include <vector>

namespace shoal::detail {

struct Nearness;
struct Term;

enum class TermKind : std::uint8_t {
    has,
    lacks,
    added,
    changed,
    on_or_off,
    pinned,
    link,
    /// One link or more.
    path,
    path_or_same,
    order,
    near,
    test,
    none,
    optional,
    any,
};

/// Sets a flag for each row, from one column for each of the term's sources. A value that is absent fails.
using RowTest = std::function<void(const Storage&, std::span<const std::uint32_t* const>, std::span<bool>)>;

template <class Predicate, class Isa, class... Args, std::size_t... Index>
RowTest component_test(Predicate predicate, TypeList<Args...> /*arguments*/,
                       std::index_sequence<Index...> /*sources*/) {
    static_assert(std::predicate<const Predicate&, const std::remove_cvref_t<Args>&...>,
                  "a query's predicate takes components by const reference, returns a bool, and is not mutable: it is "
                  "called from several threads");
    return [predicate = std::move(predicate)](const Storage& storage, std::span<const std::uint32_t* const> columns,
                                              std::span<bool> passes) {
        const EntityTable& entities = RowView(storage).entities();
        const std::array components{ComponentView(storage, component_info<std::remove_cvref_t<Args>>())...};
        for (std::size_t row = 0; row < passes.size(); ++row) {
            const std::array refs{components[Index].find(entities.entity_at(columns[Index][row]))...};
            passes[row] = (refs[Index] && ...) && predicate(load<std::remove_cvref_t<Args>>(refs[Index])...);
        }
    };
}

template <class... Args>
std::vector<ComponentType> types_taken(TypeList<Args...> /*arguments*/) {
    return {ComponentType::of<std::remove_cvref_t<Args>>()...};
}

template <Value R, class Isa>
RowTest payload_test(std::predicate<const R&> auto predicate) {
    return [predicate = std::move(predicate)](const Storage& storage, std::span<const std::uint32_t* const> columns,
                                              std::span<bool> passes) {
        const EntityTable& entities = RowView(storage).entities();
        const LinkView links(storage, component_info<R>());
        for (std::size_t row = 0; row < passes.size(); ++row) {
            const void* payload =
                links.find_payload(entities.entity_at(columns[0][row]), entities.entity_at(columns[1][row]));
            passes[row] = payload != nullptr && predicate(*static_cast<const R*>(payload));
        }
    };
}

} // namespace shoal::detail
