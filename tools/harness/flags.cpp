#include "harness/flags.hpp"

#include "formats/text/text.hpp"

#include <fmt/format.h>

namespace shoal::harness {

CLI::Option* add_count(CLI::App& app, const std::string& flag, const CountStore& store, std::uint64_t lowest,
                       std::uint64_t highest, const std::string& help) {
    const auto parse = [=](const std::string& text) {
        const std::optional<std::uint64_t> count = parse_count(text);
        if (!count || *count < lowest || *count > highest) {
            throw CLI::ValidationError(
                flag, fmt::format("{} is not a whole number from {} to {}", excerpt(text), lowest, highest));
        }
        store(*count);
    };
    return app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

CLI::Option* add_positive(CLI::App& app, const std::string& flag, std::optional<double>& target,
                          const std::string& help) {
    const auto store = [&target, flag](const std::string& text) {
        target = parse_real(text);
        if (target.value_or(0) <= 0) {
            throw CLI::ValidationError(flag, excerpt(text) + " is not a positive number");
        }
    };
    return app.add_option_function<std::string>(flag, store, help);
}

CLI::Option* add_path(CLI::App& app, const std::string& flag, std::optional<std::string>& target,
                      const std::string& help) {
    const auto store = [&target, flag](const std::string& path) {
        if (path.empty() || path == "-") {
            throw CLI::ValidationError(flag,
                                       path.empty() ? "the file's name is empty" : "name a file, such as /dev/stdout");
        }
        target = path;
    };
    return app.add_option_function<std::string>(flag, store, help)->type_name("FILE");
}

} // namespace shoal::harness
