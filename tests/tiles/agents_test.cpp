#include "support/catch.hpp"
#include "support/files.hpp"
#include "tiles/thread_ranks.hpp"

#include <shoal/scheduler/tiled_world.hpp>
#include <shoal/shoal.hpp>

namespace tiled_agents_test {

using namespace shoal;

// Places are multiples of a quarter and tallies are sums of integers, so the order of rows can't show.
struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
/// Stands for an id, since births get other ids in tiles.
struct Name {
    std::uint64_t value;
};
SHOAL_FIELDS(Name, value);
struct Tally {
    std::uint64_t value;
};
SHOAL_FIELDS(Tally, value);
struct Friend {
    GlobalId id;
};
struct Note {
    std::uint64_t value;
};
struct Mark {
    std::uint64_t value;
};
SHOAL_SPARSE(Mark);
struct Mood {
    std::uint64_t value;
};
SHOAL_FIELDS(Mood, value);
struct Cell {
    int x, y;
};
SHOAL_FIELDS(Cell, x, y);
struct Clock {
    std::uint64_t step;
};
struct Census {
    std::uint64_t heads;
    double x;
};
SHOAL_FIELDS(Census, heads, x);
struct Second {};

using Index = SpatialIndex<Position, Carry<Name>>;
/// The name and the tally of each entity, in order.
using Rows = std::vector<std::array<std::uint64_t, 2>>;

constexpr std::uint32_t side = 24;
constexpr std::size_t agents = 600;
constexpr int steps = 10;
constexpr std::uint64_t seed = 11;

constexpr std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    const std::uint64_t product = ((a * 0x9E3779B97F4A7C15U) + b + 1) * 0xBF58476D1CE4E5B9U;
    return (product ^ (product >> 31U)) * 0x94D049BB133111EBU >> 12U;
}

Position place_from(std::uint64_t bits) {
    return {static_cast<float>(mix(bits, 1) % (4UL * side)) / 4, static_cast<float>(mix(bits, 2) % (4UL * side)) / 4};
}

struct Model {
    TiledWorld::AddSystems add_systems;
    TiledWorld::Populate prepare = [](World&) {};
};

void populate(const Model& model, bool is_periodic, World& world) {
    world.enable_change_detection<Mood>();
    world.insert_resource(Clock{0});
    world.insert_resource(is_periodic ? Index({.cell_size = 1, .box = {side, side}}) : Index({.cell_size = 1}));
    model.prepare(world);
    world.spawn_many(agents, [first = static_cast<std::uint64_t>(world.upcoming_id(0))](std::size_t i) {
        return std::tuple{place_from(i), Name{i}, Tally{0}, Mood{0},
                          Friend{static_cast<GlobalId>(first + (mix(i, 3) % agents))}};
    });
}

/// A third jump anywhere in each step, and in an open world also beyond the tiles. Looking makes them migrate.
void add_travel(Schedule& schedule, bool is_periodic) {
    schedule.add("tick", [](ResMut<Clock> clock) { ++clock->step; });
    schedule.add("jump", [is_periodic](Position& p, const Name& name, Res<Clock> clock) {
        if (const std::uint64_t bits = mix(name.value, clock->step); bits % 3 == 0) {
            p = place_from(bits);
            p.x += !is_periodic && bits % 5 == 0 ? 1000.0F : 0.0F;
        }
    });
    schedule.add("look", [](const Position& p, Tally& tally, const Index& index) {
        index.within(p, 1, [&](const Index::Neighbor& other) { tally.value += mix(other.get<Name>().value, 4); });
    });
}

struct Outcome {
    Rows rows;
    std::uint64_t hash = 0;
};

struct Leg {
    std::uint32_t ranks = 1;
    std::size_t threads = 1;
    bool rebalances = false;
    int steps = tiled_agents_test::steps;
    std::optional<std::string> resume = std::nullopt;
    std::optional<std::string> save = std::nullopt;
};

auto collector(Rows& rows) {
    return [&rows](const Name& name, const Tally& tally) { rows.push_back({name.value, tally.value}); };
}

