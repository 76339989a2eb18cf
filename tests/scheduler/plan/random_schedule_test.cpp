// Random schedules against running their systems one at a time. The oracle uses no part of the scheduler: it visits
// rows with World::each, and keeps commands, messages, sums and state in standard containers.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"

#include <shoal/scheduler.hpp>

#include <map>
#include <numeric>
#include <random>

using namespace shoal;
using namespace test;

namespace {

struct Other {
    std::uint32_t value;
};
SHOAL_FIELDS(Other, value);
struct Sum {
    std::uint32_t value;
};
SHOAL_FIELDS(Sum, value);

/// Depends on the order of its arguments, so any reordering shows.
constexpr std::uint32_t mix(std::uint32_t a, std::uint32_t b) { return ((a ^ (a >> 15U)) * 2'654'435'761U) + b; }

enum class Kind : std::uint8_t {
    row,
    lanes,
    chunk,
    marked,
    unmarked,
    lookup,
    write_lookup,
    read,
    fold,
    reduce,
    send,
    receive,
    random,
    state,
    restructure,
    sort,
    sync
};

struct Step {
    Kind kind;
    std::uint32_t salt;
    std::string name;
    std::uint64_t period;
    bool is_conditional;
    /// Names the step just before it.
    bool says_after;
};

void restructure(std::uint32_t salt, Entity entity, Number number, Commands& commands) {
    switch (mix(number.value, salt) % 40) {
    case 0:
        commands.despawn(entity);
        break;
    case 1:
        commands.insert(commands.spawn(Number{salt}, Link{entity, 0}), Other{number.value});
        break;
    case 2:
        commands.insert(entity, Marked{});
        break;
    case 3:
        commands.remove<Marked, Other>(entity);
        break;
    default:
        break;
    }
}

void follow_link(const Link& link, Other& other, Lookup<const Number> numbers) {
    other.value = mix(other.value, numbers.has(link.to) ? numbers.get(link.to).value : 1);
}

void write_through_link(const Link& link, Lookup<Number> numbers) {
    if (numbers.has(link.to)) {
        numbers.modify(link.to, [&](Number& number) { number.value = mix(number.value, link.weight); });
    }
}

/// Passes `use` the body of a step that both sides can run as it is. False if the step is of another kind.
bool with_plain_body(const Step& step, const auto& use) {
    const std::uint32_t salt = step.salt;
    switch (step.kind) {
    case Kind::row:
        use([salt](Number& n, const Other& o) { n.value = mix(n.value, o.value + salt); });
        break;
    case Kind::lanes:
        use([salt](Lanes<Other>& o, const Lanes<Number>& n) { o.value = (o.value * 3U) + n.value + salt; });
        break;
    case Kind::chunk:
        use([](Columns<Number> n) { std::partial_sum(n.value.begin(), n.value.end(), n.value.begin()); });
        break;
    case Kind::marked:
        use([salt](Number& n, With<Marked>) { n.value = mix(salt, n.value); });
        break;
    case Kind::unmarked:
        use([salt](Number& n, Without<Marked>) { n.value = mix(n.value, salt); });
        break;
    case Kind::lookup:
        use(follow_link);
        break;
    case Kind::write_lookup:
        use(write_through_link);
        break;
    case Kind::read:
        use([](Other& o, Res<Total> total, Res<Sum> sum) {
            o.value += mix(static_cast<std::uint32_t>(total->value), sum->value);
        });
        break;
    case Kind::fold:
        use([](const Other& o, ResMut<Total> total) { total->value = (total->value * 31) + o.value; });
        break;
    default:
        return false;
    }
    return true;
}

void sort_by_number(World& world) {
    world.sort_rows<Number>([](const Number& n) { return n.value % 64; });
}

SystemOptions add_special(Schedule& schedule, const Step& step) {
    const std::string& name = step.name;
    switch (step.kind) {
    case Kind::reduce:
        return schedule.add(name, [](const Number& n, Reduce<Sum> sum) { sum.add({n.value % 1000}); });
    case Kind::send:
        return schedule.add(name, [](const Link& link, const Number& n, Outbox<Number> out) { out.send(link.to, n); });
    case Kind::receive:
        return schedule.add(name, [](Other& o, Inbox<Number> inbox) {
            for (const Number& message : inbox) {
                o.value = mix(o.value, message.value);
            }
        });
    case Kind::random:
        return schedule.add(name, [](Number& n, Random random) { n.value += random.below(1000U); });
    case Kind::state:
        return schedule.add(
            name, [](Other& o, SystemState<std::uint32_t> state) { o.value = *state = mix(*state, o.value); });
    case Kind::restructure:
        return schedule.add(name, [salt = step.salt](Entity e, const Number& n, Commands& commands) {
            restructure(salt, e, n, commands);
        });
    default:
        return schedule.add(name, sort_by_number);
    }
}

Schedule build(const std::vector<Step>& steps, const Settings& settings) {
    Schedule schedule(settings);
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[i];
        const auto set_options = [&](SystemOptions options) {
            options.every(step.period);
            if (step.is_conditional) {
                options.run_if([](Res<Total> total) { return total->value % 3 != 0; });
            }
            if (step.says_after) {
                options.after(steps[i - 1].name);
            }
        };
        if (step.kind == Kind::sync) {
            schedule.sync();
        } else if (!with_plain_body(step, [&](auto body) { set_options(schedule.add(step.name, body)); })) {
            set_options(add_special(schedule, step));
        }
    }
    return schedule;
}

class Oracle {
public:
    Oracle(World& world, const std::vector<Step>& steps) : world_(world), steps_(steps), states_(steps.size()) {}

    void run(std::uint64_t step_number) {
        for (std::size_t i = 0; i < steps_.size(); ++i) {
            const Step& step = steps_[i];
            if (step.kind == Kind::sync || (step.says_after && steps_[i - 1].kind == Kind::restructure)) {
                flush();
            }
            const bool is_due =
                step_number % step.period == 0 && (!step.is_conditional || world_.resource<Total>().value % 3 != 0);
            if (is_due && !with_plain_body(step, [this](auto body) { world_.each(body); })) {
                run_special(step, states_[i]);
            }
        }
        flush();
    }

private:
    struct State {
        std::multimap<Entity, std::uint32_t> unread;
        std::uint64_t runs = 0;
        std::uint32_t own = 0;
    };

    void run_special(const Step& step, State& state) {
        std::uint32_t sum = 0;
        const std::uint64_t key = detail::mix_key(detail::mix_key(world_.seed(), step.name), state.runs++);
        switch (step.kind) {
        case Kind::reduce:
            world_.each([&](const Number& n) { sum += n.value % 1000; });
            world_.insert_resource(Sum{sum});
            break;
        case Kind::send:
            world_.each([this](const Link& link, const Number& n) { send(link.to, n.value); });
            break;
        case Kind::receive:
            world_.each([&](Entity e, Other& o) {
                for (auto [message, end] = state.unread.equal_range(e); message != end; ++message) {
                    o.value = mix(o.value, message->second);
                }
            });
            state.unread.clear();
            break;
        case Kind::random:
            world_.each(
                [&](Entity e, Number& n) { n.value += detail::random_stream(key, detail::bits_of(e)).below(1000U); });
            break;
        case Kind::state:
            world_.each([&](Other& o) { o.value = state.own = mix(state.own, o.value); });
            break;
        case Kind::restructure:
            world_.each([&](Entity e, const Number& n) { queued_.emplace_back(step.salt, e, n); });
            break;
        case Kind::sort:
            sort_by_number(world_);
            break;
        default:
            break;
        }
    }

    void send(Entity recipient, std::uint32_t message) {
        for (std::size_t i = 0; i < steps_.size(); ++i) {
            if (steps_[i].kind == Kind::receive) {
                states_[i].unread.emplace(recipient, message);
            }
        }
    }

    void flush() {
        world_.each([this](Commands& commands) {
            for (const auto& [salt, entity, number] : queued_) {
                restructure(salt, entity, number, commands);
            }
        });
        queued_.clear();
    }

    World& world_;
    const std::vector<Step>& steps_;
    std::vector<State> states_;
    std::vector<std::tuple<std::uint32_t, Entity, Number>> queued_;
};

std::vector<Step> random_steps(std::mt19937& random) {
    std::vector<Step> steps;
    bool is_sum_unread = false;
    for (std::size_t i = 0; i < 24; ++i) {
        auto kind = static_cast<Kind>(random() % (static_cast<unsigned>(Kind::sync) + 1));
        kind = kind == Kind::reduce && is_sum_unread ? Kind::read : kind;
        is_sum_unread = kind == Kind::reduce || (is_sum_unread && kind != Kind::read);
        const bool can_say_after = i > 0 && kind != Kind::sync && steps.back().kind != Kind::sync;
        steps.push_back({kind, static_cast<std::uint32_t>(random()), "system " + std::to_string(i),
                         random() % 6 == 0 ? 2U : 1U, random() % 6 == 0, can_say_after && random() % 4 == 0});
    }
    return steps;
}

World random_world(std::mt19937& random) {
    World world(random());
    const auto link = [&] {
        return Link{{static_cast<std::uint32_t>(random() % 4000), 1}, static_cast<std::uint8_t>(random())};
    };
    const auto word = [&] { return static_cast<std::uint32_t>(random()); };
    world.spawn_many(2500, [&](std::size_t) { return std::tuple{Number{word()}, Other{word()}, link()}; });
    world.spawn_many(1100, [&](std::size_t) { return std::tuple{Number{word()}, Other{word()}, Marked{}}; });
    world.spawn_many(700, [&](std::size_t) { return std::tuple{Number{word()}, link()}; });
    world.insert_resource(Total{1});
    world.insert_resource(Sum{0});
    return world;
}

} // namespace

TEST_CASE("a random schedule gives the result of running its systems one at a time") {
    constexpr std::uint64_t step_count = 4;
    const unsigned seed = GENERATE(range(0U, 20U));
    std::mt19937 random(seed);
    const std::vector<Step> steps = random_steps(random);
    const World start = random_world(random);

    World expected = start;
    Oracle oracle(expected, steps);
    for (std::uint64_t step = 0; step < step_count; ++step) {
        oracle.run(step);
    }
    const std::uint64_t expected_hash = expected.hash();
    REQUIRE(expected_hash != start.hash());

    for (const Settings& settings : varied_settings()) {
        CAPTURE(seed, describe(settings));
        World world = start;
        Schedule schedule = build(steps, settings);
        for (std::uint64_t step = 0; step < step_count; ++step) {
            if (step == settings.grain) {
                settings.fusion ? static_cast<void>(world = World(world)) : reload(world);
                schedule = build(steps, settings);
            }
            schedule.run(world);
        }
        world.validate();
        REQUIRE(world.hash() == expected_hash);
        REQUIRE(world.skipped_commands() == expected.skipped_commands());
    }
}
