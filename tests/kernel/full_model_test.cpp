// Random operations of every kind, typed and by id, direct and queued, against the model.

#include "kernel/model_checker.hpp"
#include "support/files.hpp"

#include <shoal/scheduler.hpp>

#include <random>
#include <set>

namespace test::model {
namespace {

using namespace shoal;

/// A direct call by id goes through `Untyped`, and a queued one to the same `Commands`.
Untyped by_id(World& world) { return Untyped(world); }
Commands& by_id(Commands& commands) { return commands; }

/// Which kinds have listeners, and which have logs of removals, with a bit for each `Kind`.
struct Mix {
    unsigned listened;
    unsigned logged;
    /// The most commands in a batch, and the threads that apply it.
    std::uint32_t batch_size = 50;
    std::size_t threads = 1;
};

class FullFuzzer {
public:
    FullFuzzer(unsigned seed, Mix mix) : random_(seed), mix_(mix) {
        world_.declare_relation<Likes>({.on_target_death = OnTargetDeath::despawn_source});
        world_.declare_relation<Owns>({.exclusive = true, .acyclic = true});
        for (const Kind kind : component_kinds) {
            if (is_logged(kind)) {
                Untyped(world_).enable_change_detection(type_of(kind), Detect::removed);
            }
            listen(kind, {{EventKind::add, '+'}, {EventKind::replace, '='}, {EventKind::remove, '-'}});
        }
        for (const Kind kind : relation_kinds) {
            listen(kind, {{EventKind::relate, 'r'}, {EventKind::unrelate, 'u'}});
        }
    }

    void step() {
        const std::uint32_t choice = below(200);
        if (choice < 130) {
            change(world_);
        } else if (choice < 160) {
            run_batch();
        } else if (choice < 180) {
            write();
        } else {
            housekeep(choice - 180);
        }
        learn_handles();
        check_events();
    }

    void check() {
        Checker(world_, model_, ledger_, below(model_.era)).check();
        const Kind kind = any_of(component_kinds);
        if (!is_logged(kind)) {
            return;
        }
        const std::vector<Key> removed = ledger_.keys_of(Untyped(world_).take_removals(type_of(kind)));
        // An entity that was born and died in one batch was never seen, and stands as `nobody`.
        std::multiset<Key> expected;
        for (const Key key : std::exchange(model_.removals[kind], {})) {
            expected.insert(known(key));
        }
        REQUIRE(std::multiset(removed.begin(), removed.end()) == expected);
    }

    [[nodiscard]] std::vector<Entity> storage_order() const { return UntypedReader(world_).entities(); }

private:
    struct Heard {
        Happening happening;
        Entity entity;
        Entity target;
    };

    [[nodiscard]] bool is_logged(Kind kind) const { return ((mix_.logged >> kind) & 1U) != 0; }
    [[nodiscard]] bool is_listened(Kind kind) const { return ((mix_.listened >> kind) & 1U) != 0; }
    std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
    Kind any_of(const auto& kinds) { return kinds[below(kinds.size())]; }
    std::uint32_t any_number(Kind kind) { return kind == off || kind == child_of ? 0 : below(1000); }
    /// Leans to recent keys, so that one batch often names one entity several times.
    Key any_key() { return last_key_ - below(std::min(last_key_, below(2) == 0 ? 60U : 6U)); }
    [[nodiscard]] Key known(Key key) const { return ledger_.handles.contains(key) ? key : nobody; }

    void listen(Kind kind, const std::map<EventKind, char>& events) {
        for (const auto& [event_kind, what] : is_listened(kind) ? events : std::map<EventKind, char>()) {
            Untyped(world_).observe(type_of(kind), event_kind, [this, kind, letter = what](const UntypedEvent& event) {
                const std::uint32_t old = event.old_value != nullptr ? number_in(kind, *event.old_value) : 0;
                heard_.push_back({{letter, kind, 0, 0, number_in(kind, event.value), old}, event.entity, event.target});
                all_were_alive_ = all_were_alive_ && event.world.alive(event.entity);
            });
        }
    }

    void change(auto& target) {
        const std::uint32_t choice = last_key_ == 0 ? 0 : below(24);
        const Kind kind = any_of(component_kinds);
        if (choice < 5) {
            spawn(target, kind, any_number(kind));
        } else if (choice == 5) {
            change_resource(target, kind, any_number(kind));
        } else if (const Key key = any_key(); choice < 15) {
            attempt(target, {key}, [&] { change_entity(target, choice, key, kind); });
        } else {
            const Key other = any_key();
            attempt(target, {key, other}, [&] { change_link(target, choice, key, other); });
        }
    }

