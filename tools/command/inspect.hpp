#pragma once

#include <iosfwd>
#include <string>

namespace shoal::harness::command {

struct InspectOptions {
    std::string path;
    bool as_json = false;
};

/// `shoal inspect`.
void inspect(const InspectOptions& options, std::ostream& out);

} // namespace shoal::harness::command
