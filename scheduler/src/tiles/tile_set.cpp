#include "tile_set.hpp"

#include "snapshot/access.hpp"
#include "types/schemas.hpp"

#include <thread>

namespace shoal::detail {
namespace {

/// Puts a system's name before the message of whatever its body throws.
class NamedBody final : public ErasedBody {
public:
    NamedBody(OwnedBody body, std::string name)
        : ErasedBody(body->has_phases()), body_(std::move(body)), name_(std::move(name)) {}

    void declare(Uses& uses) const override { body_->declare(uses); }
    void attach(SystemContext context) override {
        naming([&] { body_->attach(context); });
    }
    void begin(SystemContext context) override {
        naming([&] { body_->begin(context); });
    }
    void end(SystemContext context) override {
        naming([&] { body_->end(context); });
    }
    void finish_step(bool succeeded) noexcept override { body_->finish_step(succeeded); }
    void visit_block(const BlockState& block, const Prefetch& prefetch) override {
        naming([&] { body_->visit_block(block, prefetch); });
    }

private:
    void naming(const std::invocable auto& work) const {
        try {
            work();
        } catch (const std::bad_alloc&) {
            throw Error("system \"" + name_ + "\" ran out of memory");
        } catch (const std::exception& error) {
            throw Error("system \"" + name_ + "\" failed: " + error.what());
        } catch (...) {
            throw Error("system \"" + name_ + "\" threw something that is no std::exception");
        }
    }

