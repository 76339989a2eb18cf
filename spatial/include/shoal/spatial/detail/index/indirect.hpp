#pragma once

// A member that is kept on the heap but copied like a value, so that its definition can stay out of installed headers.

#include <utility>

namespace shoal::detail {

/// T may be incomplete everywhere but where `make` is called. It is empty until then, and after it is moved from.
template <class T>
class Indirect {
public:
    /// `Full` is T or a class derived from it.
    template <class Full = T, class... Args>
    [[nodiscard]] static Indirect make(Args&&... args) {
        Indirect made;
        made.value_ = new Full(std::forward<Args>(args)...);
        made.copy_ = [](const T& value) { return make<Full>(static_cast<const Full&>(value)); };
        made.destroy_ = [](T* value) noexcept { delete static_cast<Full*>(value); };
        return made;
    }

    Indirect() = default;
    Indirect(const Indirect& other) : Indirect(other ? other.copy_(*other.value_) : Indirect()) {}
    Indirect(Indirect&& other) noexcept
        : value_(std::exchange(other.value_, nullptr)), copy_(other.copy_), destroy_(other.destroy_) {}
    Indirect& operator=(const Indirect& other) { // NOLINT(bugprone-unhandled-self-assignment): it copies first.
        *this = Indirect(other);
        return *this;
    }
    Indirect& operator=(Indirect&& other) noexcept {
        std::swap(value_, other.value_);
        std::swap(copy_, other.copy_);
        std::swap(destroy_, other.destroy_);
        return *this;
    }
    ~Indirect() {
        if (value_ != nullptr) {
            destroy_(value_);
        }
    }

    explicit operator bool() const noexcept { return value_ != nullptr; }
    [[nodiscard]] T& operator*() noexcept { return *value_; }
    [[nodiscard]] const T& operator*() const noexcept { return *value_; }
    [[nodiscard]] T* operator->() noexcept { return value_; }
    [[nodiscard]] const T* operator->() const noexcept { return value_; }

private:
    T* value_ = nullptr;
    Indirect (*copy_)(const T&) = nullptr;
    void (*destroy_)(T*) noexcept = nullptr;
};

} // namespace shoal::detail
