#pragma once

#include <shoal/kernel/entity.hpp>
#include <shoal/kernel/math.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <string_view>
#include <utility>

namespace shoal {

class Archive;
class Random;

namespace detail {

/// The type of a draw whose parameters have these types: theirs, or double if they are all integers.
template <class... Numbers>
    requires(std::is_arithmetic_v<Numbers> && ...)
using DrawnReal = std::conditional_t<std::same_as<std::common_type_t<Numbers...>, float>, float, double>;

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

/// Whether this process has begun on tiles. As `const`, it is asked once for a loop, which can then still vectorise.
[[nodiscard, gnu::const]] bool has_made_tiles() noexcept;
/// The bits that key a handle's stream then. If it were inline, its tests would keep the one above in the loop.
[[nodiscard]] std::uint64_t key_beside_tiles(std::uint64_t handle);

[[noreturn]] void throw_bad_bound();
[[noreturn]] void throw_bad_weights();

// These throw for a parameter that is out of range.
[[nodiscard]] double draw_exponential(Random& random, double rate);
[[nodiscard]] double draw_gamma(Random& random, double shape, double scale);
[[nodiscard]] double draw_log_normal(Random& random, double mu, double sigma);
[[nodiscard]] std::int64_t draw_poisson(Random& random, double mean);
[[nodiscard]] std::int64_t draw_binomial(Random& random, std::int64_t trials, double probability);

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
    [[nodiscard]] constexpr Random keyed(GlobalId id) const noexcept {
        return keyed(detail::bits_of(detail::key_of_id(id)));
    }
    /// It throws in a tile, where an entity has no one handle.
    [[nodiscard]] constexpr Random keyed(Entity entity) const {
        if (!std::is_constant_evaluated() && detail::has_made_tiles()) {
            return keyed(detail::key_beside_tiles(detail::bits_of(entity)));
        }
        return keyed(detail::bits_of(entity));
    }

    constexpr std::uint64_t bits() noexcept {
        counter_ += detail::golden_gamma;
        return detail::scramble(counter_);
    }

    // It is a uniform random bit generator, so the standard library's distributions take it.
    using result_type = std::uint64_t;
    static constexpr result_type min() noexcept { return 0; }
    static constexpr result_type max() noexcept { return UINT64_MAX; }
    constexpr result_type operator()() noexcept { return bits(); }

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
        const Real radius = std::sqrt(-2 * math::log(1 - uniform<Real>()));
        return radius * math::cos(2 * std::numbers::pi_v<Real> * uniform<Real>());
    }

    /// The wait for an event that comes `rate` times in a unit of time.
    template <class Rate, class Real = detail::DrawnReal<Rate>>
    Real exponential(Rate rate) {
        return static_cast<Real>(detail::draw_exponential(*this, static_cast<double>(rate)));
    }
    /// Its mean is `shape * scale`.
    template <class Shape, class Scale, class Real = detail::DrawnReal<Shape, Scale>>
    Real gamma(Shape shape, Scale scale) {
        return static_cast<Real>(detail::draw_gamma(*this, static_cast<double>(shape), static_cast<double>(scale)));
    }
    /// Its logarithm has the mean `mu` and the standard deviation `sigma`.
    template <class Mu, class Sigma, class Real = detail::DrawnReal<Mu, Sigma>>
    Real log_normal(Mu mu, Sigma sigma) {
        return static_cast<Real>(detail::draw_log_normal(*this, static_cast<double>(mu), static_cast<double>(sigma)));
    }
    /// The mean is at most 2^32.
    std::int64_t poisson(double mean) { return detail::draw_poisson(*this, mean); }
    /// The successes among at most 2^32 trials.
    template <std::integral Integer>
    Integer binomial(Integer trials, double probability) {
        return static_cast<Integer>(detail::draw_binomial(*this, static_cast<std::int64_t>(trials), probability));
    }

    /// An index of `weights`, each as likely as its weight says. Throws unless they are finite, none is negative and
    /// one is positive.
    template <class Weights = std::initializer_list<double>>
        requires std::convertible_to<std::ranges::range_value_t<const Weights>, double>
    std::size_t weighted(const Weights& weights) {
        double total = 0;
        bool are_valid = true;
        for (const auto weight : weights) {
            total += static_cast<double>(weight);
            are_valid = are_valid && static_cast<double>(weight) >= 0;
        }
        if (!are_valid || !(total > 0) || std::isinf(total)) {
            detail::throw_bad_weights();
        }
        const double drawn = uniform(0.0, total);
        double sum = 0;
        std::size_t index = 0;
        for (const auto weight : weights) {
            sum += static_cast<double>(weight);
            index += sum <= drawn ? 1 : 0;
        }
        return index;
    }

    /// A vector of length 1 in 2 or 3 dimensions, with all directions equally likely.
    template <std::size_t Dim, detail::FloatOrDouble Real = float>
        requires(Dim == 2 || Dim == 3)
    std::array<Real, Dim> direction() noexcept {
        // A point in the unit disc gives both (von Neumann, 1951; Marsaglia, 1972), with no sine or cosine.
        double x = 0;
        double y = 0;
        double squared = 0;
        while (squared >= 1 || squared == 0) {
            x = uniform(-1.0, 1.0);
            y = uniform(-1.0, 1.0);
            squared = (x * x) + (y * y);
        }
        if constexpr (Dim == 2) {
            return {static_cast<Real>(((x * x) - (y * y)) / squared), static_cast<Real>(2 * x * y / squared)};
        } else {
            const double scale = 2 * std::sqrt(1 - squared);
            return {static_cast<Real>(scale * x), static_cast<Real>(scale * y), static_cast<Real>(1 - (2 * squared))};
        }
    }

    /// All orders of up to 2^32 items are equally likely. Unlike `std::shuffle`, it gives the same one everywhere.
    template <std::ranges::random_access_range Items>
    constexpr void shuffle(Items&& items) {
        const auto first = std::ranges::begin(items);
        for (auto left = std::ranges::distance(items); left > 1; --left) {
            std::ranges::iter_swap(first + (left - 1), first + below(left));
        }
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
