#include <shoal/kernel/detail/iteration/routine.hpp>
#include <shoal/kernel/detail/ticks/detection.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal::detail {

Routine::Routine(bool has_phases) noexcept : has_phases_(has_phases) {}

Routine::~Routine() = default;

void Routine::enable_detection(Storage& storage, std::string_view system) const {
    for (const auto& [type, kinds] : uses_.detected) {
        enable_for_reader(storage, *type, kinds, system);
    }
}

void Routine::attach(World& world, const LoopRunner& runner, SystemKey key, SystemRecord* record) {
    match_ = {};
    switched_off_ = {};
    selector_ = {};
    marker_ = {};
    written_.clear();
    written_anywhere_.clear();
    known_types_ = 0;
    state_ = {.world = &world,
              .storage = &storage_of(world),
              .runner = &runner,
              .match = uses_.visits_rows ? &match_ : nullptr,
              .filter = &uses_.filter,
              .key = std::move(key),
              .record = record};
    attach_parameters(SystemContext(state_));
}

void Routine::find_rows() {
    const Storage& storage = *state_.storage;
    match_.update(storage, uses_.filter);
    selector_.update(storage, uses_.filter, match_);
    marker_.update(storage, uses_.row_writes, match_);
    selects_or_marks_ = selector_.is_needed() || marker_.is_needed();
}

void Routine::number_buffers() {
    buffers_.resize(SystemContext(state_).block_count());
    buffer_sizes_.resize(buffers_.size());
    first_buffer_number_ =
        std::exchange(state_.storage->buffers_opened, state_.storage->buffers_opened + buffers_.size());
}

void Routine::run_serially() {
    if (!uses_.visits_rows) {
        visit_block(nullptr, 0, {}, nullptr);
        return;
    }
    for (const MatchedArchetype& matched : match_.archetypes()) {
        for_each_live_block(
            0, matched.archetype->block_count(),
            [&](std::size_t first, std::size_t count) { return live_blocks(matched, first, count); },
            [&](std::size_t block) { run_block(matched, block, {}); });
    }
}

void Routine::select_and_mark(const MatchedArchetype& matched, std::size_t block, const Prefetch& prefetch) {
    RowMask rows;
    if (selects_rows()) {
        rows = selector_.select(matched, block, state_.since);
        if (rows.none()) {
            return;
        }
    }
    const RowMask* selection = selects_rows() ? &rows : nullptr;
    try {
        visit_block(&matched, block, prefetch, selection);
    } catch (...) {
        marker_.mark(matched, block, selection, state_.stamp); // Readers must see what was written before the throw.
        throw;
    }
    marker_.mark(matched, block, selection, state_.stamp);
}

void Routine::find_written_types() {
    written_.clear();
    written_anywhere_.clear();
    for (const Use& use : uses_.list) {
        if (use.writes) {
            written_.push_back(state_.storage->types.find(*use.type));
        }
        // Outside a schedule, writes bear the clock's own stamp.
        if (use.writes && (use.scope == Scope::anywhere || use.scope == Scope::outside_rows) &&
            !state_.key.system.empty()) {
            written_anywhere_.push_back(written_.back());
        }
    }
    has_shared_state_ = state_.record != nullptr || !written_anywhere_.empty();
    known_types_ = state_.storage->types.size();
}

void Routine::begin_shared_state() {
    if (SystemRecord* record = state_.record) {
        const bool is_system = !state_.key.system.empty();
        if (is_system && uses_.reads_row_ticks) {
            record->absences.note(storage(), switched_off_, record->last_tick, false);
        }
        const Absences* absences = is_system ? &record->absences : &storage().absences;
        state_.history = {record->last_tick, uses_.reads_row_ticks ? absences : nullptr};
        state_.since = Since(state_.history, storage(), uses_.filter, match_);
    }
    for (const TypeId component : written_anywhere_) {
        state_.storage->set_writer(component, state_.stamp);
    }
}

void Routine::collect_commands(std::vector<QueuedBuffer>& buffers) {
    // With no branch, which would often be mispredicted.
    std::size_t count = buffers.size();
    buffers.resize(count + buffer_sizes_.size());
    for (std::size_t ordinal = 0; ordinal < buffer_sizes_.size(); ++ordinal) {
        buffers[count] = {&buffers_[ordinal], std::exchange(buffer_sizes_[ordinal], 0)};
        count += buffers[count].size != 0 ? 1 : 0;
    }
    buffers.resize(count);
}

void Routine::finish_step(bool succeeded) noexcept {
    finish_parameters(succeeded);
    if (!succeeded) {
        buffers_.clear();
        buffer_sizes_.clear();
        end_writes();
    }
}

void run_each(const World& world, Routine&& routine, ChangeTick since) {
    for (const auto& [type, kinds] : routine.uses().detected) {
        require_detection(storage_of(world), *type, kinds);
    }
    run_each(const_cast<World&>(world), std::move(routine), since);
}

void run_each(World& world, Routine&& routine, ChangeTick since) {
    check_parameters(routine.uses(), {});
    Storage& storage = storage_of(world);
    refuse_future_tick(storage, since);
    if (routine.uses().takes_commands) {
        storage.refuse_if_frozen("start an `each` that takes Commands");
    }
    for (const Use& use : routine.uses().list) {
        if (use.writes && use.refresh == nullptr) {
            storage.refuse_undeclared_write(storage.types.find(*use.type), *use.type);
        }
    }
    const LoopRunner serial;
    SystemRecord record;
    record.last_tick = since;
    routine.enable_detection(storage, {});
    routine.attach(world, serial, {}, &record);
    try {
        with_staged_published(storage, [&] {
            const Storage::Freeze freeze(storage);
            routine.prepare();
            routine.begin(storage.clock.now_tick());
            routine.run_serially();
            routine.end();
        });
        std::vector<QueuedBuffer> buffers;
        routine.collect_commands(buffers);
        apply_commands(storage, buffers, serial);
    } catch (...) {
        routine.finish_step(false);
        throw;
    }
    routine.finish_step(true);
}

void throw_used_in_parallel_loop(const char* parameter) {
    throw Error(
        std::string(parameter) +
        " can't be used inside a ParallelFor loop or a query's sum or update, which run in no fixed order: write each "
        "index's result to its own place and use it after the loop, call ParallelFor::sum, or visit the query with "
        "`each`");
}

} // namespace shoal::detail