    OwnedBody body_;
    std::string name_;
};

/// A complete subtree of the tree over all tiles.
struct FoldNode {
    std::uint32_t first;
    std::uint32_t count;
    Bytes value;
};

void push_node(std::vector<FoldNode>& nodes, FoldNode node, FunctionRef<void(Bytes&, ByteSpan)> merge) {
    while (!nodes.empty() && nodes.back().count == node.count && nodes.back().first % (2 * node.count) == 0) {
        merge(nodes.back().value, node.value);
        node = {nodes.back().first, 2 * node.count, std::move(nodes.back().value)};
        nodes.pop_back();
    }
    nodes.push_back(std::move(node));
}

Bytes packed_nodes(const std::vector<FoldNode>& nodes) {
    Bytes bytes;
    for (const FoldNode& node : nodes) {
        put(bytes, std::array{node.first, node.count});
        put_list(bytes, node.value);
    }
    return bytes;
}

void push_nodes(std::vector<FoldNode>& nodes, ByteSpan packed, FunctionRef<void(Bytes&, ByteSpan)> merge) {
    for (Unpacker in(packed); !in.empty();) {
        const auto [first, count] = in.get<std::array<std::uint32_t, 2>>();
        push_node(nodes, {first, count, in.list<std::byte>()}, merge);
    }
}

} // namespace

void* resource_in(const Storage& storage, const TypeInfo& type) {
    const ComponentRef found = find_resource(storage, type).component;
    return found ? found.archetype->cell(found.archetype->columns()[found.column], found.row) : nullptr;
}

void Tile::queue_more(FunctionRef<void(CommandBuffer&)> fill) {
    CommandBuffer& buffer = arrived_commands.emplace_back();
    buffer.open(storage().buffers_opened++);
    fill(buffer);
    if (!buffer.commands().empty()) {
        queued.push_back(buffer.queued());
    }
}

Settings sharing_cores(Settings settings, const Ranks& ranks) {
    if (settings.threads == 0 && !settings.arena && ranks.size() > 1) {
        const std::size_t share = std::thread::hardware_concurrency() / ranks.detail_transport()->ranks_on_machine();
        settings.threads = std::clamp<std::size_t>(share, 1, Executor(settings).threads());
    }
    return settings;
}

TileSet::TileSet(const TileOptions& options, TiledWorld::AddSystems its_systems, std::string schedule_name)
    : team(options.ranks), settings(sharing_cores(options.settings, options.ranks)), balances(options.balances),
      add_systems_(std::move(its_systems)), schedule_name_(std::move(schedule_name)) {}

Schedule TileSet::make_schedule() const {
    Schedule schedule(schedule_name_, settings);
    add_systems_(schedule);
    core_of(schedule).plan_for_tiles(executor);
    for_each_system(schedule, [](const System& system) {
        const auto name = [&system](OwnedBody body) { return OwnedBody(new NamedBody(std::move(body), system.name)); };
        system.routine->wrap_body(name);
        std::ranges::for_each(system.conditions, [&](const OwnedRoutine& condition) { condition->wrap_body(name); });
    });
    return schedule;
}

std::unique_ptr<Tile> TileSet::make_tile_of(std::shared_ptr<Storage> storage) const {
    auto tile = std::make_unique<Tile>(SnapshotAccess::adopt(std::move(storage)), make_schedule());
    tile->schedule.attach(tile->world);
    tile->state().has_edited_resources = false;
    for (const TypeInfo* type : sources) {
        if (void* const source = tile->resource(*type)) {
            type->tiling().set_cover(source, {}, *executor); // From now on it knows that it sees only a part.
        }
    }
    return tile;
}

std::uint32_t TileSet::rank_of(std::uint32_t tile) const noexcept {
    return static_cast<std::uint32_t>(std::ranges::upper_bound(starts, tile) - starts.begin() - 1);
}

void TileSet::for_each(bool is_parallel, FunctionRef<void(Tile&)> work) const {
    const auto run = [&](std::size_t index) {
        Tile& tile = *tiles[index];
        try {
            work(tile);
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& error) {
            throw TileError("on rank " + std::to_string(team.rank()) +
                            (tile.is_stand_in() ? "" : ", in tile " + grid.name_of(tile.number())) + ", " +
                            error.what());
        }
    };
    if (is_parallel && tiles.size() > 1 && executor->threads() > 1) {
        executor->run(tiles.size(), run);
    } else {
        LoopRunner().run(tiles.size(), run);
    }
}

bool TileSet::has_user_code() const {
    return std::ranges::any_of(tiles, [](const std::unique_ptr<Tile>& tile) {
        const Storage& storage = tile->storage();
        for (TypeId type = 0; type < storage.types.size(); ++type) {
            if (!storage.types[type].is_trivial && !storage.resource_entity(type)) {
                return true;
            }
        }
        return storage.listeners.any();
    });
}

Bytes TileSet::fold(FunctionRef<Bytes(Tile&)> part_of, FunctionRef<void(Bytes&, ByteSpan)> merge) {
    std::vector<FoldNode> nodes;
    for_each(false, [&](Tile& tile) {
        if (!tile.is_stand_in()) {
            push_node(nodes, {tile.number(), 1, part_of(tile)}, merge);
        }
    });
    if (team.size() > 1) {
        const Bytes all = team.reduce(packed_nodes(nodes), [&](Bytes& so_far, ByteSpan more) {
            nodes.clear();
            push_nodes(nodes, so_far, merge);
            push_nodes(nodes, more, merge);
            so_far = packed_nodes(nodes);
        });
        nodes.clear();
        push_nodes(nodes, all, merge);
    }
    for (; nodes.size() > 1; nodes.pop_back()) {
        merge(nodes[nodes.size() - 2].value, nodes.back().value);
    }
    return team.broadcast(nodes.empty() ? Bytes() : std::move(nodes.front().value));
}

void TileSet::together(std::string_view name, FunctionRef<void()> work) {
    if (has_failed) {
        throw SharedError("a step of this TiledWorld has failed, and left its tiles out of step: resume a checkpoint");
    }
    team.together(name, work);
}

void for_each_system(const Schedule& schedule, FunctionRef<void(const System&)> visit) {
    for (const StagePlan& stage : core_of(schedule).plan()) {
        for (const std::vector<System*>& group : stage.groups) {
            std::ranges::for_each(group, [&](const System* system) { visit(*system); });
        }
    }
}

std::vector<const TypeInfo*> resource_types(const Storage& storage) {
    std::vector<const TypeInfo*> types;
    for (TypeId type = 0; type < storage.types.size(); ++type) {
        if (storage.resource_entity(type)) {
            types.push_back(&storage.types[type]);
        }
    }
    std::ranges::sort(types, {}, [](const TypeInfo* type) { return key_of(*type); });
    return types;
}

void add_once(std::vector<const TypeInfo*>& types, const TypeInfo& type) {
    if (std::ranges::none_of(types, [&](const TypeInfo* known) { return same_type(*known, type); })) {
        types.push_back(&type);
    }
}

} // namespace shoal::detail
