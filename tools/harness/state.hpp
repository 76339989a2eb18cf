#pragma once

#include "tiled_run.hpp"

namespace shoal::harness {

/// What a run's checks and files ask of its state, which is one world or tiles. It owns neither.
class State {
public:
    explicit State(World& world) noexcept : world_(&world) {}
    explicit State(TiledRun& tiles) noexcept : tiles_(&tiles) {}

    /// One of these two is null.
    [[nodiscard]] World* world() const noexcept { return world_; }
    [[nodiscard]] TiledRun* tiles() const noexcept { return tiles_; }

    /// A world that has its resources and its types. It holds until the next step.
    [[nodiscard]] const World& resources() const { return world_ != nullptr ? *world_ : tiles_->first_tile(); }

    /// Of all entities, and then of those with each type.
    [[nodiscard]] std::vector<std::uint64_t> counts(const Types& types) const;
    [[nodiscard]] std::uint64_t count() const { return counts({}).front(); }
    [[nodiscard]] Types stored_types() const;
    /// A world with a value that Shoal can't take apart, such as a pointer, has none.
    [[nodiscard]] std::optional<std::uint64_t> hash() const;

    [[nodiscard]] Table table(RowOrder order, const Types& types) const;
    void save(const std::string& path, const SnapshotNotes& notes) const;

private:
    World* world_ = nullptr;
    TiledRun* tiles_ = nullptr;
};

} // namespace shoal::harness
