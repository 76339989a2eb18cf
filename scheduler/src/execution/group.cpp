#include "group.hpp"

#include <shoal/kernel/detail/support/isa.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

/// Below either, what a group touches stays in a core's own cache from step to step, and prefetching only costs.
constexpr std::size_t fewest_prefetched_blocks = 32;
constexpr std::size_t fewest_prefetched_bytes = std::size_t{1} << 20U;

/// A system that will probably be skipped has its rows found anyway if they lie in no more archetypes than this, since
/// taking it out of the segments and putting it back would cost more.
constexpr std::size_t most_idle_archetypes = 64;

bool may_put_off(const System& system) noexcept {
    return !system.always_runs() && system.routine->match().archetypes().size() > most_idle_archetypes;
}

bool has_rows_found(const System& system) noexcept { return !system.is_put_off || system.is_running; }

struct NothingAfter {
    void operator()(const auto& /*turn*/) const noexcept {}
};

/// Changes with all that a system's turns depend on.
std::uint64_t shape_of(const System* system) noexcept {
    const Routine& routine = *system->routine;
    return has_rows_found(*system) ? 1 + (2 * routine.match().shape_version()) + (routine.selects_rows() ? 1 : 0) : 0;
}

/// Identifies the run that this thread last worked on, by its first tick. That run's state is in this core's cache.
thread_local std::uint64_t latest_run = 0;

} // namespace

Group::Group(std::vector<System*> systems, const Arena& arena, const Settings& settings)
    : systems_(std::move(systems)), is_row_parallel_(systems_.front()->is_row_parallel()),
      visits_cells_(systems_.front()->routine->uses().visits_cells), arena_(arena), upkeep_(systems_, arena),
      loop_(arena, settings.grain, settings.partitioner), name_(joined_names(systems_, " + ")) {}

void Group::prepare_systems(const Storage& storage) {
    storage_ = &storage;
    structure_version_ = 0;
    prepares_each_step_ = visits_cells_;
    blocks_put_off_ = 0;
    for (System* system : systems_) {
        Routine& routine = *system->routine;
        // Conditions are expected to say what they said last time.
        system->is_put_off =
            may_put_off(*system) && (!system->is_in_period() || (!system->conditions.empty() && !system->is_running));
        system->is_put_off ? routine.put_off() : routine.prepare();
        blocks_put_off_ += system->is_put_off && is_row_parallel_ ? routine.match().block_count() : 0;
        prepares_each_step_ = prepares_each_step_ || may_put_off(*system) || routine.uses().takes_commands;
    }
    if (blocks_put_off_ == 0) {
        update_segments();
    }
    structure_version_ = storage.structure_version();
}

void Group::update_segments() {
    if (is_row_parallel_ && visits_cells_) {
        // Systems whose grids differ in shape share no field, so it doesn't matter that their blocks differ.
        block_count_ = 0;
        for (const System* system : systems_) {
            block_count_ = std::max(block_count_, system->routine->cell_block_count());
        }
    } else if (is_row_parallel_ && !std::ranges::equal(shapes_, systems_, {}, {}, shape_of)) {
        shapes_.clear();
        find_segments();
        std::ranges::transform(systems_, std::back_inserter(shapes_), shape_of);
    }
}

void Group::find_segments() {
    const auto rank_of = [](const Turn& turn) { return turn.matched->rank; };
    turns_.clear();
    for (std::uint32_t index = 0; index < systems_.size(); ++index) {
        const System* const system = systems_[index];
        if (!has_rows_found(*system)) {
            continue;
        }
        Turn turn{system, nullptr, index, system->always_runs(), system->routine->selects_rows(), &*system->routine};
        for (const MatchedArchetype& matched : system->routine->match().archetypes()) {
            turn.matched = &matched;
            turns_.push_back(turn);
        }
    }
    if (!std::ranges::is_sorted(turns_, {}, rank_of)) {
        std::ranges::sort(turns_, {}, [](const Turn& turn) { return std::pair(turn.matched->rank, turn.index); });
    }

    segments_.clear();
    prefetch_plans_.clear();
    block_count_ = 0;
    for (auto first = turns_.begin(); first != turns_.end();) {
        const auto last =
            std::find_if(first + 1, turns_.end(), [&](const Turn& turn) { return rank_of(turn) != rank_of(*first); });
        segments_.push_back(
            {block_count_, {first, last}, nullptr, std::ranges::all_of(first, last, &Turn::selects_rows)});
        block_count_ += first->matched->block_count();
        first = last;
    }
    if (block_count_ >= fewest_prefetched_blocks) {
        plan_prefetching(storage_->types);
    }
}

