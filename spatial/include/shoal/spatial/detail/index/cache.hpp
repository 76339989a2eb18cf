#pragma once

#include <shoal/kernel/detail/support/owning_pointer.hpp>

#include <concepts>

namespace shoal::detail {

/// Something that is worked out when first wanted, and again once it is outdated. A copy starts without it.
template <class T>
class Cache {
public:
    Cache() = default;
    Cache(const Cache& /*other*/) noexcept {}
    Cache(Cache&&) noexcept = default;
    Cache& operator=(const Cache& other) noexcept {
        if (this != &other) {
            outdate();
        }
        return *this;
    }
    Cache& operator=(Cache&&) noexcept = default;
    ~Cache() = default;

    /// Keeps its memory.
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
