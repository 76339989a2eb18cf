#pragma once

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/iteration/cell_blocks.hpp>
#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/simd.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace shoal {
class SystemContext;
} // namespace shoal

namespace shoal::detail {

enum class Scope : std::uint8_t {
    /// The component of the visited row only.
    row,
    /// The visited cell of a grid, which is a resource of this type.
    cell,
    /// The component of any entity, a resource's included.
    anywhere,
    /// As `anywhere`, but only before the first row is visited or after the last.
    outside_rows,
    /// The messages of this type.
    message,
    /// The system's own state of this type.
    own_state,
};

/// One type that one parameter reads or writes.
struct Use {
    const TypeInfo* type;
    Scope scope;
    bool writes;
    /// It reads the type's ticks and not its values.
    bool only_ticks = false;
    /// Of all entities, it reaches only the resource's.
    bool only_resource = false;
    /// It replaces the resource with a sum.
    bool is_total = false;
    /// Set if it writes only to bring a cache up to date, such as a spatial index. The scheduler may call this
    /// before the run, to refresh several caches side by side.
    void (*refresh)(SystemContext context) = nullptr;
    /// Set if the system runs over this grid's cells. It returns no blocks if there is no grid.
    CellBlocks (*cells)(const Storage& storage) = nullptr;
    /// An index reads the type before the first row. It then keeps that picture, or follows the rows' turns.
    enum class Indexed : std::uint8_t { no, once, after_each_turn } indexed = Indexed::no;
    /// The messages are claims, which their readers settle.
    bool is_claim = false;
    bool claims_entities = false;
    /// It adds to the cells of a grid.
    bool deposits = false;
};

/// How a parameter uses a component of the visited row.
enum class RowUse : std::uint8_t {
    read,
    /// Every visited row is marked as changed.
    write,
    /// The parameter stamps the rows that it writes.
    write_some,
};

struct RowWrite {
    const TypeInfo* type;
    RowUse use;
};

/// All that a system's parameters declare.
struct Uses {
    std::vector<Use> list;
    RowFilter filter;
    /// Added to the error about contradictory filters, if a parameter brings filters that the body doesn't show.
    const char* note_on_filters = "";
    std::vector<RowWrite> row_writes;
    /// The ticks that must be kept for it.
    std::vector<TickUse> detected;
    /// The relations whose links it reads. That conflicts with no other system.
    std::vector<const TypeInfo*> relations;
    /// Keeps the descriptions of run-time types alive.
    std::vector<ComponentType> kept_types;
    /// What its loop is compiled for.
    Simd simd = Simd::generic;
    bool rounds_differently = false;
    bool visits_rows = false;
    bool visits_cells = false;
    /// Its rows take turns, in a random order.
    bool takes_turns = false;
    bool is_serial = false;
    bool takes_commands = false;
    bool takes_world = false;
    bool keeps_state = false;
    bool reads_row_ticks = false;
    bool takes_parallel_loop = false;
    /// It takes a `Random` that its body can advance.
    bool advances_random = false;
    /// It takes the world only to reorder rows, which each tile can do by itself.
    bool only_sorts_world = false;
    /// Set if a parameter can't work in tiles. It says why, and what to do instead.
    const char* refusal_in_tiles = nullptr;

    void add(const Use& use);
    void add_row(const TypeInfo& type, RowUse use, bool required);
    void add_resource(const TypeInfo& type, bool writes);
    void add_indexed(const TypeInfo& type, Use::Indexed how);
    /// `kinds` are turned on. In the scope of the row, they also make the type required.
    void add_ticks(const TypeInfo& type, Scope scope, Detect kinds);
    void add_tick_filter(const TypeInfo& type, Detect kind);
};

/// Throws if two of one system's parameters could alias, race or contradict each other.
void check_parameters(const Uses& uses, std::string_view system);

} // namespace shoal::detail
