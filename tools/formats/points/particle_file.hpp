#pragma once

#include "formats/points/xyz.hpp"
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
class ParticleReader {
public:
    ParticleReader(LineReader lines, const std::string& name) : xyz_(std::move(lines), name), name_(name) {}

    /// It has up to `most` further atoms, and the last has the notes.
    [[nodiscard]] ParticleFile next(std::size_t most);
    [[nodiscard]] bool is_done() const noexcept { return xyz_.is_done(); }

private:
    XyzReader xyz_;
    std::string name_;
    std::size_t atoms_read_ = 0;
};

/// The same, with all atoms at once.
[[nodiscard]] ParticleFile parse_particles(std::string_view text, const std::string& name);

} // namespace shoal::harness
