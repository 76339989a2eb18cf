#pragma once

// The entities that stand for a population in one frame. They are chosen by lot, from their ids, so the same ones are
// in every frame, and zooming in only adds to them.

#include "formats/tables/scene.hpp"
#include "viewer/marks.hpp"

#include <cmath>

namespace shoal::harness {

/// A box in the world, which may be endless along any axis.
struct Region {
    [[nodiscard]] bool bounds(std::size_t axis) const noexcept { return std::isfinite(high[axis] - low[axis]); }

    Point low{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    Point high{HUGE_VAL, HUGE_VAL, HUGE_VAL};
};

/// One entity, as the page reads it from memory.
struct Dot {
    GlobalId id;
    /// What the page colours it by. If that is NaN, it has `colour`.
    double shade;
    /// From the request's origin, so that floats will do far from the world's.
    std::array<float, 3> offset;
    float size;
    std::array<std::uint8_t, 3> colour;
    /// Among the sample's kinds.
    std::uint8_t kind;
    /// It is 1 if `View::adjust` has chosen the colour.
    std::uint32_t has_own_colour;
};
static_assert(sizeof(Dot) == 40);

struct SampledKind {
    std::string name;
    /// Set if the view has no kinds, and so gives a colour to each set of components.
    std::vector<std::string> components;

    friend bool operator==(const SampledKind&, const SampledKind&) = default;
};

struct Sample {
    /// Dots of further kinds have this number.
    static constexpr std::size_t most_kinds = UINT8_MAX;

    [[nodiscard]] std::uint8_t number_of(const SampledKind& kind);
    void merge(const Sample& more);

    std::vector<Dot> dots;
    /// Those of a query's matches.
    std::vector<Dot> marked;
    /// The chosen entity's, if it lives and has a place.
    std::vector<Dot> chosen;
    std::vector<SampledKind> kinds;
    /// Whether `View::adjust` has moved any body.
    bool was_moved = false;
};

struct SampleRequest {
    /// Of all entities, from 0 to 1.
    double share = 0;
    Region region;
    Point origin{};
    /// Empty for the view's own colours, "-" for the kinds alone, or else a field or a vector.
    std::string colour;
    GlobalId chosen{};
    /// Set if the position's columns don't say where a body is drawn.
    bool is_moved = false;
};

/// Adds the bodies of a plain world, or of one tile.
void add_sample(const Table& table, const View& view, const SampleRequest& request, const Marks* marks, Sample& sample);

} // namespace shoal::harness