    /// On a dead entity a direct call throws, and a queued one is skipped.
    template <class Target>
    void attempt(Target& /*target*/, std::initializer_list<Key> keys, const std::function<void()>& operation) {
        if (!std::ranges::all_of(keys, [this](Key key) { return ledger_.handles.contains(key); })) {
            return;
        }
        applies_ = std::ranges::all_of(keys, [this](Key key) { return model_.entities.contains(key); });
        if (!applies_ && std::same_as<Target, World>) {
            CHECK_REFUSED(operation(), "not alive");
        } else {
            model_.skipped += applies_ ? 0 : 1;
            operation();
        }
    }

    void spawn(auto& target, Kind kind, std::uint32_t number) {
        const Key key = ++last_key_;
        with_value(kind, number, [&]<class T>(const T& value) {
            if constexpr (ById<T>) {
                by_id(target).insert(ledger_.handles[key] = target.spawn(Number{key}), value);
            } else {
                ledger_.handles[key] = target.spawn(Number{key}, value);
            }
        });
        model_.entities[key];
        model_.insert(key, kind, number);
    }

    void change_resource(auto& target, Kind kind, std::uint32_t number) {
        if (below(3) == 0) {
            by_id(target).remove_resource(type_of(kind));
            if (model_.resources.contains(kind)) {
                model_.despawn(model_.resources.at(kind));
            }
            return;
        }
        by_id(target).insert_resource(untyped_value(kind, number));
        if (!model_.resources.contains(kind)) {
            model_.entities[model_.resources[kind] = ++last_key_];
        }
        model_.insert(model_.resources.at(kind), kind, number);
    }

    void change_entity(auto& target, std::uint32_t choice, Key key, Kind kind) {
        const Entity entity = ledger_.handles.at(key);
        const std::uint32_t number = any_number(kind);
        const bool inserts = choice < 11;
        if (choice == 14) {
            target.despawn(entity);
            applies_ ? model_.despawn(key) : void();
            return;
        }
        with_value(kind, number, [&]<class T>(const T& value) {
            if constexpr (ById<T>) {
                inserts ? by_id(target).insert(entity, value) : by_id(target).remove(entity, value.type());
            } else {
                inserts ? target.insert(entity, value) : target.template remove<T>(entity);
            }
        });
        if (applies_) {
            inserts ? model_.insert(key, kind, number) : model_.remove(key, kind);
        }
    }

    template <class Target>
    void change_link(Target& target, std::uint32_t choice, Key source, Key other) {
        const Kind relation = any_of(relation_kinds);
        const std::uint32_t number = any_number(relation);
        const bool relates = choice < 22;
        const auto operation = [&] {
            with_payload(relation, number, [&]<class R>(const R& payload) {
                const Entity from = ledger_.handles.at(source);
                const Entity to = ledger_.handles.at(other);
                relates ? target.relate(from, to, payload) : target.template unrelate<R>(from, to);
            });
        };
        if (!applies_) {
            operation();
        } else if (!relates || !model_.would_loop(relation, source, other)) {
            operation();
            relates ? model_.relate(relation, source, other, number) : model_.unrelate(relation, source, other);
        } else if (std::same_as<Target, World>) {
            CHECK_REFUSED(operation(), "cycle");
        } else if (below(mix_.batch_size / 6) == 0) {
            operation();
            batch_is_doomed_ = true;
        }
    }

    /// A batch with a cycle in it must leave no trace.
    void run_batch() {
        const Model before = model_;
        const auto apply = [this] {
            const auto queue = [this](Commands& commands) {
                for (std::uint32_t i = below(mix_.batch_size); i > 0; --i) {
                    change(commands);
                }
            };
            Schedule schedule(Settings{.threads = mix_.threads});
            schedule.add("queue", queue);
            mix_.batch_size > 50 ? schedule.run(world_) : world_.each(queue);
        };
        batch_is_doomed_ = false;
        try {
            apply();
            REQUIRE_FALSE(batch_is_doomed_);
        } catch (const Error& error) {
            INFO(error.what());
            REQUIRE(batch_is_doomed_);
            model_ = before;
        }
    }

    void write() {
        const std::uint32_t salt = below(1000);
        world_.each([](Position& p, With<Mood>) { p.y += 1; });
        world_.each([salt](Mut<Mood> value) { value.set_if_different({value->value % 3 == 0 ? salt : value->value}); });
        for (auto& [key, cells] : model_.entities) {
            if (cells.contains(off) || !cells.contains(mood)) {
                continue;
            }
            if (cells.contains(position)) {
                cells[position] = {cells[position].value + 1, cells[position].added, model_.era};
            }
            if (cells[mood].value % 3 == 0 && cells[mood].value != salt) {
                cells[mood] = {salt, cells[mood].added, model_.era};
            }
        }
    }

