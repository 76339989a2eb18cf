#pragma once

// The order-maintenance list in which `TopologicalOrder` keeps its entities.

#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/paged_array.hpp>

namespace shoal::detail {

/// A list of entity indices that tells in constant time which of two comes first: Dietz and Sleator's order
/// maintenance. Each item has a label, and labels are spread out where they run short, in amortised logarithmic time.
class OrderList {
public:
    /// Stands before the first item and after the last.
    static constexpr std::uint32_t head = not_found;

    /// It must be called before an index is put in the list.
    void reserve(std::uint32_t item) { nodes_.reserve(item); }

    [[nodiscard]] bool contains(std::uint32_t item) const noexcept { return nodes_.get(item).is_listed; }
    /// Returns a number that ascends along the list. It is valid until the next move.
    [[nodiscard]] std::uint64_t position(std::uint32_t item) const noexcept {
        return nodes_.get(item).label - head_.label;
    }

    // The item need not be in the list yet.
    void move_after(std::uint32_t place, std::uint32_t item) noexcept;
    void move_before(std::uint32_t place, std::uint32_t item) noexcept;

private:
    struct Node {
        /// Labels lie on a circle, modulo 2⁶⁴.
        std::uint64_t label = 0;
        std::uint32_t previous = head;
        std::uint32_t next = head;
        bool is_listed = false;
    };

    [[nodiscard]] Node& node(std::uint32_t item) noexcept { return item == head ? head_ : nodes_[item]; }
    /// Returns the distance between two labels, which is the whole circle from a node to itself.
    [[nodiscard]] std::uint64_t distance(std::uint32_t from, std::uint32_t to) noexcept;
    void remove(std::uint32_t item) noexcept;
    void make_gap_after(std::uint32_t place) noexcept;

    Node head_;
    PagedArray<Node> nodes_;
};

} // namespace shoal::detail
