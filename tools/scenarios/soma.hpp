#pragma once

// Soma clustering: cells of two kinds each secrete their own substance, which diffuses and decays, and climb its
// gradient.

#include <shoal/kernel/fields.hpp>
#include <shoal/spatial.hpp>

namespace shoal::scenarios::soma {

struct Position {
    float x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);

struct Red {};
struct Blue {};
template <class Kind>
struct Substance {
    float amount;
};
SHOAL_FIELDS(Substance<Red>, amount);
SHOAL_FIELDS(Substance<Blue>, amount);

template <class Kind>
using Medium = GridField<Substance<Kind>, 3>;

// In units of the grid's spacing and of a step.
inline constexpr float secretion = 1;
inline constexpr float diffusion = 0.15F;
inline constexpr float decay = 0.02F;
inline constexpr float speed = 0.1F;
/// No cell's centre comes closer to a wall.
inline constexpr float radius = 0.25F;

/// 200,000 have a grid of 64³, and 2 million one of 128³.
void populate(World& world, std::size_t cells);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::soma
