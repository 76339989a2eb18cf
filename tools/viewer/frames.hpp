#pragma once

// What the page draws the world from.

#include "viewer/messages.hpp"
#include "viewer/watched.hpp"

namespace shoal::harness {

class Frames {
public:
    explicit Frames(const Watched& run) : run_(run) {}

    /// What there is to choose from: fields, grids and resources, and how the model wants to be shown.
    [[nodiscard]] ViewerJson catalogue();

    /// The length of a JSON header in four bytes, that header, the `Dot`s with the marked ones and the chosen one last,
    /// and the floats of a `Raster`. A run that is at rest can afford to look at more entities.
    [[nodiscard]] Reply frame(const ApiRequest& request, std::uint64_t step, const Marks* marks, bool is_at_rest);

private:
    /// Returns all components, and those that some entity has.
    std::pair<Types, Types> note_types();
    [[nodiscard]] Sample sample_of(SampleRequest& request, double wanted, double entities, const Marks* marks,
                                   bool is_at_rest);
    [[nodiscard]] Sample ask(const SampleRequest& request, const Marks* marks);

    const Watched& run_;
    /// Asks nothing yet, and names the types.
    Probe types_;
    /// Whether `View::adjust` has ever been seen to move a body.
    bool is_moved_ = false;
};

} // namespace shoal::harness
