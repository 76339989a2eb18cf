#include <shoal/kernel/detail/routine.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal::detail {

void Routine::attach(World& world, const LoopRunner& runner, SystemKey key, SystemRecord* record) {
    match_ = {};
    written_.clear();
    known_types_ = 0;
    state_ = {.world = &world,
              .storage = &storage_of(world),
              .runner = &runner,
              .match = uses_.visits_rows ? &match_ : nullptr,
              .key = std::move(key),
              .record = record};
    attach_parameters(SystemContext(state_));
}

void Routine::open_buffers() {
    buffers_.resize(SystemContext(state_).block_count());
    for (CommandBuffer& buffer : buffers_) {
        buffer.open(state_.storage->buffers_opened++);
    }
}

void Routine::run_serially() {
    if (!uses_.visits_rows) {
        run_block(nullptr, 0, {});
        return;
    }
    match_.visit(0, match_.block_count(),
                 [this](const MatchedArchetype& matched, std::size_t block) { run_block(&matched, block, {}); });
}

void Routine::find_written_types() {
    written_.clear();
    for (const Use& use : uses_.list) {
        if (use.writes) {
            written_.push_back(state_.storage->types.find(*use.type));
        }
    }
    known_types_ = state_.storage->types.size();
}

void Routine::collect_commands(std::vector<CommandBuffer*>& buffers) {
    for (CommandBuffer& buffer : buffers_) {
        if (!buffer.commands().empty()) {
            buffers.push_back(&buffer);
        }
    }
}

void Routine::finish_step(bool succeeded) noexcept {
    finish_parameters(succeeded);
    if (!succeeded) {
        buffers_.clear();
        note_writes();
    }
}

void run_each(World& world, Routine& routine) {
    refuse_aliases(routine.uses(), {});
    Storage& storage = storage_of(world);
    if (routine.uses().takes_commands) {
        storage.refuse_if_frozen("start an `each` that takes Commands");
    }
    const LoopRunner serial;
    routine.attach(world, serial, {}, nullptr);
    try {
        {
            const Storage::Freeze freeze(storage);
            routine.prepare();
            routine.begin();
            routine.run_serially();
            routine.end();
        }
        std::vector<CommandBuffer*> buffers;
        routine.collect_commands(buffers);
        apply_commands(storage, buffers, serial);
    } catch (...) {
        routine.finish_step(false);
        throw;
    }
    routine.finish_step(true);
}

void throw_used_in_parallel_loop(const char* parameter) {
    throw Error(std::string(parameter) +
                " can't be used inside a ParallelFor loop, whose indices run in no fixed order: write each index's "
                "result to its own place and use it after the loop, or call ParallelFor::sum");
}

} // namespace shoal::detail
