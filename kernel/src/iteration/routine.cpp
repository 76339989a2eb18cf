#include "routine.hpp"
#include "ticks/detection.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal::detail {

Routine::Routine(ErasedBody& body) : body_(&body), has_phases_(body.has_phases()) { body.declare(uses_); }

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
    structure_version_ = 0;
    state_ = {.world = &world,
              .storage = &storage_of(world),
              .runner = &runner,
              .match = uses_.visits_rows ? &match_ : nullptr,
              .uses = &uses_,
              .key = std::move(key),
              .record = record,
              .is_in_tile = storage_of(world).tile != nullptr};
}

void Routine::find_rows() {
    const Storage& storage = *state_.storage;
    match_.update(storage, uses_.filter);
    selector_.update(storage, uses_.filter, match_);
    if (!uses_.row_writes.empty()) {
        marker_.update(storage, uses_, match_);
    }
    is_plain_ = !selector_.is_needed() && !marker_.is_needed() && !uses_.takes_commands;
    structure_version_ = storage.structure_version();
}

[[gnu::noinline]] void Routine::find_cells() {
    cell_blocks_ =
        std::ranges::find_if(uses_.list, [](const Use& use) { return use.cells != nullptr; })->cells(*state_.storage);
    state_.other_blocks = cell_blocks_.size();
}

// An earlier system of the stage may have replaced the grids.
[[gnu::noinline]] void Routine::begin_cells() {
    const auto who = [this] {
        return state_.key.system.empty() ? "the body of `each`" : "system \"" + state_.key.system + '"';
    };
    const Use* first = nullptr;
    for (const Use& use : uses_.list) {
        if (use.cells == nullptr) {
            continue;
        }
        static_cast<void>(require_resource(*state_.storage, *use.type, state_.key.system));
        first = first != nullptr ? first : &use;
        if (use.cells(*state_.storage) != first->cells(*state_.storage)) {
            throw Error(who() + " runs over the cells of " + name_of(*first->type) + " and of " + name_of(*use.type) +
                        ", whose counts of cells differ: read one of them through Res");
        }
    }
    find_cells();
    if (uses_.takes_commands && cell_blocks_.size() > buffers_.size()) {
        throw Error(who() + " takes Commands, and its grid has grown since the last sync: put a sync before it");
    }
}

[[gnu::noinline]] void Routine::run_cell_block(std::size_t block) {
    static constexpr std::array<Entity, block_rows> no_entities{};
    const CellBlock cells = cell_blocks_[block];
    BlockState state{.ordinal = block,
                     .entities = {no_entities.data(), std::min<std::size_t>(cells.width, block_rows)},
                     .grid_cells = &cells,
                     .stamp = state_.stamp};
    visit_with_commands(state, {});
}

// All turns queue their commands in the first block's buffer, and so in the order in which they were taken.
[[gnu::noinline]] void Routine::run_turns() {
    if (match_.block_count() == 0) {
        return;
    }
    turns_.start(*state_.storage, match_, uses_.takes_commands ? &buffers_.front().list() : nullptr);
    match_.visit(0, match_.block_count(), [this](const MatchedArchetype& matched, std::size_t block) {
        const BlockState state = state_of(matched, block);
        turns_.add_block(state, selects_rows() ? selector_.select(matched, block, state_.since)
                                               : RowMask::first(state.entities.size()));
    });
    const auto mark = [this] {
        for (const BlockState& block : turns_.blocks()) {
            if (marker_.is_needed() && block.selection != nullptr) {
                marker_.mark(*block.matched, block.block_in_archetype, block.selection, state_.stamp);
            }
        }
    };
    BlockState whole{.entities = {}, .turns = &turns_, .stamp = state_.stamp};
    try {
        visit_with_commands(whole, {});
    } catch (...) {
        mark();
        throw;
    }
    mark();
}

void Routine::size_buffers() {
    buffers_.resize(SystemContext(state_).block_count());
    queued_.resize(buffers_.size());
}

void Routine::run_selected(std::size_t first, std::size_t last) {
    selector_.visit_live(match_, first, last, state_.since,
                         [this](const MatchedArchetype& matched, std::size_t block) { run_block(matched, block, {}); });
}

