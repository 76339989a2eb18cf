#pragma once

// Converts a tuple of entity indices to a visitor's typed arguments.

#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>
#include <shoal/query/detail/request.hpp>
#include <shoal/spatial/detail/index/visitor.hpp>

#include <tuple>

namespace shoal {

/// In a query's type, the payload of a link, as `const R&` or `const R*`.
template <class Argument>
struct PayloadOf {};

} // namespace shoal

namespace shoal::detail {

/// Each specialisation has `pass(storage, first entity, second entity, next)`, which calls `next(argument)` and returns
/// its answer.
template <class Argument>
struct Result {
    static_assert(sizeof(Argument) == 0, "a query selects an Entity, `const T&`, `T&`, `Mut<T>`, `const T*` or `T*`");
};

template <>
struct Result<Entity> {
    using Argument = Entity;
    using Copy = Entity;
    static constexpr bool writes = false;

    static Selection selection(const std::string& source) { return {ResultKind::entity, {source}, {}, true, false}; }
    static Copy copy(Entity entity) noexcept { return entity; }

    explicit Result(const Storage& /*storage*/) noexcept {}
    [[nodiscard]] static bool pass(const Storage& /*storage*/, Entity entity, Entity /*second*/, const auto& next) {
        return next(entity);
    }
};

/// What is common to the ways of taking a T, or a pointer to one.
template <class Taken, Value T>
struct ValueResult {
    static constexpr bool is_optional = std::is_pointer_v<Taken>;
    using Argument = Taken;
    using Copy = std::conditional_t<is_optional, std::optional<T>, T>;

    static Copy copy(Taken argument) {
        if constexpr (is_optional) {
            return argument != nullptr ? Copy(*argument) : std::nullopt;
        } else {
            return argument;
        }
    }
};

template <class Taken, Value T, bool Writes>
struct ComponentResult : ValueResult<Taken, T> {
    using ValueResult<Taken, T>::is_optional;
    static constexpr bool writes = Writes;

    static Selection selection(const std::string& source) {
        return {ResultKind::component, {source}, ComponentType::of<T>(), is_optional, Writes};
    }

    explicit ComponentResult(const Storage& storage) : component(storage, component_info<T>()) {}

    [[nodiscard]] bool pass(const Storage& storage, Entity entity, Entity /*second*/, const auto& next) const {
        const ComponentRef ref = component.find(entity);
        if constexpr (is_optional) {
            return ref ? pass_value(storage, entity, ref, [&](auto& value) { return next(std::addressof(value)); })
                       : next(Taken{});
        } else {
            return pass_value(storage, entity, ref, next);
        }
    }

    /// Prefetches the entities' slots, and then their components, since the second needs the first.
    void prefetch(const EntityTable& table, Indices entities) const noexcept {
        for (const std::uint32_t index : entities) {
            table.prefetch({index, 0});
        }
        for (const std::uint32_t index : entities) {
            if (const ComponentRef ref = component.find(entity_or_null(table, index))) {
                fetch_cells<T>(cells_at(ref));
            }
        }
    }

    [[nodiscard]] bool pass_value(const Storage& storage, Entity entity, ComponentRef ref, const auto& next) const {
        if constexpr (Writes) {
            bool goes_on = true;
            const auto change = [&](std::conditional_t<is_optional, T&, Taken> value) { goes_on = next(value); };
            ValueWrite write(storage, entity, ref, component.id());
            modify<T>(storage, entity, write, change);
            return goes_on;
        } else {
            const T& value = Split<T> && innermost_copy() != nullptr ? load<T>(storage, entity) : load<T>(ref);
            return next(value);
        }
    }

    ComponentView component;
};

template <class Taken>
using Pointee = std::remove_pointer_t<std::remove_reference_t<Taken>>;

template <class Taken>
    requires(std::is_pointer_v<Taken> || std::is_lvalue_reference_v<Taken>) &&
            Value<std::remove_const_t<Pointee<Taken>>>
struct Result<Taken> : ComponentResult<Taken, std::remove_const_t<Pointee<Taken>>, !std::is_const_v<Pointee<Taken>>> {
    using Result::ComponentResult::ComponentResult;
};

template <Value T>
struct Result<Mut<T>> : ComponentResult<Mut<T>, T, true> {
    using Result::ComponentResult::ComponentResult;
};

template <class Taken>
struct Result<PayloadOf<Taken>> : ValueResult<Taken, std::remove_const_t<Pointee<Taken>>> {
    using R = std::remove_const_t<Pointee<Taken>>;
    static_assert(std::same_as<Taken, const R&> || std::same_as<Taken, const R*>,
                  "a payload is selected as `const R&` or `const R*`: change it with `relate`");
    static constexpr bool writes = false;

