#pragma once

// A user's predicates, as tests of whole batches.

#include <shoal/kernel/detail/iteration/signature.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/query/detail/term.hpp>

namespace shoal::detail {

template <class Predicate, class Isa, class... Args, std::size_t... Index>
Term component_test(Predicate predicate, TypeList<Args...> /*arguments*/, std::index_sequence<Index...> /*sources*/) {
    static_assert(std::predicate<const Predicate&, const std::remove_cvref_t<Args>&...>,
                  "a query's predicate takes components by const reference, returns a bool, and is not mutable: it is "
                  "called from several threads");
    const auto test = [predicate = std::move(predicate)](const Storage& storage,
                                                         std::span<const std::uint32_t* const> columns,
                                                         std::span<bool> passes) {
        const EntityTable& entities = RowView(storage).entities();
        const std::array components{ComponentView(storage, component_info<std::remove_cvref_t<Args>>())...};
        for (std::size_t row = 0; row < passes.size(); ++row) {
            const std::array refs{components[Index].find(entities.entity_at(columns[Index][row]))...};
            passes[row] = (refs[Index] && ...) && predicate(load<std::remove_cvref_t<Args>>(refs[Index])...);
        }
    };
    return {.kind = TermKind::test, .types = {ComponentType::of<std::remove_cvref_t<Args>>()...}, .test = test};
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
