#pragma once

// The parameters that read ticks and removals. Writing ticks needs none of them.

#include <shoal/kernel/resource.hpp>

#include <optional>
#include <span>

namespace shoal {

/// The ticks of the row's T, or with `TicksOf<Res<T>>` of the resource, as they were before the system touched it. It
/// turns them on. As `std::optional<TicksOf<T>>` it doesn't, and is empty where there are none.
template <detail::Value T>
struct TicksOf : ChangeTicks {};

template <class T>
class Lookup;

/// The ticks of any entity's T, which it turns on. They compare with the system's last run.
template <class T>
struct TicksOf<Lookup<T>> {
    /// Throws if the entity is dead or has no T.
    [[nodiscard]] ChangeTicks of(Entity entity) const {
        return detail::checked_ticks(*detail_run->storage, entity, detail::type_info_of<std::remove_const_t<T>>,
                                     detail_run->history.last_tick);
    }

    const detail::RunState* detail_run;
};

/// The entities that lost their T, by removal or death, since the system last ran: oldest first, once for each loss.
template <detail::Value T>
struct Removals : std::span<const Entity> {};

namespace detail {

template <class Argument, class T>
Argument as_ticks_argument(const std::optional<ChangeTicks>& ticks) noexcept {
    if constexpr (std::same_as<Argument, TicksOf<T>>) {
        return {*ticks}; // NOLINT(bugprone-unchecked-optional-access): this form made sure that there are ticks.
    } else {
        const bool exist = ticks && (ticks->has(Detect::added) || ticks->has(Detect::changed));
        return exist ? Argument(TicksOf<T>{*ticks}) : std::nullopt;
    }
}

template <class Argument, Value T>
class RowTicksParameter : public ParameterBase {
    static constexpr bool is_required = std::same_as<Argument, TicksOf<T>>;

public:
    struct Cursor {
        const Entity* entities;
        /// Of the block's first row. Null for a sparse or an absent component.
        ComponentRef first;
        std::span<const ReturnedRow> returned;
    };

    static constexpr bool visits_rows = true;
    static constexpr bool detail_reads_ticks = true;
    static constexpr bool detail_selects_rows = is_required && Sparse<T>;
    static constexpr unsigned detail_forms = row_form;

    static void declare(SystemAccess access) {
        access.detail_uses().add_ticks(component_info<T>(), Scope::row, is_required ? Detect::ticks : Detect::nothing);
    }
    void begin(SystemContext context) {
        storage_ = context.detail_state().storage;
        component_ = id_of(*storage_, component_info<T>());
        run_ = &context.detail_state();
    }
    [[nodiscard]] Cursor open(BlockContext block) const noexcept {
        const BlockState& state = block.detail_state();
        const Archetype* archetype = state.matched->archetype;
        return {state.entities.data(),
                {archetype, archetype->first_column(component_),
                 static_cast<std::uint32_t>(state.block_in_archetype * block_rows)},
                run_->since.returned_in(state.ordinal)};
    }
    [[nodiscard]] Argument fetch(const Cursor& cursor, RowRange rows) const noexcept {
        ComponentRef ref = cursor.first;
        ref.row += static_cast<std::uint32_t>(rows.first);
        if constexpr (Sparse<T>) {
            ref = find_component(*storage_, cursor.entities[rows.first], type_info_of<T>);
        }
        const auto returned = std::ranges::lower_bound(cursor.returned, rows.first, {}, &ReturnedRow::row);
        const ChangeTick since =
            returned != cursor.returned.end() && returned->row == rows.first ? returned->tick : run_->history.last_tick;
        return as_ticks_argument<Argument, T>(
            is_required || ref ? std::optional(ticks_of(*storage_, ref, component_, since)) : std::nullopt);
    }

private:
    const Storage* storage_ = nullptr;
    TypeId component_ = not_found;
    const RunState* run_ = nullptr;
};

template <class Argument, Value T>
class ResourceTicksParameter : public ParameterBase {
    static constexpr bool is_required = std::same_as<Argument, TicksOf<Res<T>>>;

public:
    static constexpr bool detail_reads_ticks = true;

    static void declare(SystemAccess access) {
        access.detail_uses().add_ticks(component_info<T>(), Scope::outside_rows,
                                       is_required ? Detect::ticks : Detect::nothing);
    }
    void begin(SystemContext context) {
        const RunState& run = context.detail_state();
        ticks_.reset();
        if (is_required || find_resource(*run.storage, component_info<T>()).entity) {
            const ResourceRef resource = require_resource<T>(context);
            ticks_ = ticks_of(*run.storage, resource.component, resource.type, run.history.last_tick);
        }
    }
    [[nodiscard]] Argument fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept {
        return as_ticks_argument<Argument, Res<T>>(ticks_);
    }

private:
    std::optional<ChangeTicks> ticks_;
};

} // namespace detail

template <detail::Value T>
struct Parameter<TicksOf<T>> : detail::RowTicksParameter<TicksOf<T>, T> {};
template <detail::Value T>
struct Parameter<std::optional<TicksOf<T>>> : detail::RowTicksParameter<std::optional<TicksOf<T>>, T> {};
template <detail::Value T>
struct Parameter<TicksOf<Res<T>>> : detail::ResourceTicksParameter<TicksOf<Res<T>>, T> {};
template <detail::Value T>
struct Parameter<std::optional<TicksOf<Res<T>>>> : detail::ResourceTicksParameter<std::optional<TicksOf<Res<T>>>, T> {};

template <class T>
struct Parameter<TicksOf<Lookup<T>>> : ParameterBase {
    static constexpr bool detail_reads_ticks = true;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static void declare(SystemAccess access) {
        access.read<std::remove_const_t<T>>();
        access.detail_uses().add_ticks(detail::component_info<std::remove_const_t<T>>(), detail::Scope::anywhere,
                                       Detect::ticks);
    }
    void begin(SystemContext context) { run_ = &context.detail_state(); }
    [[nodiscard]] TicksOf<Lookup<T>> fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return {run_}; }

private:
    const detail::RunState* run_ = nullptr;
};

template <detail::Value T>
struct Parameter<Removals<T>> : ParameterBase {
    static constexpr bool detail_reads_ticks = true;

    static void declare(SystemAccess access) {
        access.detail_uses().keeps_state = true;
        access.detail_uses().refusal_in_tiles =
            "takes Removals, and would see only one tile's: act on them in an OnRemove hook, or count them with Reduce";
    }
    void attach(SystemContext context) { reader_.attach(context.detail_state(), detail::component_info<T>()); }
    void begin(SystemContext /*context*/) { reader_.begin(); }
    [[nodiscard]] Removals<T> fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept {
        return {reader_.unread()};
    }
    void finish_step(bool /*succeeded*/) noexcept { reader_.finish_step(); }

private:
    detail::RemovalReader reader_;
};

} // namespace shoal
