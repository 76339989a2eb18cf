#include <shoal/spatial/interest_set.hpp>

#include <algorithm>

namespace shoal {

void InterestSet::take_found() {
    // All memory comes first, so that running out leaves the lists as they were.
    for (std::vector<Entity>* list : {&members_, &entered_, &left_}) {
        list->reserve(found_.capacity());
    }
    left_.reserve(members_.size());
    std::ranges::sort(found_);
    entered_.clear();
    left_.clear();
    std::ranges::set_difference(found_, members_, std::back_inserter(entered_));
    std::ranges::set_difference(members_, found_, std::back_inserter(left_));
    members_.assign(found_.begin(), found_.end());
}

} // namespace shoal
