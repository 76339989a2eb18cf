// The untyped calls behind `Matches`, and the checks that keep a visitor's writes from changing the results.

#include "driver.hpp"
#include "planning/explain.hpp"
#include "sharded_visit.hpp"
#include "sinks.hpp"

#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal::detail {
namespace {

/// Describes a run outside any system, and prepares the world for it.
RunState standalone_run(const Request& request) {
    const CompiledQuery& query = *request.query;
    RunState state;
    state.storage = &storage_of(*request.world);
    state.runner = request.runner;
    for (const auto& [type, kinds] : query.ticks) {
        if (!request.since) {
            throw Error("outside a system, a query has no last run for changes to be newer than: call `since` with a "
                        "tick from `advance_tick`");
        }
        state.history = VersionView(*state.storage).history_since(*request.since, *type, kinds);
    }
    if (request.may_change_world) {
        attach_query(query, SystemContext(state));
    } else if (!query.indices.empty()) {
        throw Error("a query's nearness brings its index up to date, so it needs a world that is not const");
    }
    return state;
}

/// Checks the pins, and calls `use` with the system's search, or else with one that is opened for this call alone.
void with_search(const Request& request, FunctionRef<void(const Search&)> use) {
    const Pattern& pattern = request.query->pattern;
    const RowView rows(storage_of(*request.world));
    if (const SlotSet missing = pattern.always_pinned & ~request.pins.slots) {
        throw Error("the query says that " + pattern.name_of(first_slot(missing)) + " is pinned: call `pin` for it");
    }
    const auto use_if_pins_live = [&](const Search& search) {
        for_each_slot(request.pins.slots, [&](SourceSlot slot) {
            if (const Entity pinned = request.pins.entities[slot]; !rows.entities().is_alive(pinned)) {
                rows.require_alive(pinned, ("pin " + pattern.name_of(slot) + " to").c_str());
            }
        });
        use(search);
    };
    if (request.open_search != nullptr) {
        use_if_pins_live(*request.open_search);
        return;
    }
    const RunState state = standalone_run(request);
    rows.while_frozen([&] { use_if_pins_live(Search(*request.query, SystemContext(state))); });
}

void run_search(const Search& search, const Pins& pins, Goal goal, const SinkFactory& sinks) {
    drive(search, search.plan(pins.slots, goal), pins, sinks);
}

std::uint64_t count_in(const Search& search, const Pins& pins, Goal goal, RowsByStep* rows_by_step = nullptr) {
    std::uint64_t total = 0;
    const auto make = [&](bool) -> std::unique_ptr<TupleSink> {
        return std::make_unique<CountingSink>(total, goal == Goal::any);
    };
    run_search(search, pins, goal, {make, false, rows_by_step});
    return total;
}

std::uint64_t count_for(const Request& request, Goal goal) {
    std::uint64_t total = 0;
    with_search(request, [&](const Search& search) { total = count_in(search, request.pins, goal); });
    return total;
}

void refuse_tested_writes(const CompiledQuery& query, const Storage& storage, std::uint64_t writes_before) {
    if (writes_to_tested(query, storage) != writes_before) {
        throw Error("a query's visitor wrote a component that the query tests, so its tuples would depend on how far "
                    "the search had got: test the value in the visitor, or make the change afterwards");
    }
}

void note_writes(const CompiledQuery& query, Storage& storage) {
    for (const ComponentType& type : query.written) {
        note_write_to(storage, type.detail_info());
    }
}

SlotSet result_columns(const CompiledQuery& query) noexcept {
    SlotSet columns = 0;
    for (const ResultSlots slots : query.results) {
        columns |= slot_bit(slots.first) | slot_bit(slots.second);
    }
    return columns;
}

/// Throws unless the written components are selected on one source alone.
SourceSlot updated_source(const CompiledQuery& query) {
    const auto writer = std::ranges::find_if(query.selections, &Selection::writes);
    const SourceSlot source = query.results[static_cast<std::size_t>(writer - query.selections.begin())].first;
    for (std::size_t i = 0; i < query.selections.size(); ++i) {
        const std::optional<ComponentType>& type = query.selections[i].type;
        if (type && query.results[i].first != source && std::ranges::count(query.written, *type) != 0) {
            throw Error("`update` shares out the entities of " + query.pattern.name_of(source) +
                        " among threads, which would race on the " + type->name() + " of " +
                        query.pattern.name_of(query.results[i].first) + ": use `each`");
        }
    }
    return source;
}

/// Refuses a tuple that selects one component twice and writes it. Each selection is a copy that is written back, so
/// one of two writes would be lost.
void refuse_overlap(const CompiledQuery& query, Tuples tuples) {
    for (const auto& [slots, type] : query.overlaps) {
        for (std::size_t row = 0; row < tuples.size; ++row) {
            if (const std::uint32_t index = tuples.column(slots[0])[row];
                index == tuples.column(slots[1])[row] && index != not_found) {
                throw Error(query.pattern.name_of(slots[0]) + " and " + query.pattern.name_of(slots[1]) +
                            " are one entity in a tuple, so its " + type.name() +
                            " would be selected twice and written: add `different` for the two");
            }
        }
    }
}

} // namespace

