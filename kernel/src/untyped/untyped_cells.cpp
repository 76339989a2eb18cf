#include "untyped_cells.hpp"
#include "changes/placeholders.hpp"
#include "storage/rows.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>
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
    with_staged_published(storage, [&] { take_value(ref, info, value.detail_address()); });
    return value;
}

void modify_untyped(Storage& storage, Entity entity, const ComponentType& type,
                    const std::function<void(Mut<UntypedValue>)>& change) {
    const TypeInfo& info = type.detail_info();
    refuse_immutable(info);
    ValueWrite write(storage, entity, info);
    if (write.staged != nullptr) {
        throw_written_twice(entity, info);
    }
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
    replace_value(write.ref, info, value.detail_address());
    write.stamp = stamp;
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
