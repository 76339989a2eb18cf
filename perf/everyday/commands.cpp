// Batches of queued commands. A turn is one spawn, one despawn, one insert and one remove, on entities at random.

#include "everyday/rows.hpp"
#include "everyday/scene.hpp"
#include "timing/simulation.hpp"

#include <string>

namespace shoal::bench::everyday {
namespace batches {
namespace {

constexpr std::uint32_t unit_count = 200'000;
constexpr std::uint32_t squad_count = 2000;

/// A unit's place in the list of handles. Its replacement takes the same place.
struct Unit {
    std::uint32_t number;
};
struct Name {
    std::string text;

    static Name of(std::uint32_t unit) { return {std::to_string(unit)}; }
};

/// Goes round some units that are chosen at random. A quarter of them are burning, and no unit has two commands in a
/// step.
class Script {
public:
    struct Turn {
        std::uint32_t replaced, put_out, ignited;
    };

    explicit Script(std::uint32_t busy_units) { order_.resize(busy_units); }

    Turn next() noexcept {
        const Turn turn{unit_at(0), unit_at(order_.size() / 4), unit_at(order_.size() / 2)};
        ++turns_;
        return turn;
    }
    [[nodiscard]] std::span<const std::uint32_t> burning_at_start() const noexcept {
        return std::span(order_).subspan(order_.size() / 4, order_.size() / 4);
    }

private:
    [[nodiscard]] std::uint32_t unit_at(std::size_t ahead) const noexcept {
        return order_[(turns_ + ahead) % order_.size()];
    }

    std::vector<std::uint32_t> order_ = shuffled_numbers(unit_count);
    std::size_t turns_ = 0;
};

struct Load {
    std::uint32_t turns_per_step;
    std::uint32_t busy_units;
};

template <class AnyWorld>
std::uint64_t checksum_of_units(const AnyWorld& world) {
    return checksum_of_fires(world) + sum_over(world, [](const Unit& unit, const Name& name) {
               return digest(unit.number, std::hash<std::string>{}(name.text));
           });
}

/// With `InSquads`, each unit also has a name, and is the child of a squad.
template <bool InSquads>
class ShoalUnits {
public:
    explicit ShoalUnits(Load load) : script_(load.busy_units) {
        World& world = simulation_.world;
        calls_.hook<Burning>(world);
        // A queued spawn returns only a placeholder, so the hook records the handle.
        world.set_hook([this](OnAdd<Unit> event) {
            units_[event.value.number] = event.entity;
            ++calls_.added;
        });
        world.set_hook([this](OnRemove<Unit>) { ++calls_.removed; });
        std::ranges::generate(squads_, [&] { return world.spawn(); });
        for (std::uint32_t unit = 0; unit < unit_count; ++unit) {
            spawn(world, unit);
        }
        for (const std::uint32_t unit : script_.burning_at_start()) {
            world.insert(units_[unit], Burning{unit});
        }
        simulation_.schedule.add("take turns", [this, turns = load.turns_per_step](Commands& commands) {
            for (std::uint32_t i = 0; i < turns; ++i) {
                const Script::Turn turn = script_.next();
                commands.despawn(units_[turn.replaced]);
                spawn(commands, turn.replaced);
                commands.insert(units_[turn.ignited], Burning{i});
                commands.remove<Burning>(units_[turn.put_out]);
            }
        });
    }

    void step() { simulation_.step(); }
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = calls_.checksum() + checksum_of_units(simulation_.world);
        for (std::uint32_t squad = 0; squad < squad_count; ++squad) {
            for (const Entity unit : simulation_.world.sources<ChildOf>(squads_[squad])) {
                sum += digest(squad, simulation_.world.get<Unit>(unit).number);
            }
        }
        return sum;
    }

private:
    template <class WorldOrCommands>
    void spawn(WorldOrCommands& target, std::uint32_t unit) {
        if constexpr (InSquads) {
            target.template relate<ChildOf>(target.spawn(Unit{unit}, position_of(unit), Name::of(unit)),
                                            squads_[unit % squad_count]);
        } else {
            target.spawn(Unit{unit}, position_of(unit));
        }
    }

    HookCalls calls_;
    Script script_;
    std::vector<Entity> units_ = std::vector<Entity>(unit_count);
    std::vector<Entity> squads_ = std::vector<Entity>(squad_count);
    Simulation simulation_;
};

#ifdef SHOAL_HAS_FLECS
/// flecs stores a hierarchy as `ChildOf` pairs, with a table for each parent, or in a `Parent` component.
enum class Squads : std::uint8_t { none, child_of, parent };

template <Squads Kind>
class FlecsUnits {
public:
    explicit FlecsUnits(Load load) : turns_(load.turns_per_step), script_(load.busy_units) {
        calls_.hook<Burning>(world_);
        calls_.hook<Unit>(world_);
        std::ranges::generate(squads_, [this] { return ecs_new(world_); });
        for (std::uint32_t unit = 0; unit < unit_count; ++unit) {
            spawn(unit);
        }
        for (const std::uint32_t unit : script_.burning_at_start()) {
            burning_.insert(units_[unit], {unit});
        }
    }

