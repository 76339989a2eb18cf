#pragma once

// A frame of game logic: integer state machines, and a random number generator in each entity.

#include <shoal/kernel.hpp>

#include <algorithm>
#include <cstdint>
#include <tuple>

namespace shoal::bench::everyday::skirmish {

enum class Mood : std::uint8_t { idle, wandering, fighting, fleeing };
enum class Status : std::uint8_t { spawning, alive, dead };

struct Tile {
    std::int32_t x, y;
};
SHOAL_FIELDS(Tile, x, y);
struct Heading {
    std::int32_t x, y;
};
SHOAL_FIELDS(Heading, x, y);
struct Dice {
    std::uint32_t state;

    /// A number below `sides`, from an xorshift generator.
    std::int32_t roll(std::uint32_t sides) noexcept {
        state ^= state << 13U;
        state ^= state >> 17U;
        state ^= state << 5U;
        return static_cast<std::int32_t>(state % sides);
    }
};
SHOAL_FIELDS(Dice, state);
struct Mind {
    Mood mood;
    std::int32_t patience;
};
SHOAL_FIELDS(Mind, mood, patience);
struct Health {
    std::int32_t points, maximum;
    Status status;
};
SHOAL_FIELDS(Health, points, maximum, status);
struct Armor {
    std::int32_t defence;
};
SHOAL_FIELDS(Armor, defence);
struct Sprite {
    char glyph;
};
SHOAL_FIELDS(Sprite, glyph);

inline constexpr std::int32_t map_side = 1024;

inline constexpr auto think = [](Mind& mind, Dice& dice) {
    if (--mind.patience > 0) {
        return;
    }
    switch (mind.mood) {
    case Mood::idle:
        mind = {Mood::wandering, 4 + dice.roll(12)};
        break;
    case Mood::wandering:
        mind = dice.roll(3) == 0 ? Mind{Mood::idle, 2} : Mind{Mood::fighting, 1 + dice.roll(6)};
        break;
    case Mood::fighting:
        mind = {dice.roll(2) == 0 ? Mood::fleeing : Mood::wandering, 3};
        break;
    case Mood::fleeing:
        mind = {Mood::idle, 1 + dice.roll(5)};
        break;
    }
};

inline constexpr auto steer = [](Heading& heading, const Mind& mind, Dice& dice) {
    if (mind.mood == Mood::wandering) {
        if (dice.roll(4) == 0) {
            heading = {dice.roll(3) - 1, dice.roll(3) - 1};
        }
    } else if (mind.mood == Mood::fleeing) {
        heading = {heading.x > 0 ? 2 : -2, heading.y > 0 ? 2 : -2};
    } else {
        heading = {0, 0};
    }
};

inline constexpr auto walk = [](Tile& tile, const Heading& heading) {
    tile = {std::clamp(tile.x + heading.x, 0, map_side), std::clamp(tile.y + heading.y, 0, map_side)};
};

inline constexpr auto fight = [](Health& health, const Mind& mind, const Armor& armor, Dice& dice) {
    if (health.status == Status::alive && mind.mood == Mood::fighting) {
        if (const std::int32_t damage = dice.roll(20) - armor.defence; damage > 0) {
            health.points -= damage;
        }
    }
};

inline constexpr auto live_or_die = [](Health& health) {
    if (health.status == Status::spawning) {
        health = {health.maximum, health.maximum, Status::alive};
    } else if (health.points <= 0) {
        health.status = Status::dead;
    } else if (health.points < health.maximum / 2) {
        ++health.points;
    }
};

inline constexpr auto respawn = [](Health& health, Tile& tile, Dice& dice) {
    if (health.status == Status::dead && dice.roll(8) == 0) {
        health.status = Status::spawning;
        tile = {dice.roll(map_side), dice.roll(map_side)};
    }
};

inline constexpr auto draw = [](Sprite& sprite, const Health& health, const Mind& mind) {
    if (health.status != Status::alive) {
        sprite.glyph = health.status == Status::dead ? '+' : '_';
    } else {
        sprite.glyph = mind.mood == Mood::fighting ? '!' : '@';
    }
};

inline constexpr std::tuple systems{think, steer, walk, fight, live_or_die, respawn, draw};

/// Calls `spawn(components...)` for each entity. They fall into four archetypes.
void populate(std::uint32_t entities, const auto& spawn) {
    Random random(1, "skirmish");
    for (std::uint32_t i = 0; i < entities; ++i) {
        Dice dice{static_cast<std::uint32_t>(random.bits()) | 1U};
        const Tile tile{dice.roll(map_side), dice.roll(map_side)};
        const Mind mind{static_cast<Mood>(dice.roll(4)), dice.roll(4)};
        const Health health{dice.roll(10), 10 + dice.roll(30), Status::alive};
        const Armor armor{dice.roll(8)};
        switch (i % 8) {
        case 0: // A guard stands still.
            spawn(tile, dice, mind, health, armor, Sprite{});
            break;
        case 1: // A bystander is never hit.
            spawn(tile, dice, mind, health, Heading{}, Sprite{});
            break;
        case 2: // A ghost only drifts.
            spawn(tile, dice, mind, Heading{});
            break;
        default:
            spawn(tile, dice, mind, health, armor, Heading{}, Sprite{});
        }
    }
}

} // namespace shoal::bench::everyday::skirmish
