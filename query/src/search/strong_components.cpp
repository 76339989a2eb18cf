#include "strong_components.hpp"

namespace shoal::detail {

std::uint32_t StrongComponents::explore(std::uint32_t start) {
    if (of(start) == not_found) {
        enter(start);
    }
    while (!path_.empty()) {
        Visit& visit = path_.back();
        const Indices far_ends = links_.of(visit.index);
        if (visit.followed == far_ends.size()) {
            leave(visit.index);
            continue;
        }
        const std::uint32_t far = far_ends[visit.followed++];
        const Mark mark = marks_.get(far);
        if (mark.place == not_found) {
            enter(far);
            continue;
        }
        while (mark.component == not_found && boundaries_.back() > mark.place) {
            boundaries_.pop_back();
        }
    }
    return of(start);
}

void StrongComponents::enter(std::uint32_t index) {
    marks_.reserve(index);
    marks_[index].place = static_cast<std::uint32_t>(open_.size());
    boundaries_.push_back(marks_[index].place);
    open_.push_back(index);
    path_.push_back({index, 0});
}

void StrongComponents::leave(std::uint32_t index) {
    path_.pop_back();
    const std::uint32_t place = marks_[index].place;
    if (boundaries_.back() != place) {
        return;
    }
    boundaries_.pop_back();
    const std::span<std::uint32_t> members = std::span(open_).subspan(place);
    std::ranges::sort(members);
    for (const std::uint32_t member : members) {
        marks_[member].component = size();
        members_.push_back(member);
    }
    starts_.push_back(static_cast<std::uint32_t>(members_.size()));
    open_.resize(place);
}

bool StrongComponents::is_loop(std::uint32_t component) const noexcept {
    const Indices inside = members(component, component + 1);
    return inside.size() > 1 || std::ranges::binary_search(links_.of(inside[0]), inside[0]);
}

} // namespace shoal::detail
