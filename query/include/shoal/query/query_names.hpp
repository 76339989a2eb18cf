#pragma once

// The names that a query's text may use.

#include <shoal/kernel/world.hpp>
#include <shoal/query/detail/nearness.hpp>

#include <string>
#include <vector>

namespace shoal {
namespace detail {

/// What a world has used a type for, if only for one of the two.
enum class KnownUse : std::uint8_t { either, component, relation };

struct QueryName {
    std::string text;
    ComponentType type;
    KnownUse use = KnownUse::either;
    /// Set for a spatial index.
    std::shared_ptr<const Nearness> nearness{}; // NOLINT(readability-redundant-member-init): it may be left out.
};

} // namespace detail

/// What the names in a query's text stand for. A type goes by its own name, whose namespaces may be left out.
class QueryNames {
public:
    /// `ChildOf`, `SwitchedOff` and `IsResource`.
    QueryNames();
    /// Every type that the world has met.
    QueryNames(const World& world);

    template <detail::Value... Types>
    QueryNames& add() {
        (add(ComponentType::of<Types>()), ...);
        return *this;
    }
    QueryNames& add(const ComponentType& type);

    /// Lets text say `name($centre, $member, radius)`.
    template <detail::AnyIndex Index, class Isa = detail::Isa>
    QueryNames& add_index(std::string name) {
        names_.push_back(
            {std::move(name), ComponentType::of<Index>(), detail::KnownUse::either, detail::nearness_of<Index, Isa>()});
        return *this;
    }

    /// Throws, suggesting the nearest, unless just one has that name.
    [[nodiscard]] const detail::QueryName& detail_find(std::string_view name) const;

private:
    std::vector<detail::QueryName> names_;
};

} // namespace shoal
