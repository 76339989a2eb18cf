#pragma once

// A vector that keeps its first few elements inside itself. Most archetypes have one block, and a query is made of many
// lists of one or two elements. An allocation for each would be most of what it costs to make or to copy them.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

namespace shoal::detail {

template <class T, std::uint32_t Inline>
class SmallVector {
public:
    using value_type = T;

    // A defaulted constructor would let `{}` zero the inline memory.
    // NOLINTNEXTLINE(modernize-use-equals-default,clang-analyzer-optin.cplusplus.UninitializedObject)
    SmallVector() noexcept {}
    SmallVector(std::initializer_list<T> values) : SmallVector() { append(values); }
    SmallVector(const SmallVector& other) : SmallVector() {
        reserve(other.size_);
        append(other);
    }
    SmallVector(SmallVector&& other) noexcept(std::is_nothrow_move_constructible_v<T>) : SmallVector() { take(other); }
    SmallVector& operator=(const SmallVector& other) { // NOLINT(bugprone-unhandled-self-assignment): it copies first.
        *this = SmallVector(other);
        return *this;
    }
    SmallVector& operator=(SmallVector&& other) noexcept(std::is_nothrow_move_constructible_v<T>) {
        if (this != &other) {
            reset();
            take(other);
        }
        return *this;
    }
    ~SmallVector() { reset(); }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] T* begin() noexcept { return data_; }
    [[nodiscard]] T* end() noexcept { return data_ + size_; }
    [[nodiscard]] const T* begin() const noexcept { return data_; }
    [[nodiscard]] const T* end() const noexcept { return data_ + size_; }
    [[nodiscard]] T& operator[](std::size_t index) noexcept { return data_[index]; }
    [[nodiscard]] const T& operator[](std::size_t index) const noexcept { return data_[index]; }
    [[nodiscard]] const T& front() const noexcept { return data_[0]; }
    [[nodiscard]] const T& back() const noexcept { return data_[size_ - 1]; }

    void reserve(std::size_t capacity) {
        if (capacity > capacity_) {
            grow(static_cast<std::uint32_t>(capacity));
        }
    }
    void clear() noexcept { std::destroy_n(data_, std::exchange(size_, 0)); }
    // The argument must not be an element of this vector.
    void push_back(const T& value) { add(value); }
    void push_back(T&& value) { add(std::move(value)); }
    template <std::ranges::input_range Values>
    void append(const Values& values) {
        for (const T& value : values) {
            push_back(value);
        }
    }

    friend bool operator==(const SmallVector& a, const SmallVector& b) { return std::ranges::equal(a, b); }

private:
    [[nodiscard]] T* inline_data() noexcept { return reinterpret_cast<T*>(inline_.data()); }

    template <class Source>
    void add(Source&& value) {
        if (size_ == capacity_) [[unlikely]] {
            grow(2 * capacity_);
        }
        std::construct_at(end(), std::forward<Source>(value));
        ++size_;
    }
    void grow(std::uint32_t capacity) {
        SmallVector grown;
        grown.data_ = std::allocator<T>().allocate(capacity);
        grown.capacity_ = capacity;
        std::uninitialized_move(begin(), end(), grown.data_);
        grown.size_ = size_;
        *this = std::move(grown);
    }
    /// This vector must be empty, and own no memory.
    void take(SmallVector& other) {
        if (other.capacity_ == Inline) {
            std::uninitialized_move(other.begin(), other.end(), data_);
            size_ = other.size_;
        } else {
            data_ = std::exchange(other.data_, other.inline_data());
            size_ = std::exchange(other.size_, 0);
            capacity_ = std::exchange(other.capacity_, Inline);
        }
    }
    void reset() noexcept {
        clear();
        if (capacity_ != Inline) {
            std::allocator<T>().deallocate(std::exchange(data_, inline_data()), std::exchange(capacity_, Inline));
        }
    }

    alignas(T) std::array<std::byte, Inline * sizeof(T)> inline_; // NOLINT(bugprone-sizeof-expression)
    T* data_ = inline_data();
    std::uint32_t size_ = 0;
    std::uint32_t capacity_ = Inline;
};

} // namespace shoal::detail
