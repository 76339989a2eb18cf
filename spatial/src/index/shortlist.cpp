#include <shoal/spatial/detail/index/shortlist.hpp>

namespace shoal::detail {

void Shortlist::add_to_many(Entry entry) {
    many_.push_back(entry);
    size_ = std::min(many_.size(), capacity_);
    if (many_.size() == capacity_ || many_.size() == 2 * capacity_) {
        keep_best_of_many();
    }
}

void Shortlist::keep_best_of_many() {
    std::ranges::nth_element(many_, many_.begin() + static_cast<std::ptrdiff_t>(size_ - 1),
                             [this](Entry a, Entry b) { return comes_before(a, b); });
    many_.resize(size_);
    worst_ = many_.back();
}

void Shortlist::sort_many() {
    keep_best_of_many();
    std::ranges::sort(many_, [this](Entry a, Entry b) { return comes_before(a, b); });
}

} // namespace shoal::detail
