#pragma once

#include <shoal/kernel/events.hpp>

#include <set>
#include <tuple>

namespace shoal::detail {

/// Which values a world must give to their remove hooks when it ends. An original owns all of its own. A copy owns only
/// those that were added to it, since the original may still hold the others.
struct Ownership {
    using Key = std::tuple<TypeId, Entity, Entity>;

    [[nodiscard]] bool owns(const Occurrence& event) const {
        return !is_copy || added.contains({event.type, event.entity, event.target});
    }
    /// For each event of a copy.
    void note(const Occurrence& event) {
        if (event.kind == EventKind::remove || event.kind == EventKind::unrelate) {
            added.erase({event.type, event.entity, event.target});
        } else if (event.kind != EventKind::emit) {
            added.emplace(event.type, event.entity, event.target);
        }
    }

    /// A world shares it with its copies, and with theirs.
    std::uint64_t family = 0;
    bool is_copy = false;
    std::set<Key> added{}; // NOLINT(readability-redundant-member-init): so it may be left out.
};

} // namespace shoal::detail
