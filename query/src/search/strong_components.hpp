#pragma once

// The strongly connected components of a relation.

#include <shoal/kernel/detail/support/paged_array.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>

#include <vector>

namespace shoal::detail {

/// Finds them by Gabow's path-based search, and only as far as is asked. Each component has a higher number than all
/// that it leads to. The numbers depend on what was asked first, so no result may depend on them.
class StrongComponents {
public:
    explicit StrongComponents(SortedLinkView links) noexcept : links_(links) {}

    /// Finds all the components that `start` leads to, and returns its own.
    std::uint32_t explore(std::uint32_t start);

    [[nodiscard]] std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(starts_.size() - 1); }
    /// `not_found` for an entity that no search has reached.
    [[nodiscard]] std::uint32_t of(std::uint32_t index) const noexcept { return marks_.get(index).component; }
    /// Returns the members of the components from `first` up to `last`. Each component's are in ascending order.
    [[nodiscard]] Indices members(std::uint32_t first, std::uint32_t last) const noexcept {
        return Indices(members_).subspan(starts_[first], starts_[last] - starts_[first]);
    }
    /// Whether its members reach themselves.
    [[nodiscard]] bool is_loop(std::uint32_t component) const noexcept;

    /// Calls `visit(other component)` for each link that leaves this one.
    void for_each_exit(std::uint32_t component, const std::invocable<std::uint32_t> auto& visit) const {
        for (const std::uint32_t member : members(component, component + 1)) {
            for (const std::uint32_t far : links_.of(member)) {
                if (of(far) != component) {
                    visit(of(far));
                }
            }
        }
    }

private:
    struct Mark {
        /// Where it was put in `open_`.
        std::uint32_t place = not_found;
        std::uint32_t component = not_found;
    };
    struct Visit {
        std::uint32_t index;
        std::uint32_t followed;
    };

    void enter(std::uint32_t index);
    void leave(std::uint32_t index);

    SortedLinkView links_;
    PagedArray<Mark> marks_;
    std::vector<std::uint32_t> members_;
    std::vector<std::uint32_t> starts_{0};

    std::vector<Visit> path_;
    /// The entities that have been entered and have no component yet.
    std::vector<std::uint32_t> open_;
    /// The positions in `open_` at which a component may begin.
    std::vector<std::uint32_t> boundaries_;
};

} // namespace shoal::detail