void Group::plan_prefetching(const TypeRegistry& types) {
    std::size_t bytes = 0;
    for (Segment& segment : segments_) {
        if (segment.can_skip || segment.block_count() == 1) {
            continue;
        }
        PrefetchPlan& plan = prefetch_plans_.emplace_back();
        for (const Turn& turn : segment.turns) {
            // One that selects rows may not touch the next block at all.
            if (!turn.selects_rows) {
                plan.add_turn(turn.routine->uses(), *turn.matched->archetype, types);
            }
        }
        bytes += plan.share_out() * segment.block_count();
        segment.prefetch = &plan;
    }
    for (std::size_t i = 0; bytes < fewest_prefetched_bytes && i < segments_.size(); ++i) {
        segments_[i].prefetch = nullptr;
    }
}

bool Group::start() {
    std::uint64_t tick = first_tick_;
    for (System* system : systems_) {
        system->start(ChangeTick{tick++});
    }
    return find_work();
}

bool Group::find_work() {
    // Only a turn on a block marks rows, so if no system would take one now, none will.
    const bool has_work = std::ranges::any_of(
        systems_, [](const System* system) { return system->is_running && !system->routine->passes_none(); });
    if (has_work && (blocks_put_off_ != 0 || visits_cells_)) [[unlikely]] {
        update_segments();
    }
    return has_work;
}

void Group::finish() const {
    for (const System* system : systems_) {
        system->finish();
    }
}

void Group::run_block(const Segment& segment, std::size_t block, const std::invocable<const Turn&> auto& after_turn) {
    Prefetch prefetch = segment.prefetch != nullptr
                            ? segment.prefetch->first_share(*segment.turns.front().matched->archetype, block)
                            : Prefetch{};
    for (const Turn& turn : segment.turns) {
        if (turn.is_running()) {
            turn.routine->run_block(*turn.matched, block, prefetch);
            prefetch.pairs += turn.selects_rows ? 0 : strips_per_block * prefetch.pairs_per_strip;
            after_turn(turn);
        }
    }
}

// Skips the blocks that no system would enter. That can't change meanwhile, since only a turn on a block marks its
// rows.
[[gnu::noinline]] void Group::run_live_blocks(const Segment& segment, std::size_t first, std::size_t last,
                                              const std::invocable<const Turn&> auto& after_turn) {
    const auto live_for_any = [&](std::size_t start, std::size_t count) {
        std::uint64_t live = 0;
        for (const Turn& turn : segment.turns) {
            live |= turn.is_running() ? turn.routine->live_blocks(*turn.matched, start, count) : 0;
        }
        return live;
    };
    for_each_live_block(first, last, live_for_any, [&](std::size_t block) { run_block(segment, block, after_turn); });
}

[[gnu::noinline]] void Group::run_cell_blocks(std::size_t first, std::size_t last,
                                              const std::invocable<const Turn&> auto& after_turn) const {
    for (; first < last; ++first) {
        for (std::uint32_t index = 0; index < systems_.size(); ++index) {
            const System* const system = systems_[index];
            if (system->is_running && first < system->routine->cell_block_count()) {
                system->routine->run_cell_block(first);
                after_turn(Turn{system, nullptr, index, false, false, nullptr});
            }
        }
    }
}

