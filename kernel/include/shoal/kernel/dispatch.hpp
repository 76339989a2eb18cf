#pragma once

// One function in a version for each instruction set, of which one is chosen at run time. CMake's `shoal_simd_sources`
// compiles the defining file for each, and hides all other code in it, so that the linker can't mix the versions.

#include <shoal/kernel/simd.hpp>

#include <concepts>
#include <cstdlib>
#include <type_traits>
#include <utility>

namespace shoal {
namespace detail {

template <Simd Level>
using SimdTag = std::integral_constant<Simd, Level>;

// The partial link gathers a version's static initialisers and finalisers between these, or they would run on any
// processor. NOLINTBEGIN(modernize-avoid-c-arrays)
extern "C" [[gnu::visibility("hidden")]] void (*const shoal_initialisers[])();
extern "C" [[gnu::visibility("hidden")]] void (*const shoal_initialisers_end[])();
extern "C" [[gnu::visibility("hidden")]] void (*const shoal_finalisers_end[])();
// NOLINTEND(modernize-avoid-c-arrays)

inline void initialise_version() {
    [[maybe_unused]] static const bool is_done = [] {
        static_cast<void>(std::atexit([] {
            for (const auto* finaliser = +shoal_finalisers_end; finaliser > +shoal_initialisers_end;) {
                (*--finaliser)();
            }
        }));
        for (const auto* initialiser = +shoal_initialisers; initialiser < +shoal_initialisers_end; ++initialiser) {
            (*initialiser)();
        }
        return true;
    }();
}

} // namespace detail

/// What SHOAL_SIMD_IMPORT declares. Calling it calls the version for `best_simd()`.
template <class Signature>
    requires std::is_function_v<Signature>
class SimdFunction {
public:
    constexpr explicit SimdFunction(Signature* (*find)(Simd)) noexcept : find_(find) {}

    template <class... Args>
        requires std::invocable<Signature*, Args...>
    decltype(auto) operator()(Args&&... args) const {
        return on(best_simd())(std::forward<Args>(args)...);
    }

    /// Throws if this processor can't run that version.
    [[nodiscard]] Signature& on(Simd simd) const {
        detail::require_simd(simd);
        return *find_(simd);
    }

private:
    Signature* (*find_)(Simd);
};

} // namespace shoal

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

// The signature is a parameter, so that two files that disagree on it fail to link.
#define SHOAL_DETAIL_VERSION(name, level, ...) \
    std::add_pointer_t<__VA_ARGS__> shoal_simd_version_##name(::shoal::detail::SimdTag<level>, \
                                                              std::add_pointer_t<__VA_ARGS__>)
#define SHOAL_DETAIL_FIND_VERSION(name, level) shoal_simd_version_##name(::shoal::detail::SimdTag<level>{}, nullptr)

#ifdef __x86_64__
#define SHOAL_DETAIL_VERSIONS(name, ...) \
    SHOAL_DETAIL_VERSION(name, ::shoal::Simd::sse2, __VA_ARGS__); \
    SHOAL_DETAIL_VERSION(name, ::shoal::Simd::avx2, __VA_ARGS__); \
    SHOAL_DETAIL_VERSION(name, ::shoal::Simd::avx512, __VA_ARGS__)
#define SHOAL_DETAIL_CHOOSE_VERSION(name, simd) \
    simd == ::shoal::Simd::avx512 ? SHOAL_DETAIL_FIND_VERSION(name, ::shoal::Simd::avx512) \
    : simd == ::shoal::Simd::avx2 ? SHOAL_DETAIL_FIND_VERSION(name, ::shoal::Simd::avx2) \
                                  : SHOAL_DETAIL_FIND_VERSION(name, ::shoal::Simd::sse2)
#else
#define SHOAL_DETAIL_VERSIONS(name, ...) SHOAL_DETAIL_VERSION(name, ::shoal::compiled_simd, __VA_ARGS__)
#define SHOAL_DETAIL_CHOOSE_VERSION(name, simd) SHOAL_DETAIL_FIND_VERSION(name, ::shoal::compiled_simd)
#endif

/// In a file given to `shoal_simd_sources`, outside unnamed namespaces: offers `function` under `name`.
#ifdef SHOAL_DETAIL_VERSION_SIMD
#define SHOAL_SIMD_EXPORT(name, function) \
    static_assert(::shoal::Simd::SHOAL_DETAIL_VERSION_SIMD == ::shoal::Simd::generic || \
                      ::shoal::Simd::SHOAL_DETAIL_VERSION_SIMD == ::shoal::compiled_simd, \
                  "this file has flags of its own that choose an instruction set: shoal_simd_sources chooses " \
                  "those, so take -march, -mavx2 and the like off it"); \
    [[gnu::visibility("hidden")]] SHOAL_DETAIL_VERSION(name, ::shoal::compiled_simd, decltype(function)) { \
        ::shoal::detail::initialise_version(); \
        return function; \
    } \
    static_assert(true)
#else
#define SHOAL_SIMD_EXPORT(name, function) \
    static_assert(false, "SHOAL_SIMD_EXPORT needs its file compiled for each instruction set: give the file to " \
                         "shoal_simd_sources in CMake, and take it out of the target's own sources")
#endif

/// In any other file, in the same namespace as the export: declares `name`, a `SimdFunction` of that signature.
#define SHOAL_SIMD_IMPORT(name, ...) \
    SHOAL_DETAIL_VERSIONS(name, __VA_ARGS__); \
    inline constexpr ::shoal::SimdFunction<__VA_ARGS__> name( \
        []([[maybe_unused]] ::shoal::Simd simd) { return SHOAL_DETAIL_CHOOSE_VERSION(name, simd); })

// NOLINTEND(bugprone-macro-parentheses)