    static Selection selection(const std::string& source, const std::string& target) {
        return {ResultKind::payload, {source, target}, ComponentType::of<R>(), std::is_pointer_v<Taken>, false};
    }

    explicit Result(const Storage& storage) : links(storage, component_info<R>()) {}

    [[nodiscard]] bool pass(const Storage& /*storage*/, Entity source, Entity target, const auto& next) const {
        const auto* payload = static_cast<const R*>(links.find_payload(source, target));
        if constexpr (std::is_pointer_v<Taken>) {
            return next(payload);
        } else {
            return next(*payload);
        }
    }

    LinkView links;
};

/// Calls a visitor on the rows of a batch.
template <class... Selected>
class ResultReader {
public:
    ResultReader(const Storage& storage, const CompiledQuery& query)
        : storage_(storage), entities_(RowView(storage).entities()), results_{Result<Selected>(storage)...} {
        std::ranges::copy(result_slots(query), slots_.begin());
    }

    /// Returns false as soon as the visitor does.
    [[nodiscard]] bool visit(Tuples tuples, auto& visitor) const {
        const ResultReader reader = *this; // The visitor's stores can't reach a local copy.
        for (std::size_t row = 0; row < tuples.size; ++row) {
            if (!reader.pass_from<0>(tuples, row, visitor)) {
                return false;
            }
        }
        return true;
    }

    /// Prefetches the selected components, for tuples that are scattered over the world.
    void prefetch(Tuples tuples) const noexcept {
        const auto fetch = [&](const auto& result, ResultSlots slots) {
            if constexpr (requires { result.prefetch(entities_, Indices{}); }) {
                result.prefetch(entities_, {tuples.column(slots.first), tuples.size});
            }
        };
        const ResultSlots* slots = slots_.data();
        std::apply([&](const auto&... results) { (fetch(results, *slots++), ...); }, results_);
    }

private:
    /// The calls nest, because a split component must be written back after the visitor has had it.
    template <std::size_t Index, class... Earlier>
    [[nodiscard]] bool pass_from(Tuples tuples, std::size_t row, auto& visitor, Earlier&... earlier) const {
        if constexpr (Index == sizeof...(Selected)) {
            return visit_and_continue([&] { return visitor(earlier...); });
        } else {
            return std::get<Index>(results_).pass(
                storage_, entity_or_null(entities_, tuples.column(slots_[Index].first)[row]),
                entity_or_null(entities_, tuples.column(slots_[Index].second)[row]),
                [&](auto&& argument) { return pass_from<Index + 1>(tuples, row, visitor, earlier..., argument); });
        }
    }

    const Storage& storage_;
    const EntityTable& entities_;
    std::tuple<Result<Selected>...> results_;
    std::array<ResultSlots, sizeof...(Selected)> slots_{};
};

/// With nothing selected, the visitor gets every source's entity.
template <>
class ResultReader<> {
public:
    ResultReader(const Storage& storage, const CompiledQuery& query)
        : entities_(RowView(storage).entities()), slots_(result_slots(query)) {}

    [[nodiscard]] bool visit(Tuples tuples, auto& visitor) const {
        std::array<Entity, most_sources> entities;
        for (std::size_t row = 0; row < tuples.size; ++row) {
            std::ranges::transform(slots_, entities.begin(), [&](ResultSlots slots) {
                return entity_or_null(entities_, tuples.column(slots.first)[row]);
            });
            if (!visit_and_continue(visitor, std::span<const Entity>(entities.data(), slots_.size()))) {
                return false;
            }
        }
        return true;
    }

private:
    const EntityTable& entities_;
    std::span<const ResultSlots> slots_;
};

template <class... Selected>
struct ResultsOf {
    using Copy = std::tuple<typename Result<Selected>::Copy...>;
    using Arguments = TypeList<typename Result<Selected>::Argument&...>;

    static Copy copy(typename Result<Selected>::Argument... arguments) {
        return {Result<Selected>::copy(arguments)...};
    }
};

template <>
struct ResultsOf<> {
    using Copy = std::vector<Entity>;
    using Arguments = TypeList<const std::span<const Entity>&>;

    static Copy copy(std::span<const Entity> entities) { return {entities.begin(), entities.end()}; }
};

template <class Visit, class... Arguments>
std::invoke_result_t<Visit, Arguments...> returned_by(TypeList<Arguments...>);

/// A visitor that can be called with what the query selects.
template <class Visit, class Results>
concept TupleVisitor = requires(typename Results::Arguments arguments) { returned_by<Visit>(arguments); };

} // namespace shoal::detail
