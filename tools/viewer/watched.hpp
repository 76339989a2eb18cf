#pragma once

#include "viewer/probe.hpp"

#include <shoal/harness/model.hpp>

namespace shoal::harness {

/// All that the viewer may ask of a run, which it does only between steps and on the run's thread.
struct Watched {
    const Model* model = nullptr;
    /// It is null if the run has tiles.
    const World* world = nullptr;
    /// A world that has its resources and its types.
    std::function<const World&()> resources;
    /// With those that are switched off, since they are drawn too.
    std::function<std::uint64_t()> count;
    /// The components that the model names, and those that some entity has now.
    Types named;
    std::function<Types()> stored;
    std::function<Statistics()> statistics;
    /// These two are set if it has tiles.
    std::function<Findings(const Probe&)> probe_tiles;
    std::function<std::vector<RankLoad>()> loads;

    /// Unless there is a path, nothing is saved.
    std::optional<std::string> save_path;
    std::function<void()> save;
    /// The step after which it will end, if that is known.
    std::optional<std::uint64_t> last_step;

    [[nodiscard]] Findings probe(const Probe& question, const Marks* marks = nullptr) const {
        return world != nullptr ? probe_world(*world, model->view, question, marks) : probe_tiles(question);
    }
};

} // namespace shoal::harness