Outcome run_tiles(const TiledWorld::Populate& fill, const TiledWorld::AddSystems& add_systems, const Leg& leg) {
    const auto outcomes = shoal::test::on_ranks(leg.ranks, [&](const Ranks& ranks) {
        TiledWorld tiles(fill, add_systems,
                         {.counts = {3, 2},
                          .seed = seed,
                          .resume = leg.resume,
                          .ranks = ranks,
                          .settings = {.threads = leg.threads}});
        for (int step = 0; step < leg.steps; ++step) {
            tiles.step();
            if (leg.rebalances) {
                tiles.rebalance();
            }
        }
        if (leg.save) {
            tiles.save(*leg.save);
        }
        Outcome outcome{{}, tiles.hash()};
        tiles.each_local(collector(outcome.rows));
        return outcome;
    });
    Outcome all{{}, outcomes.front().hash};
    for (const Outcome& outcome : outcomes) {
        CHECK(outcome.hash == all.hash);
        all.rows.insert(all.rows.end(), outcome.rows.begin(), outcome.rows.end());
    }
    std::ranges::sort(all.rows);
    return all;
}

std::size_t differences(const Rows& a, const Rows& b) {
    Rows unmatched;
    std::ranges::set_symmetric_difference(a, b, std::back_inserter(unmatched));
    return unmatched.size();
}

Rows run_plain(const TiledWorld::Populate& fill, const TiledWorld::AddSystems& add_systems) {
    World world(seed);
    fill(world);
    Schedule schedule;
    add_systems(schedule);
    for (int step = 0; step < steps; ++step) {
        schedule.run(world);
    }
    Rows rows;
    std::as_const(world).each(collector(rows));
    std::ranges::sort(rows);
    return rows;
}

/// The model's systems come after those of travel, so what they leave unread meets the next step's migration.
void check_like_one_world(const Model& model) {
    for (const bool is_periodic : {false, true}) {
        CAPTURE(is_periodic);
        const auto fill = [&](World& world) { populate(model, is_periodic, world); };
        const auto travel = [&](Schedule& schedule) { add_travel(schedule, is_periodic); };
        const auto add_systems = [&](Schedule& schedule) {
            travel(schedule);
            model.add_systems(schedule);
        };
        const Rows expected = run_plain(fill, add_systems);
        REQUIRE(expected.size() > agents / 10);
        REQUIRE(differences(expected, run_plain(fill, travel)) > agents / 10);

        const Outcome first = run_tiles(fill, add_systems, {});
        REQUIRE(differences(first.rows, expected) == 0);

        const ::test::Scratch scratch;
        const std::string path = scratch / "checkpoint";
        run_tiles(fill, add_systems, {.ranks = 2, .steps = 4, .save = path});
        // Seven ranks leave one without a tile.
        for (const Leg& leg : {Leg{.threads = 3}, Leg{.ranks = 3, .threads = 2, .rebalances = true},
                               Leg{.ranks = 7, .steps = steps - 4, .resume = path}}) {
            CAPTURE(leg.ranks, leg.threads);
            const Outcome other = run_tiles(fill, add_systems, leg);
            CHECK(differences(other.rows, expected) == 0);
            CHECK(other.hash == first.hash);
        }
    }
}

constexpr auto read_notes = [](Tally& tally, Inbox<Note> notes) {
    for (const Note& note : notes) {
        tally.value += note.value;
    }
};

constexpr auto greet = [](const Position& p, const Name& name, const Index& index, Outbox<Note> notes) {
    index.within(p, 1, [&](const Index::Neighbor& other) { notes.send(other.entity, {mix(name.value, 5)}); });
};

constexpr auto write_to_friend = [](const Name& name, const Friend& far, Res<Clock> clock, Outbox<Note> notes) {
    notes.send(far.id, {mix(name.value, clock->step)});
    notes.send(GlobalId{}, {1});
    notes.send(static_cast<GlobalId>(std::int64_t{1} << 40U), {2});
};

constexpr auto breed_and_die = [](Entity self, const Name& name, const Friend& far, Res<Clock> clock,
                                  Commands& commands) {
    const std::uint64_t bits = mix(name.value, clock->step + 100);
    if (bits % 11 == 0) {
        commands.despawn(self);
    } else if (bits % 11 == 1) {
        commands.spawn(place_from(bits), Name{bits}, Tally{0}, Mood{0}, far);
    }
};

TEST_CASE("tiles deliver the messages of one world, to neighbours and to ids, living or dead") {
    check_like_one_world({[](Schedule& schedule) {
        schedule.add("read early", read_notes);
        schedule.add("greet", greet);
        schedule.add("write", write_to_friend);
        schedule.add("write again", write_to_friend);
        schedule.add("announce", [](Outbox<Note> notes) {
            for (std::int64_t id = 50; id < 150; ++id) {
                notes.send(static_cast<GlobalId>(id), {7});
            }
        });
        schedule.add("read", read_notes);
        schedule.add("read seldom", read_notes).every(3);
        schedule.add("live", breed_and_die);
    }});
}

