#pragma once

// Looks inside an aggregate by initialising it from probes that convert to whatever each member is.

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace shoal::detail {

struct AnyMember {
    template <class Member>
    operator Member() const&;
};

/// A probe that converts to nothing. A member that accepts it anyway has a constructor that takes any argument, so
/// other probes prove nothing about that member.
struct InertProbe {
    InertProbe() = default;
    InertProbe(const InertProbe&) = delete; // Keeps it out of a std::any.
};

/// Expanded over a pack of indices, it gives the same type that many times.
template <class T, std::size_t>
using Repeat = T;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wconversion"

template <class T, class Probe, std::size_t... Index>
constexpr bool accepts_probes(std::index_sequence<Index...> /*members*/) {
    return requires { T{Repeat<Probe, Index>{}...}; };
}

/// Whether the member at `Place` accepts a `Probe`.
template <class T, class Probe, std::size_t Place, std::size_t... Index>
constexpr bool accepts_probe_at(std::index_sequence<Index...> /*members*/) {
    return requires { T{std::conditional_t<Index == Place, Probe, AnyMember>{}...}; };
}

template <class T, class Probe, std::size_t... Index>
void apply_probe([[maybe_unused]] const Probe& probe, std::index_sequence<Index...> /*members*/) {
    [[maybe_unused]] const T probed{Repeat<Probe, Index>(probe)...};
}

#pragma GCC diagnostic pop

/// Bounds the compile time that a large array member can cost.
inline constexpr std::size_t most_probed_members = 1024;

/// How many initialisers `T` takes: its members, with each array element counted.
template <class T, std::size_t Low = 0, std::size_t High = std::min(sizeof(T), most_probed_members)>
constexpr std::size_t member_count() {
    // Most types have few members, so the guess starts low and doubles before it bisects.
    constexpr std::size_t guess = std::min((Low + High + 1) / 2, (2 * Low) + 4);
    if constexpr (Low == High) {
        return Low;
    } else if constexpr (accepts_probes<T, AnyMember>(std::make_index_sequence<guess>{})) {
        return member_count<T, guess, High>();
    } else {
        return member_count<T, Low, guess - 1>();
    }
}

} // namespace shoal::detail
