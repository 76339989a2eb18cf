#pragma once

// A bounded priority queue of hits, for the lookups that visit in order of distance.

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/spatial/detail/index/ordered_lookups.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace shoal::detail {

/// Gives hits in order of a key, in rounds. Each round keeps the best hits that come after those of the last. Every
/// round searches anew, so later ones grow, which keeps the total near linear. Only those large rounds allocate.
class BestHits {
public:
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): only the first `size_` are read.
    explicit BestHits(SlotRank rank) noexcept : rank_(rank) {}

    /// Returns how many hits the next round may keep.
    [[nodiscard]] std::size_t room() const noexcept { return given_ <= given_in_place ? most_in_place : 8 * given_; }

    /// `capacity` is at most the `room`.
    void start_round(std::size_t capacity) noexcept {
        capacity_ = capacity;
        size_ = 0;
        many_.clear();
    }

    void offer(KeyedSlot entry) {
        if ((is_full() && !comes_before(entry, worst_)) || (last_ && !comes_before(*last_, entry))) {
            return;
        }
        if (capacity_ > most_in_place) [[unlikely]] {
            add_to_many(entry);
            return;
        }
        std::size_t place = is_full() ? size_ - 1 : size_++;
        for (; place != 0 && comes_before(entry, few_[place - 1]); --place) {
            few_[place] = few_[place - 1];
        }
        few_[place] = entry;
        worst_ = few_[size_ - 1];
    }

    [[nodiscard]] bool is_full() const noexcept { return size_ == capacity_; }
    /// Once the round is full, no hit that it ends with has a higher key. The bound is exact after `end_round`.
    [[nodiscard]] double worst_key() const noexcept { return worst_.key; }

    /// Returns the round's hits in order. No later round gives them again.
    [[nodiscard]] std::span<const KeyedSlot> end_round() {
        if (!many_.empty()) [[unlikely]] {
            sort_many();
        }
        if (size_ != 0) {
            last_ = worst_;
        }
        given_ += size_;
        return {many_.empty() ? few_.data() : many_.data(), size_};
    }

private:
    static constexpr std::size_t most_in_place = 256;
    static constexpr std::size_t given_in_place = 1000;

    [[nodiscard]] bool comes_before(KeyedSlot a, KeyedSlot b) const {
        return a.key != b.key ? a.key < b.key : rank_(a.slot) < rank_(b.slot);
    }

    void add_to_many(KeyedSlot entry);
    void keep_best_of_many();
    void sort_many();

    SlotRank rank_;
    std::optional<KeyedSlot> last_;
    KeyedSlot worst_{};
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
    /// How many hits all rounds so far have given.
    std::size_t given_ = 0;
    /// A large round's entries, in no order. It is cut back to the best whenever it has twice as many.
    std::vector<KeyedSlot> many_;
    /// A small round's hits, which are kept sorted.
    std::array<KeyedSlot, most_in_place> few_;
};

} // namespace shoal::detail
