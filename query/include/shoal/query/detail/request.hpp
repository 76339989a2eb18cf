#pragma once

// The untyped core of a query, as the typed layer calls it.

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/parameter.hpp>
#include <shoal/query/detail/tuples.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shoal::detail {

class CompiledQuery;
class Search;

enum class ResultKind : std::uint8_t { entity, component, payload };

/// One argument of a visitor.
struct Selection {
    ResultKind kind;
    std::vector<std::string> sources;
    std::optional<ComponentType> type;
    bool is_optional;
    bool writes;
};

/// Where a selection's entities lie in the tuples.
struct ResultSlots {
    SourceSlot first;
    SourceSlot second;
};

using SharedQuery = std::shared_ptr<const CompiledQuery>;

[[nodiscard]] SharedQuery compile_with(const CompiledQuery& query, Selection selection);
/// Returns the names of the sources in its tuples, in the order of their first mention.
[[nodiscard]] std::vector<std::string> source_names(const CompiledQuery& query);
/// Returns the slots of each selection, or of every source if nothing is selected.
[[nodiscard]] std::span<const ResultSlots> result_slots(const CompiledQuery& query) noexcept;

struct Pins {
    std::uint64_t slots = 0;
    std::array<Entity, most_sources> entities{};
};

/// Receives the tuples of one task of a search.
class TupleSink {
public:
    TupleSink() = default;
    TupleSink(const TupleSink&) = delete;
    TupleSink& operator=(const TupleSink&) = delete;
    virtual ~TupleSink() = default;

    /// It is called on any thread. Returning false ends the search.
    virtual bool take(Tuples tuples) = 0;
    /// It is called on the caller's thread, once all earlier tasks have been committed. Returning false ends the
    /// search.
    virtual bool commit() = 0;
};

struct Request {
    SharedQuery query;
    const World* world;
    const LoopRunner* runner;
    bool may_change_world = false;
    std::optional<ChangeTick> since{}; // NOLINT(readability-redundant-member-init): it may be left out.
    /// These two are set in a system: the search that is open for its whole run, and the block that asks.
    const Search* open_search = nullptr;
    BlockState* block = nullptr;
    Pins pins{};
};

[[nodiscard]] const LoopRunner& serial_runner() noexcept;

void pin(Request& request, std::string_view source, Entity entity);
void set_since(Request& request, ChangeTick since);

/// Calls `visit` on this thread and in order, until it returns false.
void visit_tuples(const Request& request, FunctionRef<bool(Tuples)> visit);
/// Calls `visit` from several threads, but for one written entity in order and from one at a time.
void update_tuples(const Request& request, FunctionRef<void(Tuples)> visit);
/// Gives each task's tuples to a sink of its own. The tasks are the same on any number of threads.
void collect_tuples(const Request& request, FunctionRef<OwningPointer<TupleSink>()> make_sink);
[[nodiscard]] std::uint64_t count_tuples(const Request& request);
[[nodiscard]] bool any_tuple(const Request& request);
[[nodiscard]] std::string explain(const Request& request, bool for_counting);

// For a query that is a system's parameter.
void declare_query(const CompiledQuery& query, SystemAccess access);
void attach_query(const CompiledQuery& query, SystemContext context);
[[nodiscard]] std::shared_ptr<const Search> open_search(const CompiledQuery& query, SystemContext context);

} // namespace shoal::detail
