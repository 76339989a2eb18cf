#pragma once

#include <shoal/kernel/parameter.hpp>

namespace shoal {
namespace detail {

/// The kinds that bring values come before `despawn`.
enum class CommandKind : std::uint8_t {
    spawn,
    insert,
    insert_resource,
    relate,
    emit,
    despawn,
    remove,
    remove_resource,
    unrelate,
    /// It has gone to another tile.
    cancelled
};

struct Command {
    CommandKind kind;
    Entity target;
    /// The far end of a link.
    Entity other;
    const Bundle* bundle;
    /// The bundle's packed values, for the kinds that carry any.
    std::byte* values;
};

/// The root of a clone has it until its batch is over, when the rest is queued.
struct CloneRequest {
    Entity original;
};
SHOAL_SPARSE(CloneRequest);

struct QueuedSpawn {
    Entity placeholder;
    std::byte* values;
};

// These return room that the caller must fill with the bundle's values at once, if the command brings any.
std::byte* push_command(CommandBuffer& buffer, CommandKind kind, Entity target, Entity other, const Bundle* bundle);
QueuedSpawn push_spawn(CommandBuffer& buffer, const Bundle& bundle);

} // namespace detail

/// Queues the changes that `World` makes at once. A command whose target has died by its turn is skipped, and counted
/// in `World::skipped_commands`.
class Commands {
public:
    /// Returns a placeholder, which later commands of the same batch may use as a target or within a value.
    template <detail::Value... Components>
    Entity spawn(Components... values) {
        (static_cast<void>(&detail::queued_type<Components>), ...);
        using Bundle = detail::BundleOf<Components...>;
        const detail::QueuedSpawn queued = detail::push_spawn(buffer(), Bundle::bundle);
        Bundle::pack(queued.values, values...);
        return queued.placeholder;
    }

    /// As `World::clone`, of the original as this batch leaves it. What the batch inserts on the placeholder takes the
    /// place of the original's values.
    Entity clone(Entity original);

    void despawn(Entity entity) { detail::push_command(buffer(), detail::CommandKind::despawn, entity, {}, nullptr); }

    template <detail::Value First, detail::Value... Rest>
    void insert(Entity entity, First first, Rest... rest) {
        (static_cast<void>(&detail::queued_type<First>), ..., static_cast<void>(&detail::queued_type<Rest>));
        push_values(detail::CommandKind::insert, entity, {}, first, rest...);
    }

    template <detail::Value First, detail::Value... Rest>
    void remove(Entity entity) {
        detail::push_command(buffer(), detail::CommandKind::remove, entity, {},
                             &detail::BundleOf<First, Rest...>::bundle);
    }

    template <detail::Value T>
    void insert_resource(T value) {
        push_values(detail::CommandKind::insert_resource, {}, {}, value);
    }

    template <detail::Value T>
    void remove_resource() {
        detail::push_command(buffer(), detail::CommandKind::remove_resource, {}, {}, &detail::BundleOf<T>::bundle);
    }

    template <detail::Value R>
    void relate(Entity source, Entity target, R payload = {}) {
        push_values(detail::CommandKind::relate, source, target, payload);
    }

    template <detail::Value R>
    void unrelate(Entity source, Entity target) {
        detail::push_command(buffer(), detail::CommandKind::unrelate, source, target, &detail::BundleOf<R>::bundle);
    }

    template <detail::Value E>
    void emit(Entity entity, E event) {
        push_values(detail::CommandKind::emit, entity, {}, event);
    }

    // The same by id.
    void insert(Entity entity, UntypedValue value);
    void remove(Entity entity, const ComponentType& type);
    void insert_resource(UntypedValue value);
    void remove_resource(const ComponentType& type);
    void relate(Entity source, Entity target, UntypedValue payload);
    void unrelate(Entity source, Entity target, const ComponentType& relation);
    void emit(Entity entity, UntypedValue event);

private:
    friend Parameter<Commands>;

    explicit Commands(const detail::BlockState& block) noexcept : block_(&block) {}

    [[nodiscard]] detail::CommandBuffer& buffer() const {
        detail::refuse_parallel_loop(*block_, "Commands");
        return *block_->commands;
    }

    template <detail::Value... Components>
    void push_values(detail::CommandKind kind, Entity target, Entity other, Components&... values) {
        using Bundle = detail::BundleOf<Components...>;
        Bundle::pack(detail::push_command(buffer(), kind, target, other, &Bundle::bundle), values...);
    }
    void push_untyped(detail::CommandKind kind, Entity target, Entity other, UntypedValue& value);

    const detail::BlockState* block_;
};

template <>
struct Parameter<Commands> : ParameterBase {
    static constexpr bool writes = true;
    static constexpr bool detail_spans_blocks = true;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static void declare(SystemAccess access) { access.detail_uses().takes_commands = true; }
    static Commands open(BlockContext block) noexcept { return Commands(block.detail_state()); }
    static Commands& fetch(Commands& commands, RowRange /*rows*/) noexcept { return commands; }
};

} // namespace shoal
