#pragma once

// `each` and `count` keep their matches in the world, so that a call costs what a system's run does.

#include "routine.hpp"

#include <shoal/kernel/untyped_rows.hpp>

#include <array>
#include <atomic>
#include <optional>

namespace shoal::detail {

/// Any number of threads may use a const world at once, and calls may nest. So a call borrows an entry for its key, and
/// adds another if all are in use. Entries are only ever added, so finding one takes no lock.
class EachCache {
public:
    struct Entry {
        [[nodiscard]] bool try_borrow(bool is_alone) noexcept {
            if (!is_alone) {
                return !is_borrowed.exchange(true, std::memory_order_acquire);
            }
            const bool was_free = !is_borrowed.load(std::memory_order_relaxed);
            is_borrowed.store(true, std::memory_order_relaxed);
            return was_free;
        }

        const void* key = nullptr;
        Entry* next = nullptr;
        std::atomic<bool> is_borrowed = true;

        // For `each`.
        std::optional<Routine> routine;
        SystemRecord record;
        std::vector<QueuedBuffer> buffers;
        /// For a run-time body, what `routine` was set up for. It keeps those types alive.
        std::optional<UntypedAccess> access;

        // For `count`.
        RowFilter filter;
        Match match;
        RowSelector selector;
        std::uint64_t counted_at = 0;
        std::size_t count = 0;
    };

    /// Gives its entry back when it ends.
    class Loan {
    public:
        /// Takes a free entry of this key that `fits`, or else one that `set_up` has filled. With `is_alone`, no
        /// other thread is using the world, which saves a locked instruction.
        template <std::predicate<const Entry&> Fits, std::invocable<Entry&> SetUp>
        Loan(EachCache& cache, const void* key, bool is_alone, const Fits& fits, const SetUp& set_up) {
            std::atomic<Entry*>& list =
                cache.lists_[(std::bit_cast<std::uintptr_t>(key) * 0x9E37'79B9'7F4A'7C15ULL) >> 58U];
            for (entry_ = list.load(std::memory_order_acquire); entry_ != nullptr; entry_ = entry_->next) {
                if (entry_->key == key && fits(*entry_) && entry_->try_borrow(is_alone)) [[likely]] {
                    return;
                }
            }
            auto added = std::make_unique<Entry>();
            added->key = key;
            set_up(*added);
            entry_ = added.release();
            entry_->next = list.load(std::memory_order_relaxed);
            while (!list.compare_exchange_weak(entry_->next, entry_, std::memory_order_acq_rel)) {
            }
        }
        Loan(const Loan&) = delete;
        Loan& operator=(const Loan&) = delete;
        ~Loan() { entry_->is_borrowed.store(false, std::memory_order_release); }

        Entry& operator*() const noexcept { return *entry_; }

    private:
        Entry* entry_;
    };

    EachCache() = default;
    EachCache(const EachCache&) = delete;
    EachCache& operator=(const EachCache&) = delete;
    ~EachCache() {
        for (const std::atomic<Entry*>& list : lists_) {
            for (const Entry* entry = list.load(); entry != nullptr;) {
                delete std::exchange(entry, entry->next);
            }
        }
    }

private:
    /// By a hash of the key.
    std::array<std::atomic<Entry*>, 64> lists_{};
};

/// The whole of `Untyped::each_since`.
void run_untyped_each(World& world, UntypedAccess access, UntypedBody body, ChangeTick since);

} // namespace shoal::detail
