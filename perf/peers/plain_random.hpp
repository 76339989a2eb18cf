#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace shoal::bench {

/// Lehmer's generator on 128 bits: one of the fastest there are, and no relation of Shoal's.
class PlainRandom {
public:
    explicit PlainRandom(std::uint64_t seed)
        : state_((((State{seed} + 1) * multiplier * multiplier * multiplier) << 1U) | 1U) {}

    int below(int limit) { return static_cast<int>(((bits() >> 32U) * static_cast<std::uint64_t>(limit)) >> 32U); }
    bool chance(double probability) { return static_cast<double>(bits() >> 11U) * 0x1p-53 < probability; }
    template <class T>
    void shuffle(std::vector<T>& items) {
        for (auto left = static_cast<int>(items.size()); left > 1; --left) {
            std::swap(items[left - 1], items[below(left)]);
        }
    }

private:
    __extension__ using State = unsigned __int128;
    static constexpr std::uint64_t multiplier = 0xDA94'2042'E4DD'58B5;

    std::uint64_t bits() { return static_cast<std::uint64_t>((state_ *= multiplier) >> 64U); }

    State state_;
};

} // namespace shoal::bench