    void housekeep(std::uint32_t choice) {
        if (choice < 9) {
            ledger_.end_era(model_, world_.advance_tick(choice < 6 ? 1 : 3'000'000'000ULL * (choice - 5)));
            ++model_.era;
        } else if (choice < 13) {
            detect(any_of(component_kinds));
        } else if (choice < 15) {
            world_.sort_rows<Number>([salt = below(1000)](const Number& key) { return key.value * salt % 97; });
        } else if (choice < 17) {
            world_.trim();
        } else if (choice < 19) {
            const std::uint64_t hash = world_.hash();
            choice == 17 ? static_cast<void>(world_ = World(world_)) : reload(world_);
            REQUIRE(world_.hash() == hash);
        } else if (below(3) == 0) {
            world_.clear();
            for (const auto& [key, cells] : Model(model_).entities) {
                model_.is_resource(key) ? void() : model_.despawn(key, false);
            }
        }
    }

    void detect(Kind kind) {
        Untyped(world_).enable_change_detection(type_of(kind));
        const bool is_new = ledger_.detected.insert(kind).second;
        for (auto& [key, cells] : model_.entities) {
            if (is_new && cells.contains(kind)) {
                cells[kind] = {cells[kind].value, model_.era, model_.era};
            }
        }
    }

    /// Replaces the last batch's placeholders.
    void learn_handles() {
        std::erase_if(ledger_.handles, [](const auto& entry) { return detail::is_placeholder(entry.second); });
        world_.each([this](Entity entity, const Number& key, OnOrOff) { ledger_.handles[key.value] = entity; });
        for (const auto& [kind, key] : model_.resources) {
            ledger_.handles[key] = Untyped(world_).resource_entity(type_of(kind));
        }
        for (const auto& [key, handle] : ledger_.handles) {
            ledger_.keys[handle] = key;
        }
    }

    /// Leaving out those of deaths, whose order the model doesn't predict, the sequences must be the same.
    void check_events() {
        const auto as_known = [this](Happening happening) {
            happening.entity = known(happening.entity);
            happening.target = known(happening.target);
            return happening;
        };
        const auto is_unheard = [this](const Happening& happening) { return !is_listened(happening.kind); };
        std::erase_if(model_.events, is_unheard);
        std::erase_if(model_.death_events, is_unheard);
        std::vector<Happening> ordered;
        std::ranges::transform(std::exchange(model_.events, {}), std::back_inserter(ordered), as_known);
        std::multiset<Happening> all(ordered.begin(), ordered.end());
        std::ranges::transform(std::exchange(model_.death_events, {}), std::inserter(all, all.end()), as_known);

        std::multiset<Happening> all_heard;
        auto next = ordered.begin();
        for (auto [happening, entity, target] : std::exchange(heard_, {})) {
            happening.entity = ledger_.keys.contains(entity) ? ledger_.keys.at(entity) : nobody;
            happening.target = ledger_.keys.contains(target) ? ledger_.keys.at(target) : nobody;
            all_heard.insert(happening);
            next += next != ordered.end() && *next == happening ? 1 : 0;
        }
        REQUIRE((all_heard == all && next == ordered.end() && all_were_alive_));
    }

    std::mt19937 random_;
    Mix mix_;
    Model model_;
    Ledger ledger_;
    std::vector<Heard> heard_;
    World world_;
    Key last_key_ = 0;
    /// Whether the operation under way names only living entities.
    bool applies_ = false;
    bool batch_is_doomed_ = false;
    bool all_were_alive_ = true;
};

/// Neither listeners, logs nor threads may change ids or storage order.
void play_twins(unsigned seed, Mix first, Mix second, int steps) {
    std::array<FullFuzzer, 2> twins{FullFuzzer(seed, first), FullFuzzer(seed, second)};
    for (int step = 0; step < steps; ++step) {
        CAPTURE(seed, step);
        for (FullFuzzer& fuzzer : twins) {
            fuzzer.step();
            if (step % 12 == 0) {
                fuzzer.check();
            }
        }
        REQUIRE((twins[0].storage_order() == twins[1].storage_order()));
    }
}

} // namespace

TEST_CASE("ticks, events, links, resources and every kind of component follow a plain model") {
    const unsigned seed = GENERATE(range(0U, 20U));
    std::mt19937 random(seed);
    const auto some = [&random] { return static_cast<unsigned>(random()); };
    // Every other seed pits a world that tracks nothing against one that tracks all.
    const std::array picks{some(), some(), some(), some()};
    seed % 2 == 0 ? play_twins(seed, {0, 0}, {~0U, ~0U}, 400)
                  : play_twins(seed, {picks[0], picks[1]}, {picks[2] & picks[3], 0}, 400);
}

TEST_CASE("large batches of every kind of command follow a plain model on any threads") {
    const unsigned seed = GENERATE(range(0U, 3U));
    const auto some = static_cast<unsigned>(std::mt19937(seed)());
    play_twins(seed, {0, 0, 9000, 1}, {some, ~some, 9000, 3}, 25);
}

} // namespace test::model
