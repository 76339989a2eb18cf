#include "each_cache.hpp"
#include "ticks/detection.hpp"

#include <shoal/kernel/detail/support/isa.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal::detail {
namespace {

const LoopRunner serial;

/// A call that had more blocks than this, or queued more commands, gives their memory back.
constexpr std::size_t most_kept_blocks = 1024;
constexpr std::size_t most_kept_commands = 4096;

bool is_alone(const Storage& storage, const EachCall& call) noexcept { return call.writes && !storage.is_frozen(); }

[[gnu::noinline]] void set_up(World& world, EachCache::Entry& entry, ErasedBody& body) {
    Routine& routine = entry.routine.emplace(body);
    check_parameters(routine.uses(), {});
    routine.attach(world, serial, {}, routine.uses().keeps_state ? &entry.record : nullptr);
}

void check_call(Storage& storage, const Routine& routine, const EachCall& call) {
    const Uses& uses = routine.uses();
    storage.note_view();
    if (call.since != ChangeTick{}) {
        refuse_future_tick(storage, call.since);
    }
    if (uses.takes_commands) {
        storage.refuse_if_frozen("start an `each` that takes Commands");
    }
    for (std::size_t i = 0; storage.runs_systems && i < uses.list.size(); ++i) {
        if (const Use& use = uses.list[i]; use.writes && use.refresh == nullptr) {
            storage.refuse_undeclared_write(storage.types.find(*use.type), *use.type);
        }
    }
    for (const auto& [type, kinds] : uses.detected) {
        call.is_on_const_world ? require_detection(storage, *type, kinds)
                               : enable_for_reader(storage, *type, kinds, {});
    }
}

[[gnu::noinline]] void apply_queued(Storage& storage, EachCache::Entry& entry, Routine& routine) {
    entry.buffers.clear();
    routine.collect_commands(entry.buffers);
    apply_commands(storage, entry.buffers, serial);
    const Storage::SoleFreeze freeze(storage); // The values' destructors must not pull the entry away.
    clear_buffers(entry.buffers, serial);
    std::size_t commands = 0;
    for (const QueuedBuffer& buffer : entry.buffers) {
        commands += buffer.size;
    }
    if (commands > most_kept_commands || routine.match().block_count() > most_kept_blocks) {
        routine.drop_buffers();
        entry.buffers = std::vector<QueuedBuffer>();
    }
}

void run(World& world, EachCache::Entry& entry, ErasedBody& body, const EachCall& call) {
    Storage& storage = storage_of(world);
    Routine& routine = *entry.routine; // NOLINT(bugprone-unchecked-optional-access): `set_up` has made it.
    check_call(storage, routine, call);
    if (call.writes) {
        storage.watch_if_asked();
    }
    entry.record.last_tick = call.since;
    routine.rebind(world, body);
    try {
        const auto visit_rows = [&] {
            routine.prepare();
            routine.begin(storage.clock.now_tick());
            routine.run_serially();
            routine.end();
        };
        if (is_alone(storage, call)) {
            const Storage::SoleFreeze freeze(storage);
            visit_rows();
        } else {
            const Storage::Freeze freeze(storage);
            with_staged_published(storage, visit_rows);
        }
        if (routine.uses().takes_commands) {
            apply_queued(storage, entry, routine);
        }
    } catch (...) {
        routine.finish_step(false);
        throw;
    }
    if (routine.has_phases()) {
        routine.finish_step(true);
    }
}

[[gnu::noinline]] void run_uncached(World& world, ErasedBody& body, const EachCall& call) {
    EachCache::Entry entry;
    set_up(world, entry, body);
    run(world, entry, body, call);
}

} // namespace

SHOAL_DETAIL_FLATTEN void run_each(World& world, ErasedBody& body, const EachCall& call) {
    if (call.key == nullptr) [[unlikely]] {
        run_uncached(world, body, call);
        return;
    }
    const EachCache::Loan loan(
        *storage_of(world).each_cache, call.key, is_alone(storage_of(world), call),
        [](const EachCache::Entry& /*entry*/) { return true; },
        [&](EachCache::Entry& entry) { set_up(world, entry, body); });
    run(world, *loan, body, call);
}

void run_untyped_each(World& world, UntypedAccess access, UntypedBody body, ChangeTick since) {
    // There is no end to the accesses that a program can make up, so they share a few keys and replace each other.
    static const std::array<std::byte, 61> keys{};
    std::size_t hash = 0;
    for (const std::vector<ComponentType>* list : {&access.reads, &access.writes, &access.writes_some, &access.with,
                                                   &access.without, &access.added, &access.changed}) {
        hash = (hash * 31) + 1;
        for (const ComponentType& type : *list) {
            hash = (hash * 31) + storage_of(world).types.find(type.detail_info());
        }
    }
    const EachCache::Loan loan(
        *storage_of(world).each_cache, &keys[hash % keys.size()], false,
        [](const EachCache::Entry& /*entry*/) { return true; }, [](EachCache::Entry& /*entry*/) {});
    EachCache::Entry& entry = *loan;
    std::optional<UntypedAccess> new_access = entry.access != access ? std::optional(access) : std::nullopt;
    const OwnedBody erased = make_untyped_body(std::move(access), std::move(body));
    if (new_access) {
        entry.access.reset();
        set_up(world, entry, *erased);
        entry.access = std::move(new_access);
    }
    run(world, entry, *erased, {nullptr, since, false});
}

std::size_t count(const Storage& storage, std::span<const TypeInfo* const> required) {
    storage.note_view(required);
    const EachCache::Loan loan(
        *storage.each_cache, required.empty() ? nullptr : required.back(), false,
        [&](const EachCache::Entry& entry) { return std::ranges::equal(entry.filter.required, required); },
        [&](EachCache::Entry& entry) {
            entry.filter.required.assign(required.begin(), required.end());
            entry.filter.walks_sparse_set = required.size() == 1 && required.front()->is_sparse;
            entry.filter.refuse_built_in_relation();
        });
    EachCache::Entry& entry = *loan;
    entry.match.update(storage, entry.filter);
    if (entry.counted_at != storage.structure_version()) {
        entry.selector.update(storage, entry.filter, entry.match);
        entry.count = entry.selector.is_needed() ? 0 : entry.match.row_count();
        entry.selector.visit_live(entry.match, 0, entry.selector.is_needed() ? entry.match.block_count() : 0, {},
                                  [&](const MatchedArchetype& matched, std::size_t block) {
                                      entry.count += entry.selector.select(matched, block, {}).count();
                                  });
        entry.counted_at = storage.structure_version();
    }
    return entry.count;
}

} // namespace shoal::detail
