// Random schedules of writers and readers of changes, against a model that keeps a set of dirty rows per reader and
// uses no part of Shoal. Each reader folds its visits into the row, so one too many or too few shows.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/settings.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

#include <numeric>
#include <random>
#include <set>

namespace test::changes {
namespace {

using namespace shoal;

struct Visits {
    std::uint32_t value;
};
SHOAL_FIELDS(Visits, value);

constexpr std::uint32_t blend(std::uint32_t a, std::uint32_t b) { return ((a ^ (a >> 15U)) * 2'654'435'761U) + b; }
/// Whole stretches of rows, or a scattered few, so that blocks are full, empty and mixed.
constexpr bool is_picked(std::uint32_t serial, std::uint32_t salt) {
    return salt % 2 == 0 ? (serial >> 8U) % 8 == salt % 8 : ((serial + salt) & 63U) == 0;
}

enum class Role : std::uint8_t {
    write_all,
    write_some,
    write_some_lanes,
    write_unmarked,
    write_stunned,
    write_anywhere,
    read,
    read_lanes,
    read_chunk,
    read_by_id,
    read_added,
    read_ticks,
    read_and_write,
    restructure,
    sync
};

struct Planned {
    Role role;
    std::uint32_t salt;
    std::uint64_t period;
};

void restructure(std::uint32_t salt, Entity entity, Serial serial, Commands& commands) {
    switch (blend(serial.value, salt) % 97) {
    case 0:
        commands.despawn(entity);
        break;
    case 1:
        commands.insert(entity, Number{salt});
        break;
    case 2:
        commands.remove<Number>(entity);
        commands.insert(entity, Number{salt}, Marked{});
        break;
    case 3:
        commands.insert(entity, Stunned{});
        break;
    case 4:
        commands.remove<Stunned, Marked>(entity);
        break;
    default:
        return;
    }
}

SystemOptions add_writer(Schedule& schedule, const std::string& name, Role role, std::uint32_t salt, Entity lone) {
    switch (role) {
    case Role::write_all:
        return schedule.add(name, [salt](Number& n, With<Marked>) { n.value += salt % 2; });
    case Role::write_some:
        return schedule.add(name, [salt](Mut<Number> n, const Serial& serial) {
            if (is_picked(serial.value, salt)) {
                n.write().value += 1;
            }
        });
    case Role::write_some_lanes:
        return schedule.add(name, [salt](Mut<Lanes<Number>> n, const Lanes<Serial>& serial, Without<Stunned>) {
            using Words = Batch<std::uint32_t>;
            n.set_where(((serial.value + salt) & Words(31)) == Words(0), {n->value + 1U});
        });
    case Role::write_unmarked:
        return schedule.add(name, [](Mut<Number> n) { n.unmarked().value += 1; });
    case Role::write_stunned:
        return schedule.add(name, [](Lanes<Number>& n, With<Stunned>) { n.value += 1U; });
    case Role::write_anywhere:
        return schedule.add(name, [lone](Lookup<Number> numbers) {
            if (numbers.has(lone)) {
                numbers.modify(lone, [](Number& n) { n.value += 1; });
            }
        });
    default:
        return schedule.add(name, [salt](Entity entity, const Serial& serial, Commands& commands) {
            restructure(salt, entity, serial, commands);
        });
    }
}

SystemOptions add_reader(Schedule& schedule, const std::string& name, Role role, std::uint32_t salt) {
    const auto visit = [salt](std::uint32_t& visits) { visits = (visits * 31) + salt; };
    const ComponentType visits_type = ComponentType::of<Visits>();
    switch (role) {
    case Role::read:
        return schedule.add(name, [visit](Visits& v, Changed<Number>) { visit(v.value); });
    case Role::read_lanes:
        return schedule.add(name, [salt](Lanes<Visits>& v, Changed<Number>) { v.value = (v.value * 31U) + salt; });
    case Role::read_chunk:
        return schedule.add(name,
                            [visit](Columns<Visits> v, Changed<Number>) { std::ranges::for_each(v.value, visit); });
    case Role::read_by_id:
        return schedule.add(name, {.writes = {visits_type}, .changed = {ComponentType::of<Number>()}},
                            [=](const UntypedRows& rows) {
                                std::ranges::for_each(rows.write<std::uint32_t>(visits_type, "value"), visit);
                            });
    case Role::read_added:
        return schedule.add(name, [visit](Visits& v, Added<Number>) { visit(v.value); });
    case Role::read_ticks:
        return schedule.add(name, [visit](Visits& v, Mut<Number> n, TicksOf<Number> ticks) {
            if (ticks.is_changed()) {
                visit(v.value);
                n.set_if_different({n->value & ~1U});
            }
        });
    default:
        return schedule.add(name, [visit](Visits& v, Number& n, Changed<Number>) {
            visit(v.value);
            n.value += 1;
        });
    }
}

Schedule build(const std::vector<Planned>& plan, const Settings& settings, Entity lone) {
    Schedule schedule(settings);
    for (std::size_t i = 0; i < plan.size(); ++i) {
        const auto [role, salt, period] = plan[i];
        if (role == Role::sync) {
            schedule.sync();
        } else if (role >= Role::read && role < Role::restructure) {
            add_reader(schedule, std::to_string(i), role, salt).every(period);
        } else {
            add_writer(schedule, std::to_string(i), role, salt, lone).every(period);
        }
    }
    return schedule;
}

struct Row {
    std::uint32_t serial;
    std::uint32_t number = 0;
    std::uint32_t visits = 0;
    bool is_marked = false;
    bool is_stunned = false;
    bool is_alive = true;
    /// A bit for each system that has yet to see it.
    std::uint32_t changed_for = ~0U;
    std::uint32_t added_for = ~0U;
};

/// Returns whether it marks the row.
bool run_on_row(Role role, std::uint32_t salt, Row& row, bool is_changed, bool is_added) {
    const auto add_if = [&](bool condition, std::uint32_t amount = 1) {
        row.number += condition ? amount : 0;
        return condition;
    };
    switch (role) {
    case Role::write_all:
        return add_if(row.is_marked, salt % 2);
    case Role::write_some:
        return add_if(is_picked(row.serial, salt));
    case Role::write_some_lanes:
        return add_if(!row.is_stunned && (row.serial + salt) % 32 == 0);
    case Role::write_unmarked:
        return !add_if(true);
    case Role::write_stunned:
        return add_if(row.is_stunned);
    case Role::write_anywhere:
        return add_if(row.serial == 0);
    default:
        break;
    }
    if (role == Role::read_added ? is_added : is_changed) {
        row.visits = (row.visits * 31) + salt;
        return add_if(role == Role::read_and_write) || add_if(role == Role::read_ticks && row.number % 2 == 1, ~0U);
    }
    return false;
}

void restructure(std::uint32_t salt, Row& row) {
    const std::uint32_t choice = blend(row.serial, salt) % 97;
    row.is_alive = row.is_alive && choice != 0;
    if (choice == 1 || choice == 2) {
        row.number = salt;
        row.changed_for = ~0U;
    }
    row.added_for = choice == 2 ? ~0U : row.added_for;
    row.is_marked = (row.is_marked || choice == 2) && choice != 4;
    row.is_stunned = (row.is_stunned || choice == 3) && choice != 4;
}

void step_model(const std::vector<Planned>& plan, std::uint64_t step, Row& row) {
    std::vector<std::uint32_t> queued;
    for (std::size_t i = 0; i <= plan.size(); ++i) {
        const auto [role, salt, period] = i < plan.size() ? plan[i] : Planned{Role::sync, 0, 1};
        const std::uint32_t self = 1U << i;
        if (role == Role::sync) {
            std::ranges::for_each(std::exchange(queued, {}),
                                  [&](std::uint32_t its_salt) { restructure(its_salt, row); });
        } else if (step % period == 0 && role == Role::restructure) {
            queued.push_back(salt);
        } else if (step % period == 0) {
            const bool marks = run_on_row(role, salt, row, (row.changed_for & self) != 0, (row.added_for & self) != 0);
            row.changed_for = (marks ? ~0U : row.changed_for) & ~self;
            row.added_for &= ~self;
        }
    }
}

} // namespace

TEST_CASE("readers see exactly the changes that a set of dirty rows predicts, fused or not, on any threads") {
    constexpr std::uint32_t row_count = 5000;
    constexpr std::uint64_t step_count = 6;
    const unsigned seed = GENERATE(range(0U, 12U));
    std::mt19937 random(seed);
    std::vector<Planned> plan(16);
    std::ranges::generate(plan, [&] {
        return Planned{static_cast<Role>(random() % (static_cast<unsigned>(Role::sync) + 1)),
                       static_cast<std::uint32_t>(random()), random() % 4 == 0 ? 3U : 1U};
    });

    std::set<std::array<std::uint32_t, 3>> expected;
    for (std::uint32_t serial = 0; serial < row_count; ++serial) {
        Row row{serial};
        for (std::uint64_t step = 0; step < step_count; ++step) {
            step_model(plan, step, row);
        }
        if (row.is_alive) {
            expected.insert({serial, row.number, row.visits});
        }
    }

    for (const Settings& settings : varied_settings()) {
        CAPTURE(seed, describe(settings));
        World world;
        world.enable_change_detection<Number>();
        std::vector<Entity> ids(row_count);
        world.spawn_many(
            row_count,
            [](std::size_t i) { return std::tuple{Serial{static_cast<std::uint32_t>(i)}, Number{}, Visits{}}; }, ids);
        Schedule schedule = build(plan, settings, ids[0]);
        for (std::uint64_t step = 0; step < step_count; ++step) {
            if (step == settings.grain) {
                world = World(world);
                schedule = build(plan, settings, ids[0]);
            }
            // Stamps then run out in the middle of the third step.
            world.advance_tick(step == 2 && settings.threads == 2
                                   ? UINT32_MAX - 8 - static_cast<std::uint64_t>(world.advance_tick())
                                   : 1);
            schedule.run(world);
        }
        world.validate();
        std::set<std::array<std::uint32_t, 3>> seen;
        world.each([&](const Serial& serial, const Number& n, const Visits& v) {
            seen.insert({serial.value, n.value, v.value});
        });
        REQUIRE((seen == expected));
    }
}

} // namespace test::changes
