#pragma once

#include <shoal/kernel/simd.hpp>

#include <cstdio>
#include <string>

struct Announcement {
    explicit Announcement(const char* text) noexcept { std::puts(text); }
};

// The program and its versions must share one of each.
inline int gain = 1;
inline thread_local int calls = 0;
inline const Announcement shared_announcement("an inline variable");
inline std::string& unit() {
    static std::string name = "none";
    return name;
}

/// Prints what that version sees.
void report_from(shoal::Simd simd);
