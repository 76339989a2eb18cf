#include <shoal/kernel/error.hpp>
#include <shoal/kernel/simd.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

namespace shoal {
namespace {

/// In the order of Simd.
constexpr std::array<std::string_view, 5> simd_names{"generic", "neon", "sse2", "avx2", "avx512"};

Simd widest_simd() noexcept {
#ifdef __x86_64__
    __builtin_cpu_init(); // The host may ask from a static initialiser.
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2")) {
        return Simd::sse2;
    }
    const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512vl");
    return has_avx512 ? Simd::avx512 : Simd::avx2;
#else
    return compiled_simd;
#endif
}

/// Empty if there is none.
const std::string& pinned_name() {
    static const std::string name = [] {
        const char* value = std::getenv("SHOAL_SIMD"); // NOLINT(concurrency-mt-unsafe): only against setenv.
        return std::string(value != nullptr ? value : "");
    }();
    return name;
}

} // namespace

std::string_view to_string(Simd simd) noexcept {
    return static_cast<std::size_t>(simd) < simd_names.size() ? simd_names[static_cast<std::size_t>(simd)] : "unknown";
}

Simd simd_named(std::string_view name) {
    const auto* const found = std::ranges::find(simd_names, name);
    if (found == simd_names.end()) {
        throw Error("there is no instruction set \"" + std::string(name) + "\": choose sse2, avx2, avx512 or neon");
    }
    return static_cast<Simd>(found - simd_names.begin());
}

bool can_run(Simd simd) noexcept { return simd == widest_simd() || (simd >= Simd::sse2 && simd < widest_simd()); }

void detail::require_simd(Simd simd) {
    if (!can_run(simd)) {
        throw Error("this processor can't run " + std::string(to_string(simd)) + ": the widest that it has is " +
                    std::string(to_string(widest_simd())));
    }
}

Simd best_simd() {
    if (pinned_name().empty()) {
        return widest_simd();
    }
    try {
        detail::require_simd(simd_named(pinned_name()));
    } catch (const Error& error) {
        throw Error(std::string("SHOAL_SIMD is wrong, since ") + error.what());
    }
    return simd_named(pinned_name());
}

Simd detail::usable_simd() noexcept {
    static const Simd usable = [] {
        try {
            return best_simd();
        } catch (const std::exception&) {
            return widest_simd();
        }
    }();
    return usable;
}

} // namespace shoal
