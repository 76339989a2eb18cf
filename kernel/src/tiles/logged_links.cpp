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

/// A loop that lasts is found in the end. One that is opened again would go unnoticed.
void note_unlink(Staging& staging) noexcept { staging.may_have_loop ? staging.note(Need::loop) : void(); }

void log_link(Storage& world, Entity child, Entity parent) {
    Staging& staging = *world.staging;
    mark(world, child, logged_parent);
    mark(world, parent, logged_children);
    ++staging.logged_links;
    if (staging.holds(child.index) && staging.held_links.get(child.index).parent != parent) {
        staging.held_links.reserve(child.index);
        staging.held_links[child.index].parent ? note_unlink(staging) : void();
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

/// False if the child has no descendants, or the world itself has the parent's whole way up.
bool may_close_unseen_loop(const Storage& world, Entity child, Entity parent) noexcept {
    const auto is_without = [&world](Entity entity, Extra logged) {
        return world.entities.is_alive(entity) && (world.entities.extras_of(entity) & logged) == 0;
    };
    if (is_without(child, logged_children) && !first_linked(world, child, as_target) && child != parent) {
        return false;
    }
    constexpr int longest_climb = 16;
    for (int step = 0; step < longest_climb && parent != child && is_without(parent, logged_parent); ++step) {
        if (parent = first_linked(world, parent, as_source); !parent) {
            return false;
        }
    }
    return true;
}

/// Either end may be a placeholder.
void watch_for_loops(const Storage& world, Entity child, Entity parent, bool relates) noexcept {
    Staging& staging = *world.staging;
    if (const Entity old_parent = first_linked(world, child, as_source);
        old_parent && relates != (old_parent == parent)) {
        note_unlink(staging);
    }
    if (relates) {
        const auto age = [](Entity entity) { return std::pair(is_placeholder(entity), entity.index); };
        auto& [has_older, has_younger] = staging.link_directions;
        has_older = has_older || age(child) <= age(parent);
        has_younger = has_younger || age(child) >= age(parent);
        staging.may_have_loop = staging.may_have_loop ||
                                (has_older && has_younger && staging.has_shared_handles && !is_placeholder(child) &&
                                 !is_placeholder(parent) && may_close_unseen_loop(world, child, parent));
    }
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
    if (world.is_frozen() || !same_type(relation, type_info_of<ChildOf>) || !lives(child) || !lives(parent)) {
        return false;
    }
    watch_for_loops(world, child, parent, relates);
    if (!is_shared(world, child) && !is_shared(world, parent) &&
        (world.entities.extras_of(child) & logged_parent) == 0) {
        return false;
    }
    if (are_links_heard(world) || world.find(parent, world.types.find(type_info_of<Prefab>))) {
        throw_need(world, are_links_heard(world) ? Need::heard_edit : Need::old_tree);
    }
    Staging& staging = *world.staging;
    if (relates) {
        const Entity old_parent = first_linked(world, child, as_source);
        old_parent ? unlink(world, child, old_parent) : void();
        log_children(world, parent);
        log_link(world, child, parent);
    } else if (staging.held_links.get(child.index).parent == parent) {
        note_unlink(staging);
        staging.held_links[child.index] = {};
    }
    return true;
}

void for_each_held_link(const Staging& staging, std::uint64_t slots,
                        FunctionRef<void(std::uint32_t, Staging::LoggedLink)> visit) {
    constexpr std::uint64_t turn = Staging::slots_per_turn;
    for (std::uint64_t first = turn * staging.rank; first < slots; first += turn * staging.ranks) {
        for (auto slot = static_cast<std::uint32_t>(first); slot < std::min(slots, first + turn); ++slot) {
            if (const Staging::LoggedLink link = staging.held_links.get(slot); link.parent) {
                visit(slot, link);
            }
        }
    }
}

[[gnu::noinline]] void log_death(Storage& world, Entity entity) noexcept {
    Staging& staging = *world.staging;
    if (staging.logged_links == 0) {
        return; // The whole population makes way for a table.
    }
    if ((world.entities.extras_of(entity) & logged_children) != 0) {
        staging.note(Need::old_tree);
    } else if (world.listeners.listens_to(world.child_of, EventKind::unrelate)) {
        staging.note(Need::heard_edit);
    } else if (staging.held_links.is_reserved(entity.index)) {
        staging.held_links[entity.index] = {};
    }
}

[[gnu::noinline]] void refuse_shared_targets(const Storage& world, QueuedBuffers buffers) {
    for (const QueuedBuffer& queued : buffers) {
        for (const Command& command : queued.buffer->commands()) {
            refuse_shared(world, command.target);
            const bool relates = command.kind == CommandKind::relate;
            if (relates || command.kind == CommandKind::unrelate) {
                const TypeId relation = world.types.find(*command.bundle->types.front());
                refuse_shared(world, command.other);
                refuse_logged_links(world, command.target, relation, as_source);
                relation == world.child_of ? watch_for_loops(world, command.target, command.other, relates) : void();
            }
        }
    }
}

} // namespace shoal::detail
