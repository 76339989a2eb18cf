#pragma once

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/fields.hpp>

#include <cstdint>
#include <string>
#include <tuple>

namespace test {

struct Position {
    float x, y, z;
    friend bool operator==(const Position&, const Position&) = default;
};
SHOAL_FIELDS(Position, x, y, z);

struct Number {
    std::uint32_t value;
    friend bool operator==(const Number&, const Number&) = default;
};
SHOAL_FIELDS(Number, value);

struct Link {
    shoal::Entity to;
    std::uint8_t weight;
    friend bool operator==(const Link&, const Link&) = default;
};
SHOAL_FIELDS(Link, to, weight);

struct Name {
    std::string text;
    friend bool operator==(const Name&, const Name&) = default;
    friend void shoal_serialize(shoal::Archive& archive, Name& name) { archive(name.text); }
};

/// Stored whole.
struct Total {
    std::uint64_t value;
    friend bool operator==(const Total&, const Total&) = default;
};

struct Marked {
    friend bool operator==(const Marked&, const Marked&) = default;
};

/// Sparse and split.
struct Mood {
    std::uint32_t value;
    friend bool operator==(const Mood&, const Mood&) = default;
};
SHOAL_FIELDS(Mood, value);
SHOAL_SPARSE(Mood);

/// Sparse and whole.
struct Note {
    std::string text;
    friend bool operator==(const Note&, const Note&) = default;
    friend void shoal_serialize(shoal::Archive& archive, Note& note) { archive(note.text); }
};
SHOAL_SPARSE(Note);

struct Stunned {};
SHOAL_SPARSE(Stunned);

struct Serial {
    std::uint32_t value;
    friend bool operator==(const Serial&, const Serial&) = default;
};
SHOAL_FIELDS(Serial, value);
SHOAL_IMMUTABLE(Serial);

/// For `spawn_many`.
inline std::tuple<Number> numbered(std::size_t i) { return {Number{static_cast<std::uint32_t>(i)}}; }

} // namespace test