    void step() {
        ecs_defer_begin(world_);
        for (std::uint32_t i = 0; i < turns_; ++i) {
            const Script::Turn turn = script_.next();
            ecs_delete(world_, units_[turn.replaced]);
            spawn(turn.replaced);
            burning_.insert(units_[turn.ignited], {i});
            burning_.remove(units_[turn.put_out]);
        }
        ecs_defer_end(world_);
    }
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = calls_.checksum() + checksum_of_units(world_);
        for (std::uint32_t squad = 0; squad < squad_count; ++squad) {
            world_.entity(squads_[squad]).children([&](flecs::entity unit) {
                sum += digest(squad, unit_.of(unit).number);
            });
        }
        return sum;
    }

private:
    void spawn(std::uint32_t unit) {
        const ecs_entity_t entity = units_[unit] = ecs_new(world_);
        unit_.insert(entity, {unit});
        position_.insert(entity, position_of(unit));
        if constexpr (Kind != Squads::none) {
            name_.insert(entity, Name::of(unit));
            const EcsParent parent{squads_[unit % squad_count]};
            if constexpr (Kind == Squads::child_of) {
                ecs_add_id(world_, entity, ecs_childof(parent.value));
            } else {
                ecs_set_id(world_, entity, ecs_id(EcsParent), sizeof parent, &parent);
            }
        }
    }

    std::uint32_t turns_;
    HookCalls calls_;
    Script script_;
    std::vector<ecs_entity_t> units_ = std::vector<ecs_entity_t>(unit_count);
    std::vector<ecs_entity_t> squads_ = std::vector<ecs_entity_t>(squad_count);
    flecs::world world_;
    FlecsComponent<Unit> unit_{world_};
    FlecsComponent<Position> position_{world_};
    FlecsComponent<Name> name_{world_};
    FlecsComponent<Burning> burning_{world_};
};

Comparison few() {
    // The busy units stay in the cache, so that the time is a small batch's overhead and not the memory's latency.
    constexpr Load load{8, 1024};
    ExpectedChecksum expected;
    return {{workload_side<FlecsUnits<Squads::none>>("flecs", expected, load)},
            {workload_side<ShoalUnits<false>>("shoal", expected, load)},
            load.turns_per_step,
            "turn"};
}

Comparison many() {
    constexpr Load load{2000, unit_count};
    ExpectedChecksum expected;
    return {{workload_side<FlecsUnits<Squads::child_of>>("flecs-child-of", expected, load),
             workload_side<FlecsUnits<Squads::parent>>("flecs-parent", expected, load)},
            {workload_side<ShoalUnits<true>>("shoal", expected, load)},
            load.turns_per_step,
            "turn"};
}
#endif

/// One unit in a hundred has it, and it alone has hooks.
struct Officer {
    std::uint32_t rank;
};

/// A million units, each of which queues its own commands, so that the queueing is parallel too. A fifth of them are
/// burning, and the odds make about 100,000 turns a step.
class Army {
public:
    static constexpr std::uint32_t size = 1'000'000;

    explicit Army(std::size_t threads) : simulation_({.threads = threads}) {
        calls_.hook<Officer>(simulation_.world);
        for (const std::uint32_t unit : shuffled_numbers(size)) {
            const Entity entity = spawn(simulation_.world, unit);
            if (unit < size / 5) {
                simulation_.world.insert(entity, Burning{unit});
            }
        }
        simulation_.schedule.add("replace or ignite", [](Entity self, const Unit& unit, Without<Burning>, Random random,
                                                         Commands& commands) {
            if (const std::uint32_t roll = random.below(8U); roll == 0) {
                commands.despawn(self);
                spawn(commands, unit.number);
            } else if (roll == 1) {
                commands.insert(self, Burning{unit.number});
            }
        });
        simulation_.schedule.add("put out", [](Entity self, With<Burning>, Random random, Commands& commands) {
            if (random.below(2U) == 0) {
                commands.remove<Burning>(self);
            }
        });
    }

    void step() { simulation_.step(); }
    [[nodiscard]] std::uint64_t checksum() const { return calls_.checksum() + simulation_.world.hash(); }

private:
    template <class WorldOrCommands>
    static Entity spawn(WorldOrCommands& target, std::uint32_t unit) {
        return unit % 100 == 0 ? target.spawn(Unit{unit}, position_of(unit), Officer{1})
                               : target.spawn(Unit{unit}, position_of(unit));
    }

    HookCalls calls_;
    Simulation simulation_;
};

Comparison on_threads() {
    ExpectedChecksum expected;
    return one_thread_over_two(
        [&](const std::string& name, std::size_t threads) { return workload_side<Army>(name, expected, threads); },
        Army::size / 10.0, "turn");
}

} // namespace
} // namespace batches

std::vector<Row> commands_rows() {
    return {
        {"commands-few", flecs_over_shoal, floor_and_goal(1, 2), SHOAL_IF_FLECS(batches::few)},
        {"commands-many", flecs_over_shoal, floor_and_goal(1.5, 3), SHOAL_IF_FLECS(batches::many)},
        {"commands-threads", "one thread / two", floor_and_goal(1.3, 1.8), batches::on_threads},
    };
}

} // namespace shoal::bench::everyday
