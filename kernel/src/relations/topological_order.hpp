#pragma once

// The index that finds loops in an acyclic relation that is not exclusive.

#include "link_table.hpp"
#include "order_list.hpp"

namespace shoal::detail {

/// Keeps the entities of an acyclic relation in an order in which each link leads forward. A new link that does so too
/// closes no loop. For any other, only entities that lie between its ends are searched and moved, by the two-way search
/// of Haeupler, Kavitha, Mathew, Sen and Tarjan. Links of the dying are left out.
class TopologicalOrder {
public:
    TopologicalOrder(const LinkTable& table, const DyingTest& is_dying);

    /// Moves the source before the target. If the target leads to the source, it returns false and keeps every link's
    /// order.
    [[nodiscard]] bool admit(Entity source, Entity target, const DyingTest& is_dying);

private:
    /// One direction of a search, which goes through its entities in the list's order, or in the reverse.
    class Front {
    public:
        Front(const LinkTable& table, const OrderList& list, LinkEnd end) : table_(table), list_(list), end_(end) {}

        void start(Entity entity);
        void add(Entity entity);
        [[nodiscard]] bool has_seen(Entity entity) const noexcept { return is_seen_.get(entity.index); }
        [[nodiscard]] bool is_exhausted() const noexcept { return heap_.empty(); }
        /// The index whose link `step` will follow.
        [[nodiscard]] std::uint32_t next() const noexcept { return table_.entity(heap_.front().link, end_).index; }
        /// Follows one link, and returns its far end.
        [[nodiscard]] Entity step() noexcept;
        /// The indices that it has seen on its own side of `pivot`, in the list's order.
        [[nodiscard]] std::vector<std::uint32_t> short_of(std::uint32_t pivot) const;

    private:
        struct Pending {
            std::uint64_t key;
            /// The next of an entity's links.
            LinkId link;
        };

        /// Returns a key that ascends in the direction of the search.
        [[nodiscard]] std::uint64_t key_of(std::uint32_t index) const noexcept {
            return end_ == as_source ? list_.position(index) : ~list_.position(index);
        }

        const LinkTable& table_;
        const OrderList& list_;
        LinkEnd end_;
        std::vector<Pending> heap_;
        std::vector<std::uint32_t> seen_;
        PagedArray<bool> is_seen_;
    };

    void list_after_sources(Entity entity, const DyingTest& is_dying, PagedArray<bool>& is_entered);
    [[nodiscard]] bool fronts_meet(const DyingTest& is_dying);
    void reorder(std::uint32_t source);

    const LinkTable& table_;
    OrderList list_;
    Front forward_{table_, list_, as_source};
    Front backward_{table_, list_, as_target};
};

} // namespace shoal::detail