void Routine::run_serially() {
    if (uses_.takes_turns) [[unlikely]] {
        run_turns();
        return;
    }
    if (uses_.visits_cells) [[unlikely]] {
        for (std::size_t block = 0; block < cell_blocks_.size(); ++block) {
            run_cell_block(block);
        }
        return;
    }
    if (!uses_.visits_rows) {
        static constexpr Entity no_entity;
        BlockState block{.entities = {&no_entity, 1}, .stamp = state_.stamp};
        visit_with_commands(block, {});
        return;
    }
    if (selects_rows()) {
        run_selected(0, match_.block_count());
        return;
    }
    const std::span<const MatchedArchetype> archetypes = match_.archetypes();
    for (std::size_t index = 0; index < archetypes.size(); ++index) {
        const MatchedArchetype& matched = archetypes[index];
        if (index + archetype_lead < archetypes.size()) {
            fetch_first_rows(archetypes[index + archetype_lead]);
        }
        for (std::size_t block = 0; block < matched.block_count(); ++block) {
            run_block(matched, block, {});
        }
    }
}

void Routine::visit_with_commands(BlockState& block, const Prefetch& prefetch) {
    if (uses_.takes_commands) {
        block.commands = &buffers_[block.ordinal];
        block.commands->open(first_buffer_number_ + block.ordinal);
    }
    body_->visit_block(block, prefetch);
    if (uses_.takes_commands) {
        queued_[block.ordinal] = block.commands->queued();
        if (queued_[block.ordinal].size != 0 && !has_queued_.load(std::memory_order_relaxed)) {
            has_queued_.store(true, std::memory_order_relaxed);
        }
    }
}

void Routine::select_and_mark(BlockState& block, const Prefetch& prefetch) {
    RowMask rows;
    if (selects_rows()) {
        rows = selector_.select(*block.matched, block.block_in_archetype, state_.since);
        if (rows.none()) {
            return;
        }
        block.selection = &rows;
        block.selected_set = selector_.sole_set();
        block.rows_in_set = block.selected_set != nullptr ? selector_.rows_in_set(block.ordinal) : nullptr;
    }
    const auto mark = [&] {
        if (marker_.is_needed()) {
            marker_.mark(*block.matched, block.block_in_archetype, block.selection, state_.stamp);
        }
    };
    try {
        visit_with_commands(block, prefetch);
    } catch (...) {
        mark(); // Readers must see what was written before the throw.
        throw;
    }
    mark();
}

void Routine::find_written_types() {
    written_.clear();
    written_anywhere_.clear();
    for (const Use& use : uses_.list) {
        if (use.writes) {
            written_.push_back(state_.storage->types.find(*use.type));
        }
        // Outside a schedule, writes bear the clock's own stamp.
        if (use.writes &&
            (use.scope == Scope::anywhere || use.scope == Scope::outside_rows || use.scope == Scope::cell) &&
            !state_.key.system.empty()) {
            written_anywhere_.push_back(written_.back());
        }
    }
    has_shared_state_ = state_.record != nullptr || uses_.visits_cells || !written_anywhere_.empty();
    known_types_ = state_.storage->types.size();
}

void Routine::begin_shared_state() {
    if (uses_.visits_cells) {
        begin_cells();
    }
    if (SystemRecord* record = state_.record) {
        const bool is_system = !state_.key.system.empty();
        if (is_system && uses_.reads_row_ticks) {
            record->absences.note(*state_.storage, switched_off_, record->last_tick, false);
        }
        const Absences* absences = is_system ? &record->absences : &state_.storage->absences;
        state_.runs = record->runs;
        state_.history = {record->last_tick, uses_.reads_row_ticks ? absences : nullptr};
        state_.since = Since(state_.history, *state_.storage, uses_.filter, match_);
    }
    for (const TypeId component : written_anywhere_) {
        state_.storage->set_writer(component, state_.stamp);
    }
}

void Routine::collect_commands(std::vector<QueuedBuffer>& buffers) {
    if (!has_queued_.load(std::memory_order_relaxed)) {
        return;
    }
    has_queued_.store(false, std::memory_order_relaxed);
    for (QueuedBuffer& queued : queued_) {
        if (queued.size != 0) {
            buffers.push_back(queued);
            queued.size = 0;
        }
    }
}

void Routine::drop_buffers() noexcept {
    buffers_ = std::vector<CommandBuffer>();
    queued_ = std::vector<QueuedBuffer>();
}

void Routine::finish_step(bool succeeded) noexcept {
    body_->finish_step(succeeded);
    if (!succeeded) {
        drop_buffers();
        end_writes();
    }
}

void throw_used_in_parallel_loop(const char* parameter) {
    throw Error(
        std::string(parameter) +
        " can't be used inside a ParallelFor loop or a query's sum or update, which run in no fixed order: write each "
        "index's result to its own place and use it after the loop, call ParallelFor::sum, or visit the query with "
        "`each`");
}

} // namespace shoal::detail
