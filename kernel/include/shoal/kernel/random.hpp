#pragma once

#include <shoal/kernel/entity.hpp>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <string_view>

namespace shoal {

class Archive;
class Random;

namespace detail {

template <class Real>
concept FloatOrDouble = std::same_as<Real, float> || std::same_as<Real, double>;

/// SplitMix64's step and output function (Steele, Lea and Flood, 2014). Shifts and multiplies only, so it vectorises.
inline constexpr std::uint64_t golden_gamma = 0x9E37'79B9'7F4A'7C15ULL;

/// `Words` is one word of 64 bits, or a vector of them.
template <class Words>
constexpr Words scramble_each(Words bits) noexcept {
    bits = (bits ^ (bits >> 30U)) * 0xBF58'476D'1CE4'E5B9ULL;
    bits = (bits ^ (bits >> 27U)) * 0x94D0'49BB'1331'11EBULL;
    return bits ^ (bits >> 31U);
}

constexpr std::uint64_t scramble(std::uint64_t bits) noexcept { return scramble_each(bits); }

constexpr std::uint64_t mix_key(std::uint64_t key, std::uint64_t part) noexcept {
    return scramble(key ^ scramble(part + golden_gamma));
}

constexpr std::uint64_t mix_key(std::uint64_t key, std::string_view name) noexcept {
    for (const char letter : name) {
        key = mix_key(key, static_cast<unsigned char>(letter));
    }
    return mix_key(key, name.size());
}

constexpr Random random_stream(std::uint64_t key, std::uint64_t id) noexcept;

[[noreturn]] void throw_bad_bound();

template <class Implicit>
constexpr void refuse_implicit_copy() {
    static_assert(!std::is_void_v<Implicit>, "a copy of a Random would draw the same numbers again: take it by "
                                             "reference, or pass `random.keyed(id)` for a stream of its own");
}

} // namespace detail

/// A counter-based generator: each draw is a pure function of the stream's key and the draw's number. As a system's
/// parameter it is keyed by the world's seed, the schedule, the system, the count of its runs and the row's entity.
class Random {
public:
    /// A stream for use outside systems. Different seeds, names and ids give independent streams.
    constexpr Random(std::uint64_t seed, std::string_view name, std::uint64_t id = 0) noexcept
        : Random(Keyed{}, detail::mix_key(seed, name), id) {}

    /// A copy draws the same numbers again, so it must be spelled out: `Random again(random)`.
    explicit constexpr Random(const Random&) noexcept = default;
    template <class Implicit = void>
    Random(const Random& other) noexcept : Random(other) {
        detail::refuse_implicit_copy<Implicit>();
    }
    constexpr Random(Random&&) noexcept = default;
    constexpr Random& operator=(const Random&) noexcept = default;
    constexpr Random& operator=(Random&&) noexcept = default;
    ~Random() = default;

    /// So that a generator can be a member of a component or of a system's state.
    friend void shoal_serialize(Archive& archive, Random& random);

    /// The stream that has `id` in place of this one's entity or id, from its first draw.
    [[nodiscard]] constexpr Random keyed(std::uint64_t id) const noexcept { return {Keyed{}, key_, id}; }
    [[nodiscard]] constexpr Random keyed(Entity entity) const noexcept { return keyed(detail::bits_of(entity)); }

    constexpr std::uint64_t bits() noexcept {
        counter_ += detail::golden_gamma;
        return detail::scramble(counter_);
    }

    /// In [0, 1).
    template <detail::FloatOrDouble Real = float>
    constexpr Real uniform() noexcept {
        if constexpr (std::same_as<Real, float>) {
            return static_cast<float>(static_cast<std::int32_t>(bits() >> 40U)) * 0x1p-24F;
        } else {
            return std::bit_cast<double>((bits() >> 12U) | std::bit_cast<std::uint64_t>(1.0)) - 1.0;
        }
    }

    /// In [low, high).
    template <detail::FloatOrDouble Real>
    constexpr Real uniform(Real low, Real high) noexcept {
        const Real value = low + ((high - low) * uniform<Real>());
        return value < high ? value : low; // Rounding can reach `high`.
    }

    /// An integer in [0, limit). Throws unless `limit` is from 1 to 2^32.
    template <std::integral Integer>
    constexpr Integer below(Integer limit) {
        const auto bound = static_cast<std::uint64_t>(limit);
        if (bound - 1 > UINT32_MAX) {
            detail::throw_bad_bound();
        }
        const std::uint64_t draw = bits();
        const std::uint64_t carry = ((draw & UINT32_MAX) * bound) >> 32U;
        return static_cast<Integer>((((draw >> 32U) * bound) + carry) >> 32U);
    }

    constexpr bool chance(double probability) noexcept { return uniform<double>() < probability; }

    /// Mean 0 and variance 1, from two draws.
    template <detail::FloatOrDouble Real = float>
    Real normal() noexcept {
        const Real radius = std::sqrt(-2 * std::log(1 - uniform<Real>()));
        return radius * std::cos(2 * std::numbers::pi_v<Real> * uniform<Real>());
    }

private:
    friend constexpr Random detail::random_stream(std::uint64_t key, std::uint64_t id) noexcept;

    struct Keyed {};

    constexpr Random(Keyed /*tag*/, std::uint64_t key, std::uint64_t id) noexcept
        : key_(key), counter_(detail::scramble(key + (id * 0xD1B5'4A32'D192'ED03ULL))) {}

    std::uint64_t key_;
    std::uint64_t counter_;
};

constexpr Random detail::random_stream(std::uint64_t key, std::uint64_t id) noexcept {
    return {Random::Keyed{}, key, id};
}

} // namespace shoal
