#pragma once

// Schemas in a file. Each is written in full where it is first needed, and is known by its number from then on.

#include "byte_streams.hpp"

#include <shoal/kernel/detail/types/schema.hpp>

#include <deque>
#include <unordered_map>

namespace shoal::detail {

/// Counts one level of a recursive walk for as long as it lives, which bounds the stack.
class Nesting {
public:
    explicit Nesting(std::size_t& depth) : depth_(depth) {
        if (depth_ == deepest) {
            throw_too_deep();
        }
        ++depth_;
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

private:
    static constexpr std::size_t deepest = 1024;
    [[noreturn]] static void throw_too_deep();

    std::size_t& depth_;
};

/// What comes next among the parts that a serialiser passed.
enum class PartMark : std::uint8_t { end, version, part };
[[noreturn]] void throw_unread_parts();

/// For a type that is saved as bytes: its name, and the types of the members that can be seen.
[[nodiscard]] std::string signature_of(const Schema& schema);

class SchemaWriter {
public:
    explicit SchemaWriter(ByteWriter& out) : out_(out) {}

    /// Throws if values of that schema could not be loaded again.
    void write(const Schema& schema);

private:
    void define(const Schema& schema);

    ByteWriter& out_;
    std::unordered_map<const Schema*, std::uint32_t> numbers_;
};

struct SavedSchema {
    Schema::Kind kind = Schema::Kind::unreadable;
    FieldType number = FieldType::boolean;
    /// The type's name, or for `bytes` its signature.
    std::string name;
    /// Of an array in elements, and of `bytes` in bytes.
    std::size_t length = 0;
    /// It is a list that was a `std::string`.
    bool is_text = false;
    /// Of members, or of a variant's alternatives.
    std::vector<std::string> member_names;
    /// The schemas of those, or of the element. A type with a serialiser has none.
    std::vector<const SavedSchema*> parts;
};

class SchemaReader {
public:
    explicit SchemaReader(ByteReader& in) : in_(in) {}

    [[nodiscard]] const SavedSchema& read();

private:
    void define(SavedSchema& schema);

    ByteReader& in_;
    std::deque<SavedSchema> schemas_;
    std::size_t depth_ = 0;
};

/// The names that a file gives a variant's alternatives: their types', numbered where one comes again.
[[nodiscard]] std::vector<std::string> alternative_names(const Schema& variant);

} // namespace shoal::detail