const LoopRunner& serial_runner() noexcept {
    static const LoopRunner runner;
    return runner;
}

void pin(Request& request, std::string_view source, Entity entity) {
    const Pattern& pattern = request.query->pattern;
    const SourceSlot slot = pattern.find_column(source);
    if ((pattern.groups[Pattern::root].own & slot_bit(slot)) == 0) {
        throw Error(pattern.name_of(slot) + " is optional, so it can't be pinned: name it outside its group");
    }
    request.pins.slots |= slot_bit(slot);
    request.pins.entities[slot] = entity;
}

void set_since(Request& request, ChangeTick since) {
    if (request.open_search != nullptr) {
        throw Error("a query that is a body's parameter sees the changes since that body last ran: drop `since`");
    }
    request.since = since;
}

void visit_tuples(const Request& request, FunctionRef<bool(Tuples)> visit) {
    const CompiledQuery& query = *request.query;
    Storage& storage = storage_of(*request.world);
    if (request.block != nullptr && !query.written.empty()) {
        refuse_parallel_loop(*request.block, "a query that writes");
    }
    with_search(request, [&](const Search& search) {
        const std::uint64_t writes = writes_to_tested(query, storage);
        const auto visit_safely = [&](Tuples tuples) {
            refuse_overlap(query, tuples);
            note_writes(query, storage);
            const bool goes_on = visit(tuples);
            if (goes_on) {
                refuse_tested_writes(query, storage, writes);
            }
            return goes_on;
        };
        const SlotSet columns = result_columns(query);
        const auto make = [&](bool is_in_turn) -> std::unique_ptr<TupleSink> {
            if (is_in_turn) {
                return std::make_unique<VisitingSink>(visit_safely);
            }
            return std::make_unique<BufferingSink>(visit_safely, columns);
        };
        run_search(search, request.pins, Goal::tuples, {make, true});
    });
}

void update_tuples(const Request& request, FunctionRef<void(Tuples)> visit) {
    const CompiledQuery& query = *request.query;
    Storage& storage = storage_of(*request.world);
    const SourceSlot source = updated_source(query);
    if (request.block != nullptr) {
        refuse_parallel_loop(*request.block, "a query that writes");
    }
    const InParallelLoop loop(request.block);
    with_search(request, [&](const Search& search) {
        const std::uint64_t writes = writes_to_tested(query, storage);
        note_writes(query, storage);
        ShardedVisit sharded(source, result_columns(query), *request.runner, visit);
        run_search(search, request.pins, Goal::tuples, {[&](bool) { return sharded.make_sink(); }, true});
        sharded.flush();
        refuse_tested_writes(query, storage, writes);
    });
}

void collect_tuples(const Request& request, FunctionRef<OwningPointer<TupleSink>()> make_sink) {
    const InParallelLoop loop(request.block);
    const auto make = [&](bool) { return std::unique_ptr<TupleSink>(make_sink().release()); };
    with_search(request, [&](const Search& search) { run_search(search, request.pins, Goal::tuples, {make}); });
}

std::uint64_t count_tuples(const Request& request) { return count_for(request, Goal::count); }

bool any_tuple(const Request& request) { return count_for(request, Goal::any) != 0; }

std::string explain(const Request& request, bool for_counting) {
    const Goal goal = for_counting ? Goal::count : Goal::tuples;
    std::string text;
    with_search(request, [&](const Search& search) {
        RowsByStep rows;
        const std::uint64_t tuples = count_in(search, request.pins, goal, &rows);
        text = show_plan(search.pattern(), search.plan(request.pins.slots, goal), rows) + std::to_string(tuples) +
               (tuples == 1 ? " tuple\n" : " tuples\n");
    });
    return text;
}

void declare_query(const CompiledQuery& query, SystemAccess access) {
    Uses& uses = access.detail_uses();
    uses.refusal_in_tiles = "takes a query, whose matches could span tiles: use an index, a PairSum or messages";

    const auto use = [&](const ComponentType& type, bool writes) {
        uses.kept_types.push_back(type);
        uses.list.push_back({&type.detail_info(), Scope::anywhere, writes});
    };
    for (const auto* types : {&query.tested, &query.read}) {
        for (const ComponentType& type : *types) {
            if (std::ranges::count(query.written, type) == 0) {
                use(type, false);
            }
        }
    }
    std::ranges::for_each(query.written, [&](const ComponentType& type) { use(type, true); });
    uses.is_serial = uses.is_serial || !query.written.empty();
    for (const auto& [type, kinds] : query.ticks) {
        uses.kept_types.emplace_back(*type);
        uses.add_ticks(*type, Scope::outside_rows, kinds);
        uses.reads_row_ticks = true;
    }
    std::ranges::for_each(query.indices, [&](const Nearness* nearness) { nearness->declare(access); });
}

void attach_query(const CompiledQuery& query, SystemContext context) {
    for (const ComponentType& type : query.tested) {
        count_writes(*context.detail_state().storage, type.detail_info());
    }
    std::ranges::for_each(query.indices, [&](const Nearness* nearness) { nearness->attach(context); });
}

std::shared_ptr<const Search> open_search(const CompiledQuery& query, SystemContext context) {
    return std::make_shared<const Search>(query, context);
}

} // namespace shoal::detail
