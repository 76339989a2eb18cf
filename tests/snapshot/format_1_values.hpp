#pragma once

// The values of samples/v1-values.shoal: one of each kind that format 1 could hold. No type may be renamed.

#include "support/components.hpp"

#include <shoal/kernel/snapshot.hpp>

#include <bit>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace test::format_1 {

/// Its members can't be seen.
class Angle {
public:
#ifdef __clang__
    // clang refuses floats that it can't see into, since it can't rule out padding. So there this class holds an
    // integer, and `{}` makes one, which lets Shoal see into `Plain`.
    using Radians = std::uint32_t;
    Angle() = default;
#else
    using Radians = float;
    explicit Angle() = default;
#endif
    explicit Angle(float radians) : radians_(std::bit_cast<Radians>(radians)) {}
    friend bool operator==(const Angle&, const Angle&) = default;

private:
    Radians radians_ = 0;
};

struct Plain {
    float time;
    std::array<Position, 2> corners;
    std::int16_t counts[2]; // NOLINT(modernize-avoid-c-arrays): users have them.
    Angle angle;
    shoal::Entity owner;
    friend bool operator==(const Plain&, const Plain&) = default;
};

struct Derived : Total {
    std::uint64_t more;
    friend bool operator==(const Derived&, const Derived&) = default;
};

/// It was saved as a sequence, which it also is.
struct Ring {
    std::array<int, 3> values;
    [[nodiscard]] std::size_t size() const { return values.size(); }
    [[nodiscard]] int* begin() { return values.data(); }
    [[nodiscard]] const int* begin() const { return values.data(); }
    [[nodiscard]] const int* end() const { return values.data() + size(); }
    friend bool operator==(const Ring&, const Ring&) = default;
};

struct Parts {
    std::vector<bool> flags;
    std::list<std::string> words;
    std::set<int> numbers;
    std::map<std::string, std::vector<Position>> paths;
    std::array<Name, 2> names;
    std::array<double, 2> range;
    std::optional<Plain> present;
    std::optional<double> absent = 1;
    std::pair<char, shoal::Entity> pair;
    friend bool operator==(const Parts&, const Parts&) = default;
    friend void shoal_serialize(shoal::Archive& archive, Parts& all) {
        archive(all.flags, all.words, all.numbers, all.paths, all.names, all.range, all.present, all.absent, all.pair);
    }
};

inline auto values() {
    const Plain plain{1.5F, {{{1, 2, 3}, {4, 5, 6}}}, {-7, 8}, Angle(9), {0, 1}};
    return std::tuple{plain,
                      Angle(2),
                      Derived{{3}, 4},
                      Ring{{5, 6, 7}},
                      2.5,
                      std::string("text"),
                      std::vector<Total>{{1}, {2}},
                      Parts{{true, false, true},
                            {"a", ""},
                            {3, 1},
                            {{"home", {{1, 2, 3}}}},
                            {{{"x"}, {"y"}}},
                            {-1, 1},
                            plain,
                            std::nullopt,
                            {'\xE9', shoal::Entity{4, 5}}}};
}

} // namespace test::format_1
