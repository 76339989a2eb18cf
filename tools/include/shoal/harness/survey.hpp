#pragma once

// How a model measures its state, whether that is one world or tiles on many ranks.

#include <shoal/scheduler/tiled_world.hpp>

#include <functional>
#include <memory>

namespace shoal::harness {

/// Under MPI, every rank runs the function that takes it, and must make the same calls.
class Survey {
public:
    Survey(const World& world, const Settings& settings) noexcept : world_(&world), settings_(settings) {}
    explicit Survey(const TiledWorld& tiles) noexcept : tiles_(&tiles) {}

    /// As `TiledWorld::sum`. A plain world is its own one part.
    template <std::invocable<const World&> Measure>
    [[nodiscard]] std::invoke_result_t<const Measure&, const World&> sum(const Measure& measure) const {
        return tiles_ != nullptr ? tiles_->sum(measure) : measure(*world_);
    }

    template <detail::Value... Components>
    [[nodiscard]] std::uint64_t count() const {
        return tiles_ != nullptr ? tiles_->count<Components...>() : world_->count<Components...>();
    }

    template <detail::Value T>
    [[nodiscard]] bool has_resource() const {
        return tiles_ != nullptr ? tiles_->has_resource<T>() : world_->has_resource<T>();
    }

    template <detail::Value T>
    [[nodiscard]] detail::ReadOnly<T> resource() const {
        return tiles_ != nullptr ? tiles_->resource<T>() : world_->resource<T>();
    }

    /// A copy of the state after one step of these systems, for a measure that needs neighbours.
    [[nodiscard]] Survey after(const std::function<void(Schedule&)>& add_systems) const {
        Survey copy = *this;
        if (tiles_ != nullptr) {
            const auto tiles = std::make_shared<TiledWorld>(*tiles_, add_systems);
            tiles->step();
            copy.tiles_ = tiles.get();
            copy.owned_ = tiles;
        } else {
            const auto world = std::make_shared<World>(*world_);
            Schedule schedule("survey", settings_);
            add_systems(schedule);
            schedule.run(*world);
            copy.world_ = world.get();
            copy.owned_ = world;
        }
        return copy;
    }

private:
    template <class, class...>
    friend class Inquiry;

    /// One of these is set.
    const World* world_ = nullptr;
    const TiledWorld* tiles_ = nullptr;
    Settings settings_;
    std::shared_ptr<const void> owned_;
};

/// A function of a `Survey`, or of a world and the settings, and then of `More`. Tiles can run only the first kind.
template <class Result, class... More>
class Inquiry {
public:
    Inquiry() = default;

    template <std::invocable<const Survey&, More...> Function>
        requires(!std::same_as<Function, Inquiry>)
    Inquiry(Function function) : function_(std::move(function)) {}

    template <std::invocable<const World&, const Settings&, More...> Function>
        requires(!std::same_as<Function, Inquiry>)
    Inquiry(Function function)
        : function_([function = std::move(function)](const Survey& survey, More... more) -> Result {
              return function(*survey.world_, survey.settings_, more...);
          }),
          needs_whole_world_(true) {}

    explicit operator bool() const noexcept { return static_cast<bool>(function_); }
    [[nodiscard]] bool needs_whole_world() const noexcept { return needs_whole_world_; }

    Result operator()(const Survey& survey, More... more) const { return function_(survey, more...); }
    Result operator()(const World& world, const Settings& settings, More... more) const {
        return function_(Survey(world, settings), more...);
    }

private:
    std::function<Result(const Survey&, More...)> function_;
    bool needs_whole_world_ = false;
};

} // namespace shoal::harness
