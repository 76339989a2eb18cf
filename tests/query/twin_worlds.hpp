#pragma once

// A world and an SQLite database that get the same random changes.

#include "support/catch.hpp"

#include <shoal/query.hpp>

#include <sqlite3.h>

#include <random>

namespace twins {

using namespace shoal;

struct A {};
struct B {};
struct S {
    std::int8_t level;
};
SHOAL_FIELDS(S, level);
SHOAL_SPARSE(S);
struct V {
    float x, y;
};
SHOAL_FIELDS(V, x, y);
struct R {};
/// Exclusive.
struct X {};
struct P {
    int weight;
};
SHOAL_FIELDS(P, weight);

using Near = SpatialIndex<V, Without<B>>;

/// Entity indices, and -1 for null.
using Rows = std::vector<std::vector<int>>;

class Dice {
public:
    explicit Dice(std::uint32_t seed) : engine_(seed) {}

    std::size_t below(std::size_t bound) { return engine_() % bound; }
    template <std::ranges::random_access_range Choices>
    auto among(const Choices& choices) {
        return choices[below(std::size(choices))];
    }
    std::mt19937& engine() { return engine_; }

private:
    std::mt19937 engine_;
};

class TwinWorlds {
public:
    TwinWorlds(std::uint32_t seed, std::size_t entities, std::size_t changes)
        : dice_(seed), side_(3 + static_cast<std::size_t>(std::sqrt(entities))) {
        sqlite3_open(":memory:", &database_);
        for (const std::string table : {"alive", "A", "B", "SwitchedOff", "changed"}) {
            execute("CREATE TABLE " + table + " (id INTEGER PRIMARY KEY)");
        }
        execute("CREATE TABLE S (id INTEGER PRIMARY KEY, level); CREATE TABLE V (id INTEGER PRIMARY KEY, x, y);"
                "CREATE VIEW awake AS SELECT id FROM alive WHERE id NOT IN SwitchedOff");
        for (const std::string table : {"R", "X", "P", "X_path", "P_path", "near"}) {
            execute("CREATE TABLE " + table + " (s INTEGER, t INTEGER, weight, PRIMARY KEY (s, t)) WITHOUT ROWID");
            execute(std::string("CREATE INDEX back_").append(table).append(" ON ").append(table).append(" (t, s)"));
        }
        world.declare_relation<X>({.exclusive = true});
        world.enable_change_detection<V>();
        world.insert_resource(Near());
        while (entities_.size() < entities) {
            spawn();
        }
        change(changes);
    }
    TwinWorlds(const TwinWorlds&) = delete;
    ~TwinWorlds() { sqlite3_close(database_); }

    void change(std::size_t count) {
        since = world.advance_tick();
        execute("DELETE FROM changed");
        for (std::size_t i = 0; i < count; ++i) {
            change_one(count < 100);
        }
        for (const std::string links : {"X", "P"}) {
            execute(std::string("DELETE FROM ")
                        .append(links)
                        .append("_path; WITH RECURSIVE walk(s, t) AS (SELECT s, t FROM ")
                        .append(links)
                        .append(" UNION SELECT walk.s, l.t FROM walk JOIN ")
                        .append(links)
                        .append(" l ON l.s = walk.t) INSERT INTO ")
                        .append(links)
                        .append("_path SELECT s, t, 0 FROM walk"));
        }
        execute(
            "DELETE FROM near; INSERT INTO near SELECT a.id, b.id, 0 FROM V a, V b WHERE b.id NOT IN B AND b.id NOT IN "
            "SwitchedOff AND (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) <= 4");
    }

    Rows select(const std::string& sql) {
        Rows rows;
        const auto add_row = [](void* all, int count, char** cells, char** /*names*/) {
            std::vector<int>& row = static_cast<Rows*>(all)->emplace_back();
            std::transform(cells, cells + count, std::back_inserter(row),
                           [](const char* cell) { return cell != nullptr ? std::stoi(cell) : -1; });
            return 0;
        };
        if (sqlite3_exec(database_, sql.c_str(), add_row, &rows, nullptr) != SQLITE_OK) {
            FAIL(sqlite3_errmsg(database_) << " in " << sql);
        }
        return rows;
    }

