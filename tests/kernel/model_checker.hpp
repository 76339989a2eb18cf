#pragma once

// Compares all that a world shows with its model.

#include "kernel/model_types.hpp"
#include "support/catch.hpp"

#include <set>

namespace test::model {

/// What the fuzzer knows about a world besides its model.
struct Ledger {
    std::map<Key, shoal::Entity> handles;
    std::map<shoal::Entity, Key> keys{{shoal::Entity{}, nobody}};
    /// The tick that ended each era.
    std::vector<shoal::ChangeTick> era_ends{shoal::ChangeTick{}};
    std::set<Kind> detected;
    /// Each era that ended with an entity switched off.
    std::set<std::pair<Key, std::uint32_t>> eras_off;

    void end_era(const Model& model, shoal::ChangeTick tick) {
        era_ends.push_back(tick);
        for (const auto& [key, cells] : model.entities) {
            if (cells.contains(off)) {
                eras_off.emplace(key, model.era);
            }
        }
    }
    /// The last era whose changes to the entity a reader has seen, if it skips those that are off.
    [[nodiscard]] std::uint32_t era_seen(Key key, std::uint32_t era) const {
        while (eras_off.contains({key, era})) {
            --era;
        }
        return era;
    }

    [[nodiscard]] std::vector<Key> keys_of(const auto& entities) const {
        std::vector<Key> found;
        std::ranges::transform(entities, std::back_inserter(found), [this](shoal::Entity entity) {
            return keys.contains(entity) ? keys.at(entity) : nobody;
        });
        return found;
    }
};

class Checker {
public:
    Checker(const shoal::World& world, const Model& model, const Ledger& ledger, std::uint32_t era)
        : world_(world), by_id_(world), model_(model), ledger_(ledger), era_(era) {}

    void check() const {
        world_.validate();
        REQUIRE(by_id_.entities().size() == model_.entities.size());
        REQUIRE(world_.skipped_commands() == model_.skipped);
        bool agrees = true;
        for (const auto& [key, handle] : ledger_.handles) {
            agrees = agrees && world_.alive(handle) == model_.entities.contains(key);
        }
        REQUIRE(agrees);
        for (const auto& [key, cells] : model_.entities) {
            CAPTURE(key);
            REQUIRE(components_agree(key, cells));
        }
        check_resources();
        check_queries();
        check_links<shoal::ChildOf>(child_of);
        check_links<Likes>(likes);
        check_links<Owns>(owns);
    }

private:
    using Cells = std::map<Kind, Cell>;

    [[nodiscard]] shoal::ChangeTick since() const { return ledger_.era_ends[era_]; }

    [[nodiscard]] bool components_agree(Key key, const Cells& cells) const {
        const shoal::Entity entity = ledger_.handles.at(key);
        return by_id_.components_of(entity).size() == cells.size() + 1 && // Its key, or the resource marker.
               std::ranges::all_of(cells, [&](const auto& entry) {
                   const auto& [kind, cell] = entry;
                   const shoal::ChangeTicks ticks = by_id_.ticks(entity, type_of(kind), since());
                   return number_in(kind, by_id_.get(entity, type_of(kind))) == cell.value &&
                          (ledger_.detected.contains(kind)
                               ? ticks.is_added() == (cell.added > era_) && ticks.is_changed() == (cell.changed > era_)
                               : !ticks.has(shoal::Detect::added) && !ticks.has(shoal::Detect::changed));
               });
    }

    void check_resources() const {
        REQUIRE(by_id_.resources().size() == model_.resources.size());
        for (const auto& [kind, key] : model_.resources) {
            REQUIRE(by_id_.resource_entity(type_of(kind)) == ledger_.handles.at(key));
            with_value(kind, model_.entities.at(key).at(kind).value, [&]<class T>(const T& value) {
                if constexpr (!ById<T> && !std::is_empty_v<T>) {
                    REQUIRE(world_.resource<T>() == value);
                }
            });
        }
    }

    template <class... Filters>
    void check_query(const std::function<bool(Key, const Cells&)>& passes) const {
        std::multiset<Key> seen;
        world_.each_since(since(), [&](shoal::Entity entity, Filters...) { seen.insert(ledger_.keys.at(entity)); });
        std::multiset<Key> expected;
        for (const auto& [key, cells] : model_.entities) {
            if (passes(key, cells)) {
                expected.insert(key);
            }
        }
        REQUIRE(seen == expected);
    }

    void check_queries() const {
        using namespace shoal;
        const auto is_newer = [this](const Cells& cells, Kind kind, std::uint32_t Cell::* tick) {
            return cells.contains(kind) && cells.at(kind).*tick > era_;
        };
        check_query<>([&](Key key, const Cells& cells) { return !model_.is_resource(key) && !cells.contains(off); });
        check_query<With<SwitchedOff>>([](Key, const Cells& cells) { return cells.contains(off); });
        check_query<const Mood&, Without<Note, IsResource>, OnOrOff>([&](Key key, const Cells& cells) {
            return cells.contains(mood) && !cells.contains(note) && !model_.is_resource(key);
        });
        if (ledger_.detected.contains(position)) {
            check_query<Changed<Position>>([&](Key key, const Cells& cells) {
                return cells.contains(position) && cells.at(position).changed > ledger_.era_seen(key, era_) &&
                       !cells.contains(off);
            });
            check_query<Added<Position>, With<Note>, OnOrOff>([&](Key, const Cells& cells) {
                return is_newer(cells, position, &Cell::added) && cells.contains(note);
            });
        }
        if (ledger_.detected.contains(mood)) {
            check_query<Changed<Mood>, OnOrOff>(
                [&](Key, const Cells& cells) { return is_newer(cells, mood, &Cell::changed); });
        }
    }

    template <class R>
    void check_links(Kind relation) const {
        using namespace shoal;
        bool agrees = true;
        const auto compare = [&](Entity entity, TargetsOf<R> targets, SourcesOf<R> sources, const IsResource*,
                                 OnOrOff) {
            const Key key = ledger_.keys.at(entity);
            agrees = agrees &&
                     ledger_.keys_of(targets) == model_.far_ends(relation, key, &Edge::source, &Edge::target) &&
                     ledger_.keys_of(sources) == model_.far_ends(relation, key, &Edge::target, &Edge::source) &&
                     std::ranges::equal(targets, world_.targets<R>(entity)) &&
                     std::ranges::equal(sources, world_.sources<R>(entity));
        };
        world_.each(compare);
        for (const Edge& edge : model_.edges) {
            agrees =
                agrees &&
                (edge.relation != relation ||
                 number_in(relation, by_id_.payload(ledger_.handles.at(edge.source), ledger_.handles.at(edge.target),
                                                    type_of(relation))) == edge.value);
        }
        CAPTURE(relation);
        REQUIRE(agrees);
    }

    const shoal::World& world_;
    shoal::UntypedReader by_id_;
    const Model& model_;
    const Ledger& ledger_;
    /// Changes after this one count as new.
    std::uint32_t era_;
};

} // namespace test::model
