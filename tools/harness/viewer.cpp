#include <shoal/harness/viewer.hpp>

#include "harness/records.hpp"
#include "harness/state_check.hpp"
#include "harness/watching.hpp"
#include "tiles/tile_set.hpp"
#include "viewer/watcher.hpp"

#include <iostream>

namespace shoal::harness {

struct Viewer::State {
    State(World* its_world, TiledWorld* its_tiles, Model its_model)
        : model(std::move(its_model)), world(its_world), tiled_world(its_tiles) {
        if (its_tiles != nullptr) {
            tiles.emplace(model, *its_tiles);
        }
    }

    /// The first rank does the work, and the others follow its orders meanwhile. If it throws, all do.
    void lead(const std::function<void()>& work) {
        if (!tiles) {
            work();
            return;
        }
        detail::Team& team = tiled_world->detail_tiles().team;
        std::exception_ptr failure;
        if (team.is_root()) {
            try {
                work();
            } catch (...) {
                failure = std::current_exception();
            }
            tiles->dismiss();
        } else {
            tiles->serve();
        }
        team.together("viewer", [&] { failure ? std::rethrow_exception(failure) : void(); });
    }

    void start(const ViewerOptions& options) {
        auto server = std::make_unique<PageServer>(options.port);
        check_paths({}, std::nullopt, options.save, {});
        Subject& watched = subject.emplace(model, tiles ? harness::State(*tiles) : harness::State(*world), Settings{},
                                           named_by_systems(model), SnapshotNotes{});
        watched.steps = options.recorder != nullptr ? options.recorder->steps() : 0;
        Watched run = as_watched(watched, statistics.emplace(watched));
        run.save_path = options.save;
        run.save = [&watched, recorder = options.recorder, path = options.save.value_or("")] {
            if (recorder != nullptr) {
                recorder->save(path);
            } else {
                StateCheck(watched).check_all();
                watched.save(path, {});
            }
        };
        watcher.emplace(std::move(server), std::move(run), watched.steps, options.paused, nullptr);
        if (tiles) {
            static_cast<void>(watcher->before(tiled_world->schedule()));
        }
        std::cerr << model.name << ": watch it at " << watcher->address() << '\n';
        watcher->between_steps(watched.steps);
    }

    Model model;
    World* world;
    TiledWorld* tiled_world;
    std::optional<TiledRun> tiles;
    int exceptions = std::uncaught_exceptions();
    /// Only the first rank has these.
    std::optional<Subject> subject;
    std::optional<StatisticsSource> statistics;
    std::optional<Watcher> watcher;
};

Viewer::Viewer(World& world, Model model, const ViewerOptions& options)
    : state_(std::make_unique<State>(&world, nullptr, std::move(model))) {
    state_->start(options);
}

Viewer::Viewer(TiledWorld& tiles, Model model, const ViewerOptions& options)
    : state_(std::make_unique<State>(nullptr, &tiles, std::move(model))) {
    state_->lead([&] { state_->start(options); });
}

// After an exception the other ranks may be anywhere, so the watcher's own destructor tells the page.
Viewer::~Viewer() {
    try {
        if (std::uncaught_exceptions() == state_->exceptions) {
            state_->lead([&watcher = state_->watcher] { watcher ? watcher->end("", false) : void(); });
        }
    } catch (...) { // NOLINT(bugprone-empty-catch): the run is over, and only its last picture is lost.
    }
}

void Viewer::run(Schedule& schedule) {
    if (state_->world == nullptr || !state_->watcher) {
        throw Error("this viewer shows tiles, which have their own schedule: call `run` with no argument");
    }
    Profile* const profile = state_->watcher->before(schedule);
    profile != nullptr ? schedule.run(*state_->world, *profile) : schedule.run(*state_->world);
}

void Viewer::run() {
    TiledWorld* const tiles = state_->tiled_world;
    if (tiles == nullptr) {
        throw Error("this viewer shows a plain world: pass `run` the schedule");
    }
    Profile* const profile = state_->watcher ? state_->watcher->before(tiles->schedule()) : nullptr;
    profile != nullptr ? tiles->step(*profile) : tiles->step();
}

void Viewer::after_step() {
    state_->lead([&state = *state_] {
        if (state.watcher && state.subject) {
            state.watcher->between_steps(++state.subject->steps);
        }
    });
}

std::string Viewer::address() const { return state_->watcher ? state_->watcher->address() : ""; }

} // namespace shoal::harness
