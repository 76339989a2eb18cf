#include "order_list.hpp"

namespace shoal::detail {

void OrderList::move_after(std::uint32_t place, std::uint32_t item) noexcept {
    remove(item);
    make_gap_after(place);
    const std::uint32_t next = node(place).next;
    node(item) = {node(place).label + (distance(place, next) / 2), place, next, true};
    node(place).next = item;
    node(next).previous = item;
}

void OrderList::move_before(std::uint32_t place, std::uint32_t item) noexcept {
    remove(item);
    move_after(node(place).previous, item);
}

std::uint64_t OrderList::distance(std::uint32_t from, std::uint32_t to) noexcept {
    return from == to ? UINT64_MAX : node(to).label - node(from).label;
}

void OrderList::remove(std::uint32_t item) noexcept {
    if (Node& removed = node(item); std::exchange(removed.is_listed, false)) {
        node(removed.previous).next = removed.next;
        node(removed.next).previous = removed.previous;
    }
}

/// Finds the shortest run from `place` on that spans more labels than the square of its length, and spaces it evenly.
void OrderList::make_gap_after(std::uint32_t place) noexcept {
    std::uint64_t length = 1;
    std::uint32_t end = node(place).next;
    for (; distance(place, end) <= length * length; ++length) {
        end = node(end).next;
    }
    const std::uint64_t spacing = distance(place, end) / length;
    for (std::uint32_t item = node(place).next; item != end; item = node(item).next) {
        node(item).label = node(node(item).previous).label + spacing;
    }
}

} // namespace shoal::detail
