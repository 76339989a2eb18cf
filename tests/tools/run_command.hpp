#pragma once

#include "command/command_line.hpp"
#include "support/catch.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <sstream>

#include <unistd.h>

namespace test {

struct CommandResult {
    int status;
    std::string out;
    std::string errors;
};

inline CommandResult run_command(std::vector<std::string> arguments, bool on_terminal = false) {
    std::ostringstream out;
    std::ostringstream errors;
    const int status = shoal::harness::command::execute(std::move(arguments), out, errors, on_terminal);
    return {status, out.str(), errors.str()};
}

inline nlohmann::json run_for_json(std::vector<std::string> arguments) {
    arguments.emplace_back("--json");
    const CommandResult result = run_command(std::move(arguments));
    INFO(result.errors);
    REQUIRE(result.status == 0);
    return nlohmann::json::parse(result.out);
}

class TemporaryFile {
public:
    explicit TemporaryFile(std::string_view text, const std::string& ending = ".xyz")
        : path(std::filesystem::temp_directory_path() / ("shoal-test-" + std::to_string(getpid()) + ending)) {
        std::ofstream(path) << text;
    }
    TemporaryFile(const TemporaryFile&) = delete;
    ~TemporaryFile() { unlink(path.c_str()); }

    std::string path;
};

inline void check_fails(const std::vector<std::string>& arguments, std::string_view cause) {
    const CommandResult result = run_command(arguments);
    CAPTURE(arguments, result.errors);
    CHECK(result.status != 0);
    CHECK(result.out.empty());
    CHECK(result.errors.find(cause) != std::string::npos);
}

} // namespace test
