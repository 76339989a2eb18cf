#pragma once

#include "command/command_line.hpp"
#include "support/catch.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

namespace test {

struct CommandResult {
    int status;
    std::string out;
    std::string errors;
};

inline CommandResult run_command(std::vector<std::string> arguments) {
    std::ostringstream out;
    std::ostringstream errors;
    const int status = shoal::command::execute(std::move(arguments), out, errors);
    return {status, out.str(), errors.str()};
}

inline nlohmann::json run_for_json(std::vector<std::string> arguments) {
    arguments.emplace_back("--json");
    const CommandResult result = run_command(std::move(arguments));
    INFO(result.errors);
    REQUIRE(result.status == 0);
    return nlohmann::json::parse(result.out);
}

} // namespace test
