#include "change_scope.hpp"

#include <shoal/kernel/detail/support/isa.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// Far more than any chain of causes that ends, and about a second of one that doesn't.
constexpr std::size_t most_hook_batches = 1'000'000;

} // namespace

[[gnu::noinline]] void ChangeScope::settle(const LoopRunner* runner) const {
    const LoopRunner serial;
    for (std::size_t batches = 0; state_.dispatcher.has_commands(); ++batches) {
        if (batches == most_hook_batches) {
            throw Error("hooks or observers have queued commands for a million batches in a row, so the next was "
                        "dropped: make sure that none keeps causing its own event");
        }
        state_.batch.apply(std::array{state_.dispatcher.take_commands()}, runner != nullptr ? *runner : serial);
        state_.dispatcher.queue_clones();
    }
    storage_.listeners.sweep();
    if (const std::exception_ptr error = state_.dispatcher.reset()) {
        std::rethrow_exception(error);
    }
}

[[gnu::noinline]] void ChangeScope::abandon() const noexcept {
    state_.events.clear();
    state_.deaths.clear();
    static_cast<void>(state_.dispatcher.reset());
}

void apply_commands(Storage& storage, QueuedBuffers buffers, const LoopRunner& runner) {
    if (!buffers.empty()) {
        storage.refuse_if_frozen("apply commands");
        const ChangeScope scope(storage);
        scope->batch.apply(buffers, runner);
        scope->dispatcher.queue_clones();
        scope.finish(&runner);
    }
}

[[gnu::noinline]] SHOAL_DETAIL_FLATTEN void announce_spawns(Storage& storage, const BundleInfo& bundle,
                                                            std::size_t count) {
    const ChangeScope scope(storage);
    const Archetype& home = *bundle.home;
    for (std::size_t row = home.size() - count; row < home.size(); ++row) {
        for (const BundlePart& part : bundle.parts) {
            if (storage.listeners.listens_to(part.component)) {
                const Entity entity = home.entity(row);
                const ComponentRef ref = part.set != nullptr ? storage.find_sparse(entity, part.component)
                                                             : ComponentRef{&home, home.first_column(part.component),
                                                                            static_cast<std::uint32_t>(row)};
                scope->dispatcher.fire(EventKind::add, part.component, entity, ref);
            }
        }
    }
    scope.finish();
}

bool has_last_hooks(const Storage& storage) noexcept {
    // A tile ends when it moves to another rank, and its entities live on.
    return storage.tile == nullptr && storage.staging == nullptr &&
           (!storage.ownership.is_copy || !storage.ownership.added.empty()) &&
           std::ranges::any_of(storage.listeners.types(),
                               [&](TypeId type) { return storage.listeners.has_last_hook(type); });
}

void run_last_hooks(Storage& storage) noexcept {
    if (!has_last_hooks(storage)) {
        return;
    }
    const auto report = [&storage](const char* cause) noexcept {
        try {
            storage.warn(std::string("a hook threw while its world was being destroyed: ") + cause);
        } catch (...) { // NOLINT(bugprone-empty-catch): a destructor has nobody left to tell.
        }
    };
    try {
        const Storage::Freeze freeze(storage);
        Dispatcher dispatcher(storage, false);
        RowMover mover(storage);
        Deaths deaths(storage, mover);
        deaths.add_all(true);
        deaths.locate({});
        deaths.announce_before(not_found, dispatcher);
        if (const std::exception_ptr error = dispatcher.reset()) {
            std::rethrow_exception(error);
        }
    } catch (const std::exception& error) {
        report(error.what());
    } catch (...) {
        report("not a std::exception");
    }
}

} // namespace shoal::detail
