#pragma once

#include "scenarios/particles.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace shoal::harness {

struct ParticleFile {
    scenarios::particles::Configuration configuration;
    /// What the file holds that was not used, for the user to be told.
    std::vector<std::string> notes;
};

/// Reads an XYZ file as the start of `particles`, and refuses what that model can't honour. Errors start with `name`.
[[nodiscard]] ParticleFile parse_particles(std::string_view text, const std::string& name);

} // namespace shoal::harness
