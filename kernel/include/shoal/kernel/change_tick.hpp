#pragma once

#include <cstdint>

namespace shoal {

/// A moment on one world's clock. Later moments compare greater, and `ChangeTick{}` is before them all.
enum class ChangeTick : std::uint64_t {};

/// What a world keeps track of for one type. Combine them with `|`.
enum class Detect : std::uint8_t { nothing = 0, added = 1, changed = 2, ticks = 3, removed = 4, all = 7 };

constexpr Detect operator|(Detect a, Detect b) noexcept {
    return static_cast<Detect>(static_cast<unsigned>(a) | static_cast<unsigned>(b)); // NOLINT(*EnumCastOutOfRange)
}

namespace detail {

constexpr bool includes(Detect set, Detect part) noexcept { return (set | part) == set; }

/// A tick as rows hold it. A type of its own, so that the compiler knows that storing one changes no component.
enum class Stamp : std::uint32_t {};

struct TypeInfo;
[[noreturn]] void throw_not_detected(const TypeInfo& type, Detect kind);

} // namespace detail

/// When one component of one entity was added and last changed. Adding counts as a change. Asking about a kind of tick
/// that the world doesn't keep for the type throws.
class ChangeTicks {
public:
    /// A zero tick is one that is not kept.
    ChangeTicks(const detail::TypeInfo& type, ChangeTick added_at, ChangeTick changed_at, ChangeTick since) noexcept
        : type_(&type), added_(added_at), changed_(changed_at), since_(since) {}

    /// Whether the world keeps these kinds of tick.
    [[nodiscard]] bool has(Detect kinds) const noexcept {
        return detail::includes((added_ != ChangeTick{} ? Detect::added : Detect::nothing) |
                                    (changed_ != ChangeTick{} ? Detect::changed : Detect::nothing),
                                kinds);
    }
    [[nodiscard]] ChangeTick added() const { return checked(added_, Detect::added); }
    [[nodiscard]] ChangeTick changed() const { return checked(changed_, Detect::changed); }
    /// Since the system last ran, or since the tick that was passed.
    [[nodiscard]] bool is_added() const { return added() > since_; }
    [[nodiscard]] bool is_changed() const { return changed() > since_; }

private:
    [[nodiscard]] ChangeTick checked(ChangeTick tick, Detect kind) const {
        if (tick == ChangeTick{}) [[unlikely]] {
            detail::throw_not_detected(*type_, kind);
        }
        return tick;
    }

    const detail::TypeInfo* type_;
    ChangeTick added_;
    ChangeTick changed_;
    ChangeTick since_;
};
} // namespace shoal
