#pragma once

// A user's model, with one of each kind of thing that a table, a checkpoint or an ensemble could lose.

#include "harness/program.hpp"
#include "tools/run_command.hpp"

#include <shoal/harness.hpp>

namespace village {

struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
struct Velocity {
    double x, y;
};
SHOAL_FIELDS(Velocity, x, y);
/// Stored whole.
struct Name {
    std::string text;
    std::int16_t age;
};
struct Purse {
    std::array<std::uint8_t, 2> coins;
    std::int64_t debt;
    bool is_open;
};
SHOAL_FIELDS(Purse, coins, debt, is_open);
struct Friend {
    shoal::Entity who;
};
SHOAL_FIELDS(Friend, who);
struct Fever {
    float degrees;
};
SHOAL_FIELDS(Fever, degrees);
SHOAL_SPARSE(Fever);
struct Elder {};
/// Only a command names it.
struct Lost {};

struct Rules {
    float pace = 0.5F;
    int fails_at = -1;
    std::string motto = "none";
};
struct Travel {
    double distance;
};
SHOAL_FIELDS(Travel, distance);
/// Only a hook writes it.
struct Search {
    int missing;
};
struct Mud {
    float depth;
};
SHOAL_FIELDS(Mud, depth);
using Ground = shoal::GridField<Mud, 2>;

[[nodiscard]] const shoal::harness::Model& model();

[[nodiscard]] test::CommandResult run(std::vector<std::string> arguments);
/// Requires that it succeeds.
nlohmann::json run_for_json(std::vector<std::string> arguments);

} // namespace village
