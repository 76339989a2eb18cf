#include <shoal/kernel/error.hpp>
#include <shoal/kernel/simd.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace shoal {
namespace {

/// In the order of Simd.
constexpr std::array<std::string_view, 5> simd_names{"generic", "neon", "sse2", "avx2", "avx512"};

#ifdef __x86_64__
struct CpuidLeaf {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;

    /// All 0 if the processor has no such leaf.
    explicit CpuidLeaf(unsigned number) noexcept { __get_cpuid_count(number, 0, &eax, &ebx, &ecx, &edx); }
};

constexpr bool has_all(unsigned bits, unsigned wanted) noexcept { return (bits & wanted) == wanted; }

// A version is compiled for a whole level, so it may use any of its instructions. A virtual machine can mask each one.
Simd detect_simd() noexcept {
    constexpr unsigned level_2 = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B;
    const CpuidLeaf structured(7);
    if (!has_all(CpuidLeaf(1).ecx, level_2 | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_XSAVE | bit_OSXSAVE) ||
        !has_all(structured.ebx, bit_AVX2 | bit_BMI | bit_BMI2) ||
        !has_all(CpuidLeaf(0x8000'0001).ecx, bit_LAHF_LM | bit_LZCNT)) {
        return Simd::sse2;
    }
    // The operating system must also keep the wide registers when it switches threads.
    constexpr unsigned avx_registers = 0x06;
    constexpr unsigned avx512_registers = 0xE0;
    unsigned kept = 0;
    __asm__ volatile("xgetbv" : "=a"(kept) : "c"(0) : "edx");
    if (!has_all(kept, avx_registers)) {
        return Simd::sse2;
    }
    constexpr unsigned level_4 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
    return has_all(kept, avx512_registers) && has_all(structured.ebx, level_4) ? Simd::avx512 : Simd::avx2;
}
#else
Simd detect_simd() noexcept { return compiled_simd; }
#endif

Simd widest_simd() noexcept {
    static const Simd widest = detect_simd();
    return widest;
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