    [[nodiscard]] Entity entity_at(int index) const { return *std::ranges::find(entities_, index, &Entity::index); }

    World world;
    ChangeTick since{};

private:
    void execute(const std::string& sql) { select(sql); }
    static std::string id(Entity entity) { return std::to_string(entity.index); }

    void spawn() {
        entities_.push_back(world.spawn());
        execute("INSERT INTO alive VALUES (" + id(entities_.back()) + ")");
    }

    void despawn(Entity entity) {
        world.despawn(entity);
        std::erase(entities_, entity);
        for (const std::string table : {"alive", "A", "B", "S", "V", "SwitchedOff", "changed"}) {
            execute("DELETE FROM " + table + " WHERE id = " + id(entity));
        }
        for (const std::string table : {"R", "X", "P"}) {
            execute("DELETE FROM " + table + " WHERE s = " + id(entity) + " OR t = " + id(entity));
        }
    }

    template <class T>
    void set(const std::string& table, Entity entity, bool has, T value, const std::string& fields = "") {
        has ? world.insert(entity, value) : world.remove<T>(entity);
        execute(has ? "REPLACE INTO " + table + " VALUES (" + id(entity) + fields + ")"
                    : "DELETE FROM " + table + " WHERE id = " + id(entity));
    }

    template <class Relation>
    void link(const std::string& table, Entity source, Entity target, Relation payload = {}, int weight = 0) {
        world.relate(source, target, payload);
        execute("REPLACE INTO " + table + " VALUES (" + id(source) + ", " + id(target) + ", " + std::to_string(weight) +
                ")");
    }

    void change_component(Entity entity) {
        const bool has = dice_.below(3) != 0;
        const auto x = static_cast<int>(dice_.below(side_));
        const auto y = static_cast<int>(dice_.below(side_));
        switch (dice_.below(5)) {
        case 0:
            set("A", entity, has, A{});
            break;
        case 1:
            set("B", entity, !has, B{});
            break;
        case 2:
            set("S", entity, has, S{static_cast<std::int8_t>((x % 5) - 2)}, ", " + std::to_string((x % 5) - 2));
            break;
        case 3:
            set("SwitchedOff", entity, may_switch_off_ && x == 0, SwitchedOff{});
            break;
        default:
            execute((has ? "REPLACE INTO changed VALUES (" : "DELETE FROM changed WHERE id = (") + id(entity) + ")");
            set("V", entity, has, V{static_cast<float>(x), static_cast<float>(y)},
                ", " + std::to_string(x) + ", " + std::to_string(y));
            break;
        }
    }

    void change_one(bool may_despawn) {
        const Entity source = dice_.below(12) == 0 ? entities_[0] : dice_.among(entities_);
        const Entity target = dice_.below(12) == 0 ? entities_[1] : dice_.among(entities_);
        const std::size_t roll = dice_.below(40);
        if (roll < 16) {
            link<R>("R", source, target);
        } else if (roll < 19) {
            execute("DELETE FROM X WHERE s = " + id(source));
            link<X>("X", source, target);
        } else if (const auto weight = static_cast<int>(dice_.below(4)); roll < 21) {
            link("P", source, target, P{weight}, weight);
        } else if (const std::vector<Entity> old = world.targets<R>(source); roll < 23 && !old.empty()) {
            const Entity lost = dice_.among(old);
            world.unrelate<R>(source, lost);
            execute("DELETE FROM R WHERE s = " + id(source) + " AND t = " + id(lost));
        } else if (roll == 23 && may_despawn) {
            spawn();
            despawn(source);
        } else {
            change_component(source);
        }
    }

    Dice dice_;
    std::size_t side_;
    bool may_switch_off_ = dice_.below(2) == 0;
    sqlite3* database_ = nullptr;
    std::vector<Entity> entities_;
};

} // namespace twins
