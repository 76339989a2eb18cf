#pragma once

#include "readers/xyz_header.hpp"
#include "scenarios/particles.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace shoal::command {

struct XyzFile {
    scenarios::particles::Configuration configuration;
    /// What the file holds that was not used, for the user to be told.
    std::vector<std::string> notes;
    bool mentions_box = false;
};

/// Reads the first frame of a plain or extended XYZ file. Errors start with `name` and the line's number.
[[nodiscard]] XyzFile parse_xyz(std::string_view text, const std::string& name, XyzParts parts = XyzParts::all);

} // namespace shoal::command
