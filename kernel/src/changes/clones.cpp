#include "clones.hpp"

#include "storage/rows.hpp"
#include "tiles/logged_links.hpp"
#include "tiles/shared_spawns.hpp"
#include "tiles/tile_state.hpp"
#include "types/schemas.hpp"

#include <shoal/kernel/untyped_value.hpp>
#include <shoal/kernel/world.hpp>

#include <unordered_map>

namespace shoal {
namespace detail {
namespace {

/// Parents come before their children, and those in their order. It leaves out the branches that `is_taken` rejects.
std::vector<Entity> tree_of(const Storage& storage, Entity root, const std::predicate<Entity> auto& is_taken) {
    std::vector<Entity> tree{root};
    const LinkTable* const links = storage.relations.find(storage.child_of);
    for (std::size_t next = 0; next < tree.size(); ++next) {
        refuse_logged_links(storage, tree[next], storage.child_of, as_target);
        for (LinkId link = links != nullptr ? links->list_of(tree[next], as_target).first : not_found;
             link != not_found; link = links->next(link, as_target)) {
            if (const Entity child = links->entity(link, as_source); is_taken(child)) {
                tree.push_back(child);
            }
        }
    }
    return tree;
}

std::vector<Entity> tree_of(const Storage& storage, Entity root) {
    return tree_of(storage, root, [](Entity /*child*/) { return true; });
}

/// What a tree holds, listed once for any number of clones.
class Original {
public:
    Original(const Storage& storage, std::span<const Entity> tree) : storage_(storage) {
        const Entity root = tree.front();
        if (storage.holds_resources(storage.archetypes[storage.locate(root, "clone").archetype])) {
            throw Error("can't clone entity " + to_string(root) + ", which holds a resource");
        }
        for (std::uint32_t node = 0; node < tree.size(); ++node) {
            nodes_.emplace(tree[node], node);
            list_links(tree[node], node);
        }
        for (std::uint32_t node = 0; node < tree.size(); ++node) {
            list_components(tree[node], node);
        }
        handles_.resize(tree.size());
        room_ = allocate_owned(largest_, alignment_);
    }

    /// `root` is a placeholder, or an entity that keeps the components which it has.
    void queue_clone(Entity root, CommandBuffer& commands, const CloneRequests::Parts& left_out) {
        handles_.front() = root;
        for (Entity& handle : std::span(handles_).subspan(1)) {
            handle = commands.push_bare_spawn();
        }
        for (const Part& part : parts_) {
            if (part.node != 0 || ((part.target || !storage_.find(root, part.type)) &&
                                   !left_out.contains({root, part.type, part.target}))) {
                queue_part(part, commands);
            }
        }
    }

private:
    /// A component, or a link to `target`.
    struct Part {
        std::uint32_t node;
        TypeId type;
        Entity target;
        ComponentRef cells;
        const void* payload;
    };

    void add(const Part& part) {
        const TypeInfo& type = storage_.types[part.type];
        if (!type.is_trivial && type.copy == nullptr) {
            throw Error("can't clone a " + name_of(type) + ": give the type a copy constructor");
        }
        largest_ = std::max(largest_, type.size);
        alignment_ = std::max(alignment_, type.alignment);
        parts_.push_back(part);
    }

    void list_links(Entity entity, std::uint32_t node) {
        for (const TypeId relation : storage_.relations.types()) {
            const LinkTable& table = storage_.relations[relation];
            LinkId link =
                node != 0 || relation != storage_.child_of ? table.list_of(entity, as_source).first : not_found;
            for (; link != not_found; link = table.next(link, as_source)) {
                add({node, relation, table.entity(link, as_target), {}, table.payload(link)});
            }
        }
    }

