#include "topological_order.hpp"

namespace shoal::detail {

void TopologicalOrder::Front::start(Entity entity) {
    for (const std::uint32_t index : seen_) {
        is_seen_[index] = false;
    }
    seen_.clear();
    heap_.clear();
    add(entity);
}

void TopologicalOrder::Front::add(Entity entity) {
    is_seen_.reserve(entity.index);
    seen_.push_back(entity.index);
    is_seen_[entity.index] = true;
    if (const LinkId first = table_.list_of(entity, end_).first; first != not_found) {
        heap_.push_back({key_of(entity.index), first});
        std::ranges::push_heap(heap_, std::greater{}, &Pending::key);
    }
}

Entity TopologicalOrder::Front::step() noexcept {
    const LinkId link = heap_.front().link;
    heap_.front().link = table_.next(link, end_);
    if (heap_.front().link == not_found) {
        std::ranges::pop_heap(heap_, std::greater{}, &Pending::key);
        heap_.pop_back();
    }
    return table_.entity(link, opposite(end_));
}

std::vector<std::uint32_t> TopologicalOrder::Front::short_of(std::uint32_t pivot) const {
    std::vector<std::uint32_t> indices;
    std::ranges::copy_if(seen_, std::back_inserter(indices),
                         [&](std::uint32_t index) { return key_of(index) < key_of(pivot); });
    std::ranges::sort(indices, {}, [this](std::uint32_t index) { return list_.position(index); });
    return indices;
}

TopologicalOrder::TopologicalOrder(const LinkTable& table, const DyingTest& is_dying) : table_(table) {
    PagedArray<bool> is_entered;
    table.for_each([&](LinkId link) {
        list_after_sources(table.entity(link, as_source), is_dying, is_entered);
        list_after_sources(table.entity(link, as_target), is_dying, is_entered);
    });
}

/// A depth-first search against the links, which lists each entity as it leaves it.
void TopologicalOrder::list_after_sources(Entity entity, const DyingTest& is_dying, PagedArray<bool>& is_entered) {
    std::vector<std::pair<std::uint32_t, LinkId>> path;
    const auto enter = [&](Entity next) {
        is_entered.reserve(next.index);
        if (!std::exchange(is_entered[next.index], true) && !is_dying(next)) {
            list_.reserve(next.index);
            path.emplace_back(next.index, table_.list_of(next, as_target).first);
        }
    };
    for (enter(entity); !path.empty();) {
        if (const auto [index, link] = path.back(); link == not_found) {
            list_.move_before(OrderList::head, index);
            path.pop_back();
        } else {
            path.back().second = table_.next(link, as_target);
            enter(table_.entity(link, as_source));
        }
    }
}

bool TopologicalOrder::admit(Entity source, Entity target, const DyingTest& is_dying) {
    list_.reserve(source.index);
    list_.reserve(target.index);
    if (!list_.contains(target.index)) {
        list_.move_after(list_.contains(source.index) ? source.index : OrderList::head, target.index);
    }
    if (!list_.contains(source.index)) {
        list_.move_before(target.index, source.index);
    }
    if (list_.position(source.index) <= list_.position(target.index)) {
        return source != target;
    }
    forward_.start(target);
    backward_.start(source);
    if (fronts_meet(is_dying)) {
        return false;
    }
    reorder(source.index);
    return true;
}

/// The fronts take turns, so the smaller bounds the cost. Once they have passed each other they can't meet.
bool TopologicalOrder::fronts_meet(const DyingTest& is_dying) {
    const auto meets = [&](Front& front, const Front& other) {
        const Entity reached = front.step();
        if (other.has_seen(reached)) {
            return true;
        }
        if (!front.has_seen(reached) && !is_dying(reached)) {
            front.add(reached);
        }
        return false;
    };
    while (!forward_.is_exhausted() && !backward_.is_exhausted() &&
           list_.position(forward_.next()) < list_.position(backward_.next())) {
        if (meets(forward_, backward_) || meets(backward_, forward_)) {
            return true;
        }
    }
    return false;
}

/// Moves all the entities that the fronts have finished with to the place where the forward front stopped.
void TopologicalOrder::reorder(std::uint32_t source) {
    if (forward_.is_exhausted() || list_.position(source) < list_.position(forward_.next())) {
        for (std::uint32_t place = source; const std::uint32_t index : forward_.short_of(source)) {
            list_.move_after(std::exchange(place, index), index);
        }
        return;
    }
    const std::uint32_t pivot = forward_.next();
    const std::array groups{backward_.short_of(pivot), forward_.short_of(pivot)};
    for (const std::vector<std::uint32_t>& group : groups) {
        for (const std::uint32_t index : group) {
            list_.move_before(pivot, index);
        }
    }
}

} // namespace shoal::detail
