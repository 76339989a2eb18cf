#include "step.hpp"

#include "balance.hpp"
#include "claims.hpp"
#include "execution/threads.hpp"
#include "fields.hpp"
#include "ghosts.hpp"
#include "mail.hpp"
#include "migration.hpp"
#include "refusals.hpp"

#include <thread>

namespace shoal::detail {
namespace {

void add_up(TileSet& set, const TypeInfo& type) {
    const auto partial_in = [&type](const Tile& tile) -> PartialTotal* {
        std::vector<PartialTotal>& totals = tile.state().totals;
        const auto found =
            std::ranges::find_if(totals, [&](const PartialTotal& each) { return same_type(*each.type, type); });
        return found != totals.end() ? &*found : nullptr;
    };
    // A tile whose run conditions said no has none.
    const PartialTotal* const own = partial_in(set.first());
    const Bytes total =
        set.fold([&](Tile& tile) { return partial_in(tile) != nullptr ? partial_in(tile)->part : Bytes(); },
                 [&](Bytes& sum, ByteSpan part) {
                     if (sum.empty() != part.empty() || (own == nullptr) != sum.empty()) {
                         throw Error("the system that adds up " + name_of(type) +
                                     " has run in only some "
                                     "tiles: let its conditions depend on resources alone");
                     }
                     own != nullptr ? own->merge(sum, part) : void();
                 });
    if (own != nullptr && !total.empty()) {
        set.for_each(false, [&](Tile& tile) { own->store(tile.storage(), total); });
    }
}

class TileStep {
public:
    TileStep(TileSet& set, Recording* recording) noexcept : set_(set), recording_(recording) {}

    void run() {
        set_.for_each(false, [this](Tile& tile) {
            tile.core().begin_step(tile.world);
            ++begun_;
        });
        const std::vector<StagePlan>& plan = set_.first().core().plan();
        for (std::size_t stage = 0; stage < plan.size(); ++stage) {
            due_.clear();
            for (const std::vector<System*>& group : plan[stage].groups) {
                std::ranges::transform(group, std::back_inserter(due_),
                                       [](const System* system) { return system->is_in_period() ? system : nullptr; });
            }
            run_stage(stage);
            pass_on(stage);
            if (plan[stage].ends_in_sync) {
                apply_queued();
            }
        }
        timed(agreeing, [this] { require_alike_resources(set_); });
    }

    void finish(bool succeeded) noexcept {
        for (const std::unique_ptr<Tile>& tile : std::span(set_.tiles).first(begun_)) {
            tile->queued.clear();
            tile->core().finish_step(tile->storage(), succeeded);
        }
    }

private:
    /// The rows that tiles add to a profile.
    enum Overhead : std::uint8_t { exchanging, routing, sharing, agreeing };

    void timed(Overhead overhead, FunctionRef<void()> work, bool ends_run = true) const {
        // A recording keeps their addresses.
        static const std::array<std::string, 4> names{"(ghosts and migration)", "(messages and claims)",
                                                      "(margins of fields)", "(totals and resources)"};
        const std::string& name = names[overhead];
        recording_ != nullptr ? recording_->add_time(name, recording_->span(Work::rows, name, work), ends_run) : work();
    }

    void for_each_use(FunctionRef<void(const System&, const Use&)> visit) const {
        for (const System* system : due_) {
            for (const Use& use :
                 system != nullptr ? std::span(system->routine->uses().list) : std::span<const Use>()) {
                visit(*system, use);
            }
        }
    }

    void run_stage(std::size_t stage) {
        std::vector<const TypeInfo*> sources;
        double slack = std::numeric_limits<double>::infinity();
        const System* claim_reader = nullptr;
        for_each_use([&](const System& system, const Use& use) {
            is_source(*use.type) ? add_once(sources, *use.type) : void();
            slack = is_field(*use.type) && system.routine->uses().visits_rows
                        ? std::min(slack, slack_of_field(set_, *use.type))
                        : slack;
            claim_reader = use.is_claim && !use.writes ? &system : claim_reader;
        });

        std::optional<GhostExchange> ghosts;
        if (!sources.empty() || std::isfinite(slack)) {
            timed(exchanging, [&] { ghosts.emplace(set_, sources, slack).is_needed() ? ghosts->send() : void(); });
        }
        // A body that runs once may use what it has captured, so the tiles then take turns.
        const bool is_parallel = std::ranges::all_of(due_, [](const System* system) {
            return system == nullptr || (system->is_row_parallel() && system->conditions.empty());
        });
        const auto run_tile = [&](Tile& tile) {
            const Clock::time_point start = Clock::now();
            tile.core().run_stage(stage, tile.storage());
            tile.seconds += seconds_from(start);
        };
        if (ghosts && ghosts->is_needed()) {
            run_with_ghosts(*ghosts, is_parallel,
                            [&](Tile& tile) { claim_reader == nullptr ? run_tile(tile) : void(); });
            if (claim_reader == nullptr) {
                return;
            }
        }
        if (claim_reader != nullptr) {
            timed(routing, [&] { settle_claims(set_, *claim_reader); });
        }
        set_.for_each(is_parallel, [&](Tile& tile) {
            run_tile(tile);
            tile.has_stale_claims = tile.has_stale_claims && has_unread_claims(set_, tile);
        });
    }

