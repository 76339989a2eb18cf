#pragma once

// What a world should hold and report, kept in standard containers by the plainest means. It knows entities by keys of
// its own and every value as a number, and applies each operation at once, as if no batch existed.

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace test::model {

using Key = std::uint32_t;
inline constexpr Key nobody = 0;

/// A component or relation type.
enum Kind : std::uint8_t { mood, name, note, position, serial, runtime, off, child_of, likes, owns };
inline constexpr std::array component_kinds{mood, name, note, position, serial, runtime, off};
inline constexpr std::array relation_kinds{child_of, likes, owns};

constexpr bool is_exclusive(Kind relation) { return relation != likes; }
/// `owns` is acyclic too, and `likes` takes its sources with it too: each rule meets each other.
constexpr bool is_acyclic(Kind relation) { return relation != likes; }
constexpr bool kills_sources(Kind relation) { return relation != owns; }

struct Cell {
    std::uint32_t value;
    /// In eras, which the test counts.
    std::uint32_t added;
    std::uint32_t changed;
};

struct Edge {
    Kind relation;
    Key source;
    Key target;
    std::uint32_t value;
};

struct Happening {
    char what;
    Kind kind;
    Key entity;
    Key target;
    std::uint32_t value;
    std::uint32_t old_value;

    friend std::strong_ordering operator<=>(const Happening&, const Happening&) = default;
};

struct Model {
    std::map<Key, std::map<Kind, Cell>> entities;
    std::map<Kind, Key> resources;
    /// Oldest first.
    std::vector<Edge> edges;
    std::map<Kind, std::multiset<Key>> removals;
    /// In order, except for what deaths cause.
    std::vector<Happening> events;
    std::multiset<Happening> death_events;
    std::uint32_t era = 1;
    std::uint64_t skipped = 0;

    [[nodiscard]] bool is_resource(Key key) const {
        return std::ranges::any_of(resources, [key](const auto& entry) { return entry.second == key; });
    }

    void insert(Key key, Kind kind, std::uint32_t value) {
        const auto [cell, is_new] = entities.at(key).try_emplace(kind, Cell{0, era, era});
        events.push_back({is_new ? '+' : '=', kind, key, nobody, value, cell->second.value});
        cell->second.value = value;
        cell->second.changed = era;
    }

    void remove(Key key, Kind kind) {
        if (resources.contains(kind) && resources.at(kind) == key) {
            despawn(key);
        } else if (const auto cell = entities.at(key).extract(kind)) {
            events.push_back({'-', kind, key, nobody, cell.mapped().value, 0});
            removals[kind].insert(key);
        }
    }

    void despawn(Key first, bool cascades = true) {
        for (std::deque<Key> dying{first}; !dying.empty(); dying.pop_front()) {
            const Key key = dying.front();
            const auto entity = entities.extract(key);
            if (!entity) {
                continue;
            }
            for (const auto& [kind, cell] : entity.mapped()) {
                death_events.insert({'-', kind, key, nobody, cell.value, 0});
                removals[kind].insert(key);
            }
            std::erase_if(resources, [key](const auto& entry) { return entry.second == key; });
            std::erase_if(edges, [&](const Edge& edge) {
                if (cascades && edge.target == key && kills_sources(edge.relation)) {
                    dying.push_back(edge.source);
                }
                const bool goes = edge.source == key || edge.target == key;
                if (goes) {
                    death_events.insert({'u', edge.relation, edge.source, edge.target, edge.value, 0});
                }
                return goes;
            });
        }
    }

    [[nodiscard]] std::vector<Key> far_ends(Kind relation, Key key, Key Edge::* near, Key Edge::* far) const {
        std::vector<Key> keys;
        for (const Edge& edge : edges) {
            if (edge.relation == relation && edge.*near == key) {
                keys.push_back(edge.*far);
            }
        }
        return keys;
    }

    [[nodiscard]] bool would_loop(Kind relation, Key source, Key target) const {
        for (std::vector<Key> above{target}; is_acyclic(relation) && !above.empty();
             above = far_ends(relation, above.front(), &Edge::source, &Edge::target)) {
            if (above.front() == source) {
                return true;
            }
        }
        return false;
    }

    void relate(Kind relation, Key source, Key target, std::uint32_t value) {
        const auto old = std::ranges::find_if(edges, [&](const Edge& edge) {
            return edge.relation == relation && edge.source == source &&
                   (is_exclusive(relation) || edge.target == target);
        });
        if (old != edges.end() && old->target == target) {
            if (relation == child_of) {
                return; // With no payload, there is nothing to replace.
            }
            events.push_back({'u', relation, source, target, std::exchange(old->value, value), 0});
        } else {
            if (old != edges.end()) {
                unrelate(relation, source, old->target);
            }
            edges.push_back({relation, source, target, value});
        }
        events.push_back({'r', relation, source, target, value, 0});
    }

    void unrelate(Kind relation, Key source, Key target) {
        std::erase_if(edges, [&](const Edge& edge) {
            const bool goes = edge.relation == relation && edge.source == source && edge.target == target;
            if (goes) {
                events.push_back({'u', relation, source, target, edge.value, 0});
            }
            return goes;
        });
    }
};

} // namespace test::model
