#pragma once

#include <shoal/kernel/detail/function_ref.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace shoal::detail {

/// A number for a slot's occupant that doesn't depend on which slot it has.
using SlotRank = FunctionRef<std::uint32_t(std::uint32_t)>;

/// Gives hits in order of a key without allocating: each round keeps the best few that come after the last round's.
class Shortlist {
public:
    static constexpr std::size_t most_entries = 256;

    struct Entry {
        double key;
        std::uint32_t slot;
    };

    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): only the first `size_` are read.
    explicit Shortlist(SlotRank rank) noexcept : rank_(rank) {}

    void start_round(std::size_t capacity) noexcept {
        capacity_ = std::min(capacity, most_entries);
        size_ = 0;
    }

    void offer(Entry entry) {
        if ((is_full() && !comes_before(entry, entries_[size_ - 1])) || (last_ && !comes_before(*last_, entry))) {
            return;
        }
        std::size_t place = is_full() ? size_ - 1 : size_++;
        for (; place != 0 && comes_before(entry, entries_[place - 1]); --place) {
            entries_[place] = entries_[place - 1];
        }
        entries_[place] = entry;
    }

    [[nodiscard]] bool is_full() const noexcept { return size_ == capacity_; }
    /// It must not be empty.
    [[nodiscard]] double worst_key() const noexcept { return entries_[size_ - 1].key; }

    /// No later round has these.
    [[nodiscard]] std::span<const Entry> end_round() noexcept {
        if (size_ != 0) {
            last_ = entries_[size_ - 1];
        }
        return {entries_.data(), size_};
    }

private:
    [[nodiscard]] bool comes_before(Entry a, Entry b) const {
        return a.key != b.key ? a.key < b.key : rank_(a.slot) < rank_(b.slot);
    }

    SlotRank rank_;
    std::optional<Entry> last_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
    std::array<Entry, most_entries> entries_;
};

} // namespace shoal::detail