TEST_CASE("a message to the id of an entity that was born in a tile finds it") {
    check_like_one_world({[](Schedule& schedule) {
        schedule
            .add("befriend",
                 [](const Position& p, Friend& far, const Index& index, GlobalIds ids) {
                     std::uint64_t greatest = 0;
                     index.within(p, 1, [&](const Index::Neighbor& other) {
                         if (other.get<Name>().value >= greatest) {
                             greatest = other.get<Name>().value;
                             far.id = ids.of(other.entity);
                         }
                     });
                 })
            .every(3);
        schedule.add("write", write_to_friend);
        schedule.add("read", read_notes);
        schedule.add("live", breed_and_die);
    }});
}

constexpr auto claim_neighbors = [](const Position& p, const Index& index, ClaimOn<Entity> claims) {
    index.within(
        p, 1, [&](const Index::Neighbor& other) { claims.claim(other.entity, other.distance_squared > 0.5F ? 0 : 1); });
};

constexpr auto count_wins = [](Tally& tally, ClaimOutcome<Entity> outcome, GlobalIds ids, Outbox<Note> notes) {
    for (std::size_t claim = 0; claim < outcome.size(); ++claim) {
        if (const std::optional<Entity> won = outcome.won(claim)) {
            tally.value += mix(static_cast<std::uint64_t>(ids.of(*won)), 6);
            notes.send(*won, {9});
        }
    }
};

TEST_CASE("claims on entities have the winners of one world, also when they wait for a migration") {
    check_like_one_world({[](Schedule& schedule) {
        schedule.add("settle late", count_wins);
        schedule.add("read", read_notes);
        schedule.add("claim", claim_neighbors);
    }});
    check_like_one_world({[](Schedule& schedule) {
        schedule.add("claim", claim_neighbors);
        schedule.add("settle", count_wins);
        schedule.add("settle seldom", count_wins).every(3);
        schedule.add("read", read_notes);
    }});
}

TEST_CASE("an entity that was won from afar and is claimed again has one winner") {
    check_like_one_world({[](Schedule& schedule) {
        schedule.add("claim the won", [](ClaimOutcome<Entity> outcome, ClaimOn<Entity, Second> claims) {
            for (std::size_t claim = 0; claim < outcome.size(); ++claim) {
                if (const std::optional<Entity> won = outcome.won(claim)) {
                    claims.claim(*won);
                }
            }
        });
        schedule.add("defend", [](Entity self, With<Name>, ClaimOn<Entity, Second> claims) { claims.claim(self); });
        schedule.add("settle", [](Tally& tally, ClaimOutcome<Entity, Second> outcome) {
            for (std::size_t claim = 0; claim < outcome.size(); ++claim) {
                tally.value += outcome.won(claim) ? 1 : 0;
            }
        });
        schedule.add("claim", claim_neighbors);
    }});
}

TEST_CASE("claims on cells, random numbers and sums are those of one world") {
    check_like_one_world({[](Schedule& schedule) {
        schedule.add("move", [](Position& p, Tally& tally, ClaimOutcome<Cell> outcome) {
            if (const std::optional<Cell> cell = outcome.won()) {
                p = {static_cast<float>(cell->x + 5), static_cast<float>(cell->y + 5)};
                ++tally.value;
            }
        });
        schedule.add("choose", [](Tally& tally, Random random, ClaimOn<Cell> cells) {
            tally.value += random.bits();
            cells.claim({static_cast<int>(random.below(15)) - 5, static_cast<int>(random.below(15)) - 5},
                        random.below(2));
        });
        schedule.add("count", [](const Position& p, Reduce<Census> census) { census.add({1, p.x}); });
        schedule.add("learn", [](Tally& tally, Res<Census> census) {
            tally.value += mix(census->heads, static_cast<std::uint64_t>(4 * census->x));
        });
    }});
}

constexpr auto read_mark = [](Tally& tally, const Mark& mark, Random random) {
    tally.value += mark.value + random.bits();
};

