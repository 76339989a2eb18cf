#pragma once

#include "harness/subject.hpp"

namespace shoal::harness {

/// A model that is ready for its next step.
class Simulation {
public:
    /// Remarks on the input and the world's warnings go to `note`. The model must outlive it.
    Simulation(const Model& model, const Start& start, const NoteSink& note);
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;
    ~Simulation() = default;

    /// If a system throws, the error's message gains the number of the step.
    void step(Profile* profile = nullptr);

    [[nodiscard]] const Schedule& plan() const { return tiles ? tiles->tiles().schedule() : schedule; }

    /// These two stay empty if it has tiles, but for the schedule's systems.
    World world;
    Schedule schedule;
    std::unique_ptr<TiledRun> tiles;
    Subject subject;

private:
    /// Fills the world and the schedule.
    Subject begin(const Model& model, const Start& start, const NoteSink& note);
};

/// What a rank other than the first does in place of a `Simulation`, until that ends.
void serve_simulation(const Model& model, const Start& start);

/// Linux grants memory that it doesn't have and later kills the process, which would explain nothing.
void refuse_beyond_memory(std::uint64_t entities, double fewest_bytes_each);

} // namespace shoal::harness