    /// The tiles that need nothing of other ranks go first, while the ghosts for the rest are on their way.
    void run_with_ghosts(GhostExchange& ghosts, bool is_parallel, FunctionRef<void(Tile&)> run_tile) const {
        for (const bool is_at_border : {false, true}) {
            if (is_at_border) {
                timed(exchanging, [&] { ghosts.post().finish(); }, false);
            }
            set_.for_each(is_parallel, [&, caller = std::this_thread::get_id()](Tile& tile) {
                if (ghosts.post().waits_for_others(tile) == is_at_border) {
                    timed(exchanging, [&] { ghosts.receive(tile); }, false);
                    run_tile(tile);
                    !is_at_border&& std::this_thread::get_id() == caller ? set_.team.poll() : void();
                }
            });
        }
    }

    void pass_on(std::size_t stage) {
        std::vector<const TypeInfo*> written_fields;
        std::vector<const TypeInfo*> deposited;
        for_each_use([&](const System& /*system*/, const Use& use) {
            if (use.is_total) {
                timed(agreeing, [&] { add_up(set_, *use.type); }, false);
            } else if (use.scope == Scope::message && use.writes && !use.is_claim) {
                timed(routing, [&] { route_messages(set_, *use.type); });
            } else if (use.writes && is_field(*use.type)) {
                add_once(written_fields, *use.type);
                use.deposits ? deposited.push_back(use.type) : void();
            }
        });
        for (const TypeInfo* field : written_fields) {
            timed(sharing, [&] { share_field(set_, *field, std::ranges::count(deposited, field) != 0); });
        }
        for (std::size_t nth = 0; nth < due_.size(); ++nth) {
            if (due_[nth] != nullptr && due_[nth]->routine->uses().takes_commands) {
                timed(routing, [&] { route_commands(set_, stage, nth); });
            }
        }
        std::ranges::for_each(set_.tiles, [](const std::unique_ptr<Tile>& tile) { tile->state().totals.clear(); });
    }

    void apply_queued() const {
        if (std::ranges::all_of(set_.tiles, [](const auto& tile) { return tile->queued.empty(); })) {
            return;
        }
        const auto apply = [this] {
            set_.for_each(!set_.has_user_code(), [this](Tile& tile) {
                const Clock::time_point start = Clock::now();
                apply_commands(tile.storage(), tile.queued, *set_.executor);
                clear_buffers(tile.queued, *set_.executor);
                tile.queued.clear();
                tile.arrived_commands.clear();
                check_new_contents(set_, tile);
                tile.seconds += seconds_from(start);
            });
        };
        recording_ != nullptr ? static_cast<void>(recording_->span(Work::commands, "apply commands", apply)) : apply();
        if (std::ranges::any_of(set_.tiles, [](const auto& tile) { return tile->state().has_edited_resources; })) {
            cut_new_fields(set_);
        }
    }

    TileSet& set_;
    Recording* recording_;
    std::size_t begun_ = 0;
    /// The first tile's systems in the present stage, with null for those that skip this step.
    std::vector<const System*> due_;
};

void take_step(TileSet& set, Recording* recording) {
    TileStep step(set, recording);
    try {
        step.run();
    } catch (...) {
        step.finish(false);
        throw;
    }
    step.finish(true);
}

void take_recorded_step(TileSet& set, Recorder& recorder) {
    const std::string& name = set.first().core().name();
    Recording recording(recorder, name, Arena::of(*set.executor).recording);
    for_each_system(set.first().schedule, [&](const System& system) { recording.add_time(system.name, {}); });
    recording.span(Work::step, name, [&] { take_step(set, &recording); });
    recording.flush(set.tiles.size());
}

} // namespace

void step_tiles(TileSet& set, Recorder* recorder) {
    const Team::Traffic before = set.team.traffic;
    const Clock::time_point start = Clock::now();
    const auto waited = [&] { return (set.team.traffic.waiting - before.waiting).count(); };
    try {
        set.together("step", [&] {
            recorder != nullptr ? take_recorded_step(set, *recorder) : take_step(set, nullptr);
            set.busy_since_balancing += seconds_from(start) - waited();
            balance_if_due(set);
        });
    } catch (...) {
        set.has_failed = true;
        throw;
    }
    set.load.wait_seconds += waited();
    set.load.busy_seconds += seconds_from(start) - waited();
    set.load.bytes_sent += set.team.traffic.bytes - before.bytes;
    set.load.messages_sent += set.team.traffic.messages - before.messages;
    set.load.rounds += set.team.traffic.rounds - before.rounds;
}

} // namespace shoal::detail