TEST_CASE("commands reach a neighbour in another tile, and follow one that migrates") {
    check_like_one_world({[](Schedule& schedule) {
                              schedule.add("meddle", [](const Position& p, const Name& name, const Index& index,
                                                        Res<Clock> clock, Commands& commands) {
                                  index.within(p, 1, [&](const Index::Neighbor& other) {
                                      // What is done depends on the target alone, so it doesn't matter who is last.
                                      const std::uint64_t bits = mix(other.get<Name>().value, clock->step + 200);
                                      if (other.get<Name>().value == name.value) {
                                          return;
                                      }
                                      if (bits % 16 == 0) {
                                          commands.despawn(other.entity);
                                      } else if (bits % 4 == 1) {
                                          commands.insert(other.entity, Mark{bits}, Second{});
                                      } else if (bits % 4 == 2) {
                                          commands.remove<Mark, Second>(other.entity);
                                      } else {
                                          commands.emit(other.entity, Note{name.value});
                                      }
                                  });
                              });
                              schedule.add("shift", [](Position& p) { p = {p.y, std::min(p.x, 23.0F)}; });
                              schedule.add("greet", greet);
                              schedule.add("read", read_notes);
                              schedule.add("read marks", read_mark);
                              schedule.add("read tags", [](Tally& tally, With<Second>) { ++tally.value; });
                          },
                          [](World& world) {
                              world.observe([](OnEmit<Note> note) {
                                  note.world.modify<Tally>(note.entity,
                                                           [&](Tally& tally) { tally.value += note.value.value; });
                              });
                          }});
}

TEST_CASE("migration is no change, addition or removal, for readers and for hooks") {
    check_like_one_world({[](Schedule& schedule) {
                              const auto changed = [](Tally& tally, const Mood& mood, Changed<Mood>) {
                                  tally.value += mood.value + 1;
                              };
                              schedule.add("changed", changed);
                              schedule.add("changed seldom", changed).every(3);
                              schedule.add("added", [](Tally& tally, Added<Mood>) { tally.value += 1000; }).every(2);
                              schedule.add("brood", [](const Name& name, Mut<Mood> mood, Res<Clock> clock) {
                                  if (const std::uint64_t bits = mix(name.value, clock->step + 300); bits % 5 == 0) {
                                      mood.write().value = bits;
                                  }
                              });
                              schedule.add("live", breed_and_die);
                          },
                          [](World& world) {
                              world.set_hook([](OnAdd<Mood> added) {
                                  added.world.modify<Tally>(added.entity, [](Tally& tally) { tally.value += 77; });
                              });
                              world.set_hook([](OnRemove<Mood> lost) {
                                  lost.commands.spawn(Name{lost.world.get<Name>(lost.entity).value}, Tally{13});
                              });
                          }});
}

TEST_CASE("a tree migrates with its root, keeps the order of its children, and dies with it") {
    check_like_one_world(
        {[](Schedule& schedule) {
             schedule.add("grow", [](Entity self, const Name& name, Res<Clock> clock, Commands& commands) {
                 if (const std::uint64_t bits = mix(name.value, clock->step + 400); bits % 6 == 0) {
                     // A child may be far from its root, or nowhere.
                     const Entity child = bits % 4 == 0 ? commands.spawn(Name{bits}, Tally{0}, place_from(bits))
                                                        : commands.spawn(Name{bits}, Tally{0});
                     commands.relate<ChildOf>(child, self);
                 }
             });
             schedule.add("shift", [](Position& p) { p = {p.y, std::min(p.x, 23.0F)}; });
             schedule.add("greet", greet);
             schedule.add("read", read_notes);
             schedule.add("call",
                          [](Tally& tally, SourcesOf<ChildOf> children, Lookup<const Name> names, Outbox<Note> notes) {
                              std::uint64_t in_order = 0;
                              for (const Entity child : children) {
                                  in_order = mix(in_order, names.get(child).value);
                                  notes.send(child, {in_order});
                              }
                              tally.value += in_order;
                          });
             schedule.add("live", breed_and_die);
         },
         [](World& world) {
             for (std::uint64_t name = 1000; name < 1020; ++name) {
                 const Entity root = world.spawn(Name{name}, Tally{0}, place_from(name));
                 world.relate<ChildOf>(world.spawn(Name{name + 100}, Tally{0}, Mark{name}), root);
             }
         }});
}

TEST_CASE("the world transforms of a tree follow it from tile to tile") {
    using Transform = LocalTransform<float, 2>;
    using Places = WorldTransforms<float, 2>;
    const auto add_systems = [](Schedule& schedule) {
        schedule.add("steer", [](const Position& p, Transform& transform) { transform = {p.x, p.y}; });
        schedule.add("locate", [](Entity self, Tally& tally, With<Transform>, const Places& places) {
            tally.value = mix(tally.value, static_cast<std::uint64_t>(4 * places.of(self).x));
        });
    };
    const auto prepare = [](World& world) {
        world.insert_resource(Places());
        for (std::uint64_t name = 1000; name < 1100; ++name) {
            const Entity root = world.spawn(Name{name}, Tally{0}, place_from(name), Transform{});
            world.relate<ChildOf>(world.spawn(Name{name + 100}, Tally{0}, Transform{1, 2}), root);
        }
    };
    check_like_one_world({add_systems, prepare});
}

} // namespace tiled_agents_test
