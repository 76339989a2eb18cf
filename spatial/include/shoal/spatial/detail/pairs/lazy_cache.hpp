#pragma once

// A value that is built when it is first wanted, and again once it is outdated.

#include <shoal/kernel/detail/support/owning_pointer.hpp>

#include <concepts>

namespace shoal::detail {

/// A copy starts without the value.
template <class T>
class LazyCache {
public:
    LazyCache() = default;
    LazyCache(const LazyCache& /*other*/) noexcept {}
    LazyCache(LazyCache&&) noexcept = default;
    LazyCache& operator=(const LazyCache& other) noexcept {
        if (this != &other) {
            outdate();
        }
        return *this;
    }
    LazyCache& operator=(LazyCache&&) noexcept = default;
    ~LazyCache() = default;

    /// The value keeps its memory for the next build.
    void outdate() noexcept {
        if (entry_) {
            entry_->is_current = false;
        }
    }

    T& get(const std::invocable<T&> auto& build) {
        if (!entry_) {
            entry_ = make_owned<Entry>();
        }
        if (!entry_->is_current) {
            build(entry_->value);
            entry_->is_current = true;
        }
        return entry_->value;
    }

private:
    struct Entry {
        T value;
        bool is_current = false;
    };

    OwningPointer<Entry> entry_;
};

} // namespace shoal::detail