    void list_components(Entity entity, std::uint32_t node) {
        const TypeId prefab = storage_.types.find(type_info_of<Prefab>);
        const ComponentRef mark = storage_.find(entity, prefab);
        const bool turns_on = mark && !mark.archetype->cell_as<Prefab>(mark.column, mark.row)->was_off;
        const std::span<const TypeId> in_row =
            storage_.archetypes[storage_.entities.find(entity).archetype].components();
        // By name, since no result may depend on the ids of types.
        std::vector<TypeId> types(in_row.begin(), in_row.end());
        std::ranges::sort(types, {}, [this](TypeId type) { return key_of(storage_.types[type]); });
        std::ranges::copy(storage_.sparse_sets.types(), std::back_inserter(types));
        for (const TypeId type : types) {
            const bool is_left_out = type == prefab || type == storage_.clone_marker ||
                                     type == storage_.resource_marker || (turns_on && type == storage_.off_marker) ||
                                     (storage_.tile != nullptr && type == storage_.tile->key_type);
            if (const ComponentRef cells = is_left_out ? ComponentRef{} : storage_.find(entity, type)) {
                add({node, type, {}, cells, nullptr});
            }
        }
    }

    void queue_part(const Part& part, CommandBuffer& commands) {
        const auto in_clone = [this](Entity entity) {
            const auto node = nodes_.find(entity);
            return node != nodes_.end() ? handles_[node->second] : entity;
        };
        const TypeInfo& type = storage_.types[part.type];
        if (part.cells && type.is_trivial) {
            take_value(part.cells, type, room_.get());
        } else if (!type.is_tag) {
            copy_value(type, room_.get(),
                       part.cells ? part.cells.archetype->cell(part.cells.archetype->columns()[part.cells.column],
                                                               part.cells.row)
                                  : part.payload);
        }
        const auto destroy = [&type](std::byte* value) { type.is_trivial ? void() : type.destroy(value); };
        const std::unique_ptr<std::byte, decltype(destroy)> value(room_.get(), destroy);
        replace_entities(type, value.get(), in_clone);
        commands.push_value(part.target ? CommandKind::relate : CommandKind::insert, handles_[part.node],
                            in_clone(part.target), type, value.get());
    }

