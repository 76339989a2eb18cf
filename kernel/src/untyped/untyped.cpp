// The changes by id, direct and queued.

#include "changes/command_buffer.hpp"
#include "iteration/each_cache.hpp"
#include "storage/rows.hpp"
#include "storage/storage.hpp"
#include "untyped_cells.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/untyped.hpp>

namespace shoal {
namespace {

detail::Subscription subscribe_by_id(const ComponentType& type, EventKind kind, UntypedListener listener) {
    if (!listener || static_cast<std::size_t>(kind) >= detail::event_kind_count) {
        throw Error("a hook or an observer of " + type.name() + " needs a function to call and a value of EventKind");
    }
    return {type.detail_info(), kind,
            [type, listener = std::move(listener)](const detail::Occurrence& event, World& world, Commands& commands) {
                const UntypedValue old_value = UntypedValue::detail_view(type, event.old_value);
                listener({event.kind, event.entity, event.target, UntypedValue::detail_view(type, event.value),
                          event.kind == EventKind::replace ? &old_value : nullptr, world, commands});
            }};
}

} // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): each value is moved from, through its address.
void Untyped::insert(Entity entity, UntypedValue value) const {
    detail::refuse_placeholder_fields(value);
    detail::insert(storage(), entity, *value.type().detail_bundle(), static_cast<std::byte*>(value.detail_address()));
}

void Untyped::remove(Entity entity, const ComponentType& type) const {
    detail::remove(storage(), entity, *type.detail_bundle());
}

void Untyped::modify(Entity entity, const ComponentType& type,
                     const std::function<void(Mut<UntypedValue>)>& change) const {
    detail::modify_untyped(storage(), entity, type, change);
}

void Untyped::insert_resource(UntypedValue value) const {
    detail::refuse_placeholder_fields(value);
    detail::insert_resource(storage(), *value.type().detail_bundle(), static_cast<std::byte*>(value.detail_address()));
}

void Untyped::remove_resource(const ComponentType& type) const {
    detail::remove_resource(storage(), type.detail_info());
}

void Untyped::declare_relation(const ComponentType& relation, const RelationRules& rules) const {
    detail::declare_relation(storage(), relation.detail_info(), rules);
}

void Untyped::relate(Entity source, Entity target, UntypedValue payload) const {
    detail::refuse_placeholder_fields(payload);
    detail::relate(storage(), source, target, payload.type().detail_info(), payload.detail_address());
}

void Untyped::unrelate(Entity source, Entity target, const ComponentType& relation) const {
    detail::unrelate(storage(), source, target, relation.detail_info());
}

void Untyped::set_hook(const ComponentType& type, EventKind kind, UntypedListener hook) const {
    detail::set_hook(storage(), subscribe_by_id(type, kind, std::move(hook)));
}

ObserverId Untyped::observe(const ComponentType& type, EventKind kind, UntypedListener observer) const {
    return detail::observe(storage(), std::nullopt, subscribe_by_id(type, kind, std::move(observer)));
}

ObserverId Untyped::observe(Entity entity, const ComponentType& type, EventKind kind, UntypedListener observer) const {
    return detail::observe(storage(), entity, subscribe_by_id(type, kind, std::move(observer)));
}

void Untyped::emit(Entity entity, UntypedValue event) const {
    detail::refuse_placeholder_fields(event);
    detail::emit(storage(), entity, event.type().detail_info(), event.detail_address());
}

// NOLINTEND(performance-unnecessary-value-param)

void Untyped::add_type(const ComponentType& type) const {
    storage().refuse_if_frozen("add a type");
    storage().add_type(type.detail_info());
}

void Untyped::enable_change_detection(const ComponentType& type, Detect kinds) const {
    detail::enable_detection(storage(), type.detail_info(), kinds);
}

std::vector<Entity> Untyped::take_removals(const ComponentType& type) const {
    return detail::take_removals(storage(), type.detail_info());
}

void Untyped::each(UntypedAccess access, UntypedBody body) const {
    if (!access.added.empty() || !access.changed.empty() || !access.ticks.empty()) {
        throw Error(
            "`each` has no last run for changes to be newer than: call `each_since` with a tick from `advance_tick`");
    }
    each_since({}, std::move(access), std::move(body));
}

void Untyped::each_since(ChangeTick since, UntypedAccess access, UntypedBody body) const {
    detail::run_untyped_each(*world_, std::move(access), std::move(body), since);
}

void Commands::push_untyped(detail::CommandKind kind, Entity target, Entity other, UntypedValue& value) {
    void* const from = value.detail_address();
    const detail::Bundle& bundle = buffer().keep(value.type().detail_bundle());
    detail::move_value(value.type().detail_info(), buffer().push(kind, target, other, &bundle), from);
}

void Commands::insert(Entity entity, UntypedValue value) {
    push_untyped(detail::CommandKind::insert, entity, {}, value);
}

void Commands::remove(Entity entity, const ComponentType& type) {
    buffer().push(detail::CommandKind::remove, entity, {}, &buffer().keep(type.detail_bundle()));
}

void Commands::insert_resource(UntypedValue value) {
    push_untyped(detail::CommandKind::insert_resource, {}, {}, value);
}

void Commands::remove_resource(const ComponentType& type) {
    buffer().push(detail::CommandKind::remove_resource, {}, {}, &buffer().keep(type.detail_bundle()));
}

void Commands::relate(Entity source, Entity target, UntypedValue payload) {
    push_untyped(detail::CommandKind::relate, source, target, payload);
}

void Commands::unrelate(Entity source, Entity target, const ComponentType& relation) {
    buffer().push(detail::CommandKind::unrelate, source, target, &buffer().keep(relation.detail_bundle()));
}

void Commands::emit(Entity entity, UntypedValue event) { push_untyped(detail::CommandKind::emit, entity, {}, event); }

} // namespace shoal
