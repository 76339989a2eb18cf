#pragma once

#include <shoal/kernel/detail/match.hpp>
#include <shoal/kernel/detail/type_info.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace shoal::detail {

enum class Scope : std::uint8_t {
    /// The component of the visited row only.
    row,
    /// The component of any entity, a resource's included.
    anywhere,
    /// As `anywhere`, but only before the first row is visited or after the last.
    outside_rows,
    /// The messages of this type.
    message,
    /// The system's own state of this type.
    own_state,
};

struct Use {
    const TypeInfo* type;
    Scope scope;
    bool writes;
};

/// All that a system's parameters declare.
struct Uses {
    std::vector<Use> list;
    RowFilter filter;
    bool visits_rows = false;
    bool is_serial = false;
    bool takes_commands = false;
    bool takes_world = false;
    bool keeps_state = false;
    bool takes_parallel_loop = false;
    /// It takes a `Random` that its body can advance.
    bool advances_random = false;

    void add_row(const TypeInfo& type, bool writes, bool required);
};

/// Throws if two of one system's parameters could reach the same value while one of them writes it.
void refuse_aliases(const Uses& uses, std::string_view system);

} // namespace shoal::detail
