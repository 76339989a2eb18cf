#pragma once

#include <concepts>
#include <memory>
#include <utility>

namespace shoal::detail {

/// A std::unique_ptr that is quicker to compile. Each kind of std::unique_ptr instantiates a std::tuple, and those here
/// would add a twentieth to the time that a small program takes to compile.
template <class T, class Free = std::default_delete<T>>
class OwningPointer {
public:
    OwningPointer() = default;
    explicit OwningPointer(T* pointer) noexcept : pointer_(pointer) {}
    OwningPointer(OwningPointer&& other) noexcept : pointer_(other.release()) {}
    template <std::derived_from<T> Derived>
    OwningPointer(OwningPointer<Derived>&& other) noexcept : pointer_(other.release()) {}
    OwningPointer& operator=(OwningPointer&& other) noexcept {
        const OwningPointer old(std::exchange(pointer_, other.release()));
        return *this;
    }
    ~OwningPointer() {
        if (pointer_ != nullptr) {
            Free{}(pointer_);
        }
    }

    [[nodiscard]] T* get() const noexcept { return pointer_; }
    [[nodiscard]] T& operator*() const noexcept { return *pointer_; }
    [[nodiscard]] T* operator->() const noexcept { return pointer_; }
    explicit operator bool() const noexcept { return pointer_ != nullptr; }
    [[nodiscard]] T* release() noexcept {
        T* const released = pointer_;
        pointer_ = nullptr;
        return released;
    }

private:
    T* pointer_ = nullptr;
};

template <class T, class... Args>
    requires std::constructible_from<T, Args...>
[[nodiscard]] OwningPointer<T> make_owned(Args&&... args) {
    return OwningPointer<T>(new T(std::forward<Args>(args)...));
}

} // namespace shoal::detail
