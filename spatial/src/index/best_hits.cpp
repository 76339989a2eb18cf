
#include "best_hits.hpp"

namespace shoal::detail {

void BestHits::add_to_many(KeyedSlot entry) {
    many_.push_back(entry);
    size_ = std::min(many_.size(), capacity_);
    if (many_.size() == capacity_ || many_.size() == 2 * capacity_) {
        keep_best_of_many();
    }
}

void BestHits::keep_best_of_many() {
    std::ranges::nth_element(many_, many_.begin() + static_cast<std::ptrdiff_t>(size_ - 1),
                             [this](KeyedSlot a, KeyedSlot b) { return comes_before(a, b); });
    many_.resize(size_);
    worst_ = many_.back();
}

void BestHits::sort_many() {
    keep_best_of_many();
    std::ranges::sort(many_, [this](KeyedSlot a, KeyedSlot b) { return comes_before(a, b); });
}

double offer_hits(BestHits& best, std::span<const KeyedSlot> hits) {
    for (const KeyedSlot hit : hits) {
        best.offer(hit);
    }
    return best.is_full() ? best.worst_key() : unbounded;
}

} // namespace shoal::detail