void Group::run_blocks(std::size_t first_block, std::size_t last_block,
                       const std::invocable<const Turn&> auto& after_turn) const {
    if (visits_cells_) [[unlikely]] {
        run_cell_blocks(first_block, last_block, after_turn);
        return;
    }
    if constexpr (std::same_as<decltype(after_turn), const NothingAfter&>) {
        if (systems_.size() == 1 && systems_.front()->routine->selects_rows()) {
            systems_.front()->routine->run_selected(first_block, last_block);
            return;
        }
    }
    visit_blocks(std::span<const Segment>(segments_), first_block, last_block,
                 [&](const Segment& segment, std::size_t first, std::size_t last) {
                     if (segment.can_skip) {
                         run_live_blocks(segment, first, last, after_turn);
                         return;
                     }
                     if (segments_.data() + segments_.size() - &segment > std::ptrdiff_t{archetype_lead}) {
                         for (const Turn& turn : (&segment)[archetype_lead].turns) {
                             turn.routine->fetch_first_rows(*turn.matched);
                         }
                     }
                     for (; first < last; ++first) {
                         run_block(segment, first, after_turn);
                     }
                 });
}

SHOAL_DETAIL_FLATTEN void Group::run_inline() {
    if (arena_.recording != nullptr) [[unlikely]] {
        run_recorded(false, nullptr);
        return;
    }
    upkeep_.run(false, nullptr);
    if (start()) {
        if (is_row_parallel_) {
            run_blocks(0, block_count_, NothingAfter{});
        } else {
            systems_.front()->routine->run_serially();
        }
    }
    finish();
}

void Group::run_parallel(WorkMeter* meter) {
    if (parallel_blocks() <= 1) {
        WorkMeter::measure(meter, [this] { run_inline(); });
        return;
    }
    if (arena_.recording != nullptr) [[unlikely]] {
        run_recorded(true, meter);
        return;
    }
    upkeep_.run(true, meter);
    bool any_runs = false;
    WorkMeter::measure(meter, [&] { any_runs = start(); });
    if (any_runs) {
        latest_run = first_tick_;
        loop_.run(block_count_, [&](std::size_t first, std::size_t last) {
            if (std::exchange(latest_run, first_tick_) != first_tick_) {
                for (const System* system : systems_) {
                    system->routine->fetch_run_state();
                }
            }
            WorkMeter::measure(meter, [&] { run_blocks(first, last, NothingAfter{}); });
        });
    }
    finish();
}

void Group::record_blocks(std::size_t first_block, std::size_t last_block, std::uint32_t loop) const {
    std::vector<Clock::duration> times(systems_.size());
    Share share{loop};
    const auto run_and_time = [&] {
        Clock::time_point last = Clock::now();
        for (std::size_t block = first_block; block < last_block; ++block) {
            const Clock::time_point start = last;
            run_blocks(block, block + 1, [&](const Turn& turn) {
                const Clock::time_point now = Clock::now();
                times[turn.index] += now - std::exchange(last, now);
            });
            share.add_task(last - start);
        }
    };
    arena_.recording->span(Work::rows, name_, run_and_time, share);
    for (std::size_t index = 0; index < systems_.size(); ++index) {
        arena_.recording->add_time(systems_[index]->name, times[index]);
    }
}

[[gnu::noinline]] void Group::run_recorded(bool is_parallel, WorkMeter* meter) {
    const auto record = [&](const System& system, Work work, FunctionRef<void()> task) {
        WorkMeter::measure(meter, [&] {
            arena_.recording->add_time(system.name, arena_.recording->span(work, system.name, task),
                                       work == Work::end && system.is_running);
        });
    };
    upkeep_.run(is_parallel, meter);
    std::uint64_t tick = first_tick_;
    for (System* system : systems_) {
        record(*system, Work::begin, [&] { system->start(ChangeTick{tick++}); });
    }
    const auto run_range = [&, loop = arena_.recording->number_loop()](std::size_t first, std::size_t last) {
        WorkMeter::measure(meter, [&] { record_blocks(first, last, loop); });
    };
    if (!is_row_parallel_ && systems_.front()->is_running) {
        record(*systems_.front(), Work::rows, [&] { systems_.front()->routine->run_serially(); });
    } else if (find_work()) {
        is_parallel ? loop_.run(block_count_, run_range) : run_range(0, block_count_);
    }
    for (const System* system : systems_) {
        record(*system, Work::end, [&] { system->finish(); });
    }
}

} // namespace shoal::detail
