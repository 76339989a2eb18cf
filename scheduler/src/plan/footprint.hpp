#pragma once

#include "system.hpp"
#include "types/type_registry.hpp"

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
    struct Touch {
        TypeId type;
        Scope scope;
        bool writes;
        bool only_resource;

        /// Such as "reads Position of any entity".
        [[nodiscard]] std::string in_words(const TypeRegistry& types) const;
    };

    /// All footprints to be compared share one `types`.
    Footprint(const System& system, TypeRegistry& types);

    [[nodiscard]] Conflict conflict_with(const Footprint& other) const;

    /// One touch of each that together make the conflict `across_rows`.
    [[nodiscard]] std::optional<std::array<Touch, 2>> clash_across_rows(const Footprint& other) const;

private:
    [[nodiscard]] std::optional<std::array<Touch, 2>> find_clash(const Footprint& other, bool is_on_row) const;
    [[nodiscard]] bool shares_no_rows_with(const Footprint& other) const;

    std::vector<Touch> touches_;
    std::vector<TypeId> required_;
    std::vector<TypeId> excluded_;
};

} // namespace shoal::detail
