#pragma once

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/detail/types/field_list.hpp>

#include <concepts>
#include <cstring>
#include <memory>
#include <utility>

namespace shoal {
namespace detail {

/// Split types are compared by their fields' bits, so that a NaN equals itself and every form of body agrees.
template <class T>
bool same_value(const T& a, const T& b) {
    if constexpr (Split<T>) {
        bool same = true;
        visit_fields<T>(a, b, [&]<class Field>(const Field& left, const Field& right, std::size_t) {
            using Bits = UnsignedOfWidth<sizeof(Field)>;
            same &= std::bit_cast<Bits>(left) == std::bit_cast<Bits>(right);
        });
        return same;
    } else {
        static_assert(std::equality_comparable<T>,
                      "set_if_different must compare two values: give the type an operator== or SHOAL_FIELDS");
        return a == b;
    }
}

} // namespace detail

/// A T that counts as changed only if it is written. `->` and `*` only read. It is valid for one call of the body.
template <class T>
class Mut {
    static_assert(!std::is_const_v<T>, "Mut is for writing: take `const T&` to only read");

public:
    Mut(T& value, detail::Stamp& stamp, detail::Stamp now) noexcept
        : value_(std::addressof(value)), stamp_(&stamp), now_(now) {}

    const T* operator->() const noexcept { return value_; }
    const T& operator*() const noexcept { return *value_; }

    /// Marks it as changed, and gives it to be written.
    [[nodiscard]] T& write() const noexcept {
        *stamp_ = now_;
        return *value_;
    }
    /// Writes and marks only if `value` is different, and says whether it was.
    bool set_if_different(T value) const { // NOLINT(modernize-use-nodiscard): most callers have no use for the answer.
        const bool differs = !detail::same_value(*value_, value);
        if (differs) {
            write() = std::move(value);
        }
        return differs;
    }
    /// Gives it to be written without any reader of changes finding out.
    [[nodiscard]] T& unmarked() const noexcept { return *value_; }

private:
    T* value_;
    detail::Stamp* stamp_;
    detail::Stamp now_;
};

} // namespace shoal
