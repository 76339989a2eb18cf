#include "untyped_cells.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>
#include <shoal/kernel/detail/ticks/detection.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

UntypedValue read_untyped(const Storage& storage, Entity entity, const ComponentType& type) {
    const TypeInfo& info = type.detail_info();
    const TypeId component = storage.types.find(info);
    const ComponentRef ref = storage.require(entity, component, info);
    if (!info.is_trivial) {
        const UntypedValue view =
            UntypedValue::detail_view(type, ref.archetype->cell(ref.archetype->columns()[ref.column], ref.row));
        return {view}; // NOLINT(performance-no-automatic-move): only a copy owns its value.
    }
    UntypedValue value(type);
    with_staged_published(storage, [&] { ref.archetype->take(component, info, ref.row, value.detail_address()); });
    return value;
}

void modify_untyped(const Storage& storage, Entity entity, const ComponentType& type,
                    const std::function<void(Mut<UntypedValue>)>& change) {
    const TypeInfo& info = type.detail_info();
    refuse_immutable(info);
    if (find_staged(storage, entity, info) != nullptr) {
        throw_written_twice(entity, info);
    }
    storage.refuse_undeclared_write(storage.types.find(info), info);
    UntypedValue value = read_untyped(storage, entity, type);
    Stamp stamp{};
    {
        const StagedCopy copy(storage, info, {&entity, 1}, nullptr);
        change(Mut<UntypedValue>(value, stamp, Stamp{1}));
    }
    if (value.type() != type) {
        throw Error("can't write a " + value.type().name() + " over the " + type.name() + " of entity " +
                    to_string(entity));
    }
    refuse_placeholder_fields(value);
    const TypeId component = storage.types.find(info);
    const ComponentRef ref = storage.find(entity, component);
    ref.archetype->write(component, info, ref.row, value.detail_address(), true);
    storage.touch(ref, component);
    if (stamp != Stamp{}) {
        storage.mark_changed(ref, component);
    }
}

ChangeTicks untyped_ticks(const Storage& storage, Entity entity, const ComponentType& type, ChangeTick since) {
    const TypeId component = storage.types.find(type.detail_info());
    return ticks_of(storage, storage.require(entity, component, type.detail_info()), component, since);
}

void refuse_placeholder_fields(const UntypedValue& value) {
    if (holds_placeholder(value.type().detail_info(), value.detail_address())) {
        throw_misplaced_placeholder();
    }
}

} // namespace shoal::detail
