#include "logged_links.hpp"

#include <shoal/kernel/world.hpp>

namespace shoal::detail {
namespace {

void mark(Storage& world, Entity entity, Extra extra) {
    if (world.entities.is_alive(entity)) {
        world.entities.keep_extras();
        world.entities.add_extra(entity.index, links);
        world.entities.add_extra(entity.index, extra);
    }
}

void log_link(Storage& world, Entity child, Entity parent) {
    Staging& staging = *world.staging;
    mark(world, child, logged_parent);
    mark(world, parent, logged_children);
    ++staging.logged_links;
    if (staging.holds(child.index) && staging.held_links.get(child.index).parent != parent) {
        staging.held_links.reserve(child.index);
        staging.held_links[child.index] = {parent, staging.logged_links};
    }
}

/// The far end of the oldest link that the world itself has, or null.
Entity first_linked(const Storage& world, Entity entity, LinkEnd end) noexcept {
    const LinkTable* const table = world.entities.is_alive(entity) ? world.relations.find(world.child_of) : nullptr;
    const LinkId link = table != nullptr ? table->list_of(entity, end).first : not_found;
    return link != not_found ? table->entity(link, opposite(end)) : Entity{};
}

void unlink(Storage& world, Entity child, Entity parent) noexcept {
    LinkTable& table = world.relations[world.child_of];
    table.commit(table.unrelate(child, parent));
}

/// All of them, or as far as `last`.
void log_children(Storage& world, Entity parent, Entity last = {}) {
    while (const Entity child = first_linked(world, parent, as_target)) {
        unlink(world, child, parent);
        log_link(world, child, parent);
        if (child == last) {
            return;
        }
    }
}

/// The observer that hides what is linked into a prefab cares for no other parent.
bool is_link_heard(const Storage& world, Entity parent) noexcept {
    return world.listeners.count_for(world.child_of) > (world.listeners.hides_prefabs ? 1U : 0U) ||
           world.find(parent, world.types.find(type_info_of<Prefab>));
}

} // namespace

void log_links(Storage& world, Entity entity) {
    log_children(world, entity);
    if (const Entity parent = first_linked(world, entity, as_source)) {
        log_children(world, parent, entity);
    }
}

[[gnu::noinline]] bool edit_logged_link(Storage& world, Entity child, Entity parent, const TypeInfo& relation,
                                        bool relates) {
    const auto lives = [&world](Entity entity) { return world.entities.is_alive(entity) || is_shared(world, entity); };
    if (world.is_frozen() || !same_type(relation, type_info_of<ChildOf>) || !lives(child) || !lives(parent) ||
        !(is_shared(world, child) || is_shared(world, parent) ||
          (world.entities.extras_of(child) & logged_parent) != 0)) {
        return false;
    }
    if (is_link_heard(world, parent)) {
        throw_needs_handles(world);
    }
    Staging& staging = *world.staging;
    if (relates) {
        const Entity old_parent = first_linked(world, child, as_source);
        old_parent ? unlink(world, child, old_parent) : void();
        log_children(world, parent);
        log_link(world, child, parent);
    } else if (staging.held_links.get(child.index).parent == parent) {
        staging.held_links[child.index] = {};
    }
    return true;
}

[[gnu::noinline]] void log_death(Storage& world, Entity entity) noexcept {
    Staging& staging = *world.staging;
    if (staging.logged_links == 0) {
        return; // The whole population makes way for a table.
    }
    if ((world.entities.extras_of(entity) & logged_children) != 0 ||
        world.listeners.listens_to(world.child_of, EventKind::unrelate)) {
        staging.needs_handles = true;
    } else if (staging.held_links.is_reserved(entity.index)) {
        staging.held_links[entity.index] = {};
    }
}

[[gnu::noinline]] void refuse_shared_targets(const Storage& world, QueuedBuffers buffers) {
    for (const QueuedBuffer& queued : buffers) {
        for (const Command& command : queued.buffer->commands()) {
            refuse_shared(world, command.target);
            if (command.kind == CommandKind::relate || command.kind == CommandKind::unrelate) {
                refuse_shared(world, command.other);
                refuse_logged_links(world, command.target, world.types.find(*command.bundle->types.front()), as_source);
            }
        }
    }
}

} // namespace shoal::detail