    const Storage& storage_;
    std::unordered_map<Entity, std::uint32_t> nodes_;
    std::vector<Part> parts_;
    /// Those of the clone that is being queued.
    std::vector<Entity> handles_;
    std::size_t largest_ = 1;
    std::size_t alignment_ = 1;
    Allocation room_;
};

void make_clones(Storage& storage, std::span<const Entity> tree, std::span<Entity> roots) {
    CommandBuffer commands;
    commands.open(storage.buffers_opened++);
    Original original(storage, tree);
    storage.entities.reserve(roots.size() * tree.size());
    {
        const Storage::Freeze freeze(storage);
        for (std::size_t nth = 0; nth < roots.size(); ++nth) {
            roots[nth] = storage.entities.upcoming()[nth * tree.size()];
            original.queue_clone(commands.push_bare_spawn(), commands, {});
        }
    }
    apply_commands(storage, std::array{commands.queued()}, LoopRunner{});
}

/// By id, so that a program with no prefabs doesn't count these among the types that its commands insert.
void queue_hiding(const World& world, Entity root, Commands& commands) {
    for (const Entity entity : tree_of(storage_of(world), root)) {
        if (!world.has<Prefab>(entity)) {
            commands.insert(entity, UntypedValue::of(Prefab{world.has<SwitchedOff>(entity)}));
            commands.insert(entity, UntypedValue::of(SwitchedOff{}));
        }
    }
}

} // namespace

bool CloneRequests::queue_one(const Storage& storage, ComponentRef request, bool may_wait,
                              CommandBuffer& commands) const {
    const Entity root = request.archetype->entity(request.row);
    const Entity original = request.archetype->cell_as<CloneRequest>(request.column, request.row)->original;
    bool lacks_parts = false;
    const auto is_whole = [&](Entity entity) {
        const bool is_requested = static_cast<bool>(storage.find_sparse(entity, storage.clone_marker));
        lacks_parts = lacks_parts || (is_requested && entity != root);
        return !is_requested;
    };
    if (is_shared(storage, original)) {
        storage.staging->note(Need::old_row);
    }
    const bool has_original = storage.entities.is_alive(original);
    if (has_original && !is_whole(original) && original != root) {
        return false;
    }
    const std::vector<Entity> tree = has_original ? tree_of(storage, original, is_whole) : std::vector<Entity>();
    if (lacks_parts && may_wait) {
        return false;
    }
    commands.push(CommandKind::remove, root, {}, &BundleOf<CloneRequest>::bundle);
    const auto queue_death = [&] { commands.push(CommandKind::despawn, root, {}, nullptr); };
    try {
        has_original ? Original(storage, tree).queue_clone(root, commands, left_out_) : queue_death();
    } catch (...) {
        queue_death(); // The links were queued first, so its descendants go with it.
        throw;
    }
    return true;
}

void CloneRequests::queue(const Storage& storage, CommandBuffer& commands, FunctionRef<void()> note_error) noexcept {
    const SparseSet* const set = storage.sparse_sets.find(storage.clone_marker);
    if (set == nullptr || set->values().size() == 0) {
        clear();
        return;
    }
    // Clones that were linked into their own original all wait for each other. Then none waits, and none holds another.
    bool has_queued = false;
    for (const bool may_wait : {true, false}) {
        for (std::size_t row = 0, end = has_queued ? 0 : set->values().size(); row < end; ++row) {
            try {
                has_queued = queue_one(storage, set->at(row), may_wait, commands) || has_queued;
            } catch (...) {
                note_error();
                has_queued = true;
            }
        }
    }
}

void keep_prefabs_hidden(Storage& storage) {
    if (!storage.listeners.hides_prefabs && storage.types.find(type_info_of<Prefab>) != not_found) {
        observe(storage, std::nullopt, subscription([](OnRelate<ChildOf> link) {
                    if (link.world.has<Prefab>(link.target)) {
                        queue_hiding(link.world, link.entity, link.commands);
                    }
                }));
        storage.listeners.hides_prefabs = true;
    }
}

} // namespace detail

Entity Commands::clone(Entity original) {
    using Bundle = detail::BundleOf<detail::CloneRequest>;
    const detail::QueuedSpawn queued = detail::push_spawn(buffer(), Bundle::bundle);
    detail::CloneRequest request{original};
    Bundle::pack(queued.values, request);
    return queued.placeholder;
}

std::vector<Entity> World::clone(Entity original, std::size_t count) {
    detail::Storage& state = storage();
    state.refuse_if_frozen("clone");
    state.locate(original, "clone");
    const std::vector<Entity> tree = detail::tree_of(state, original);
    if (count > UINT32_MAX / tree.size()) {
        throw Error("can't make " + std::to_string(count) + " clones: a world has handles for 2^32 entities");
    }
    std::vector<Entity> roots(count);
    detail::spawn_in_batches(state, count, tree.size(), tree, [&](std::size_t first, std::size_t batch) {
        if (first != 0 && (!alive(original) || detail::tree_of(state, original) != tree)) {
            detail::throw_need(state, detail::Need::order); // A listener has changed it.
        }
        detail::make_clones(state, tree, std::span(roots).subspan(first, batch));
    });
    return roots;
}

void World::make_prefab(Entity root) {
    detail::Storage& state = storage();
    state.refuse_if_frozen("make a prefab");
    state.locate(root, "make a prefab of");
    state.add_type(detail::type_info_of<Prefab>);
    detail::keep_prefabs_hidden(state);
    detail::CommandBuffer buffer;
    detail::BlockState block{.entities = {}, .commands = &buffer};
    Commands commands = Parameter<Commands>::open(BlockContext(block));
    detail::queue_hiding(*this, root, commands);
    detail::apply_commands(state, std::array{buffer.queued()}, LoopRunner{});
}

} // namespace shoal
