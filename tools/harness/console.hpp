#pragma once

#include <shoal/harness/model.hpp>

#include <ostream>

namespace shoal::harness {

/// Where a program's words go. Results go to `out`, and all else to `errors`.
struct Console {
    void note(std::string_view text) const { errors << program << ": " << text << '\n'; }
    [[nodiscard]] NoteSink notes() const {
        return [this](std::string_view text) { note(text); };
    }
    /// Null unless a progress bar would be seen.
    [[nodiscard]] std::ostream* terminal() const noexcept { return errors_are_on_terminal ? &errors : nullptr; }

    std::string program;
    std::ostream& out;
    std::ostream& errors;
    bool errors_are_on_terminal = false;
};

} // namespace shoal::harness
