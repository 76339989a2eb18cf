#pragma once

#include "system.hpp"

#include <shoal/kernel/detail/type_registry.hpp>

#include <cstdint>
#include <vector>

namespace shoal::detail {

enum class Conflict : std::uint8_t {
    none,
    /// Only over components of the row being visited, so running one after the other block by block is safe.
    on_row,
    /// One must finish before the other starts.
    across_rows,
};

/// What a system and its conditions touch, in a form that is quick to compare.
class Footprint {
public:
    /// All footprints to be compared share one `types`.
    Footprint(const System& system, TypeRegistry& types);

    [[nodiscard]] Conflict conflict_with(const Footprint& other) const;

private:
    struct Touch {
        TypeId type;
        Scope scope;
        bool writes;
    };

    [[nodiscard]] bool shares_no_rows_with(const Footprint& other) const;

    std::vector<Touch> touches_;
    std::vector<TypeId> required_;
    std::vector<TypeId> excluded_;
};

} // namespace shoal::detail
