#pragma once

// A value as a row of a table: the numbers and texts in it, each under its path.

#include <shoal/kernel/detail/types/type_info.hpp>

#include <vector>

namespace shoal::detail {

struct FlatField {
    /// As in `position.x`. It is empty if the whole value is one number or text.
    std::string path;
    std::size_t offset;
    /// Without one, the field is a `std::string`.
    std::optional<FieldType> number;
    /// The number is a `GlobalId`.
    bool is_id = false;

    friend bool operator==(const FlatField&, const FlatField&) = default;
};

/// A member that has no fixed set of fields, such as a container or a class with a serialiser.
struct OpaquePart {
    std::string path;
    std::size_t offset = 0;
    /// Null for a run-time type.
    const Schema* schema = nullptr;
};

struct FlatLayout {
    std::size_t size = 0;
    std::vector<FlatField> fields;
    std::vector<OpaquePart> left_out;
};

/// Values that lie side by side.
struct FlatArray {
    FlatLayout layout;
    std::size_t count = 0;
    std::vector<std::byte> bytes;
};

[[nodiscard]] std::string path_of_member(const std::string& path, std::string_view member);
[[nodiscard]] std::string path_of_element(const std::string& path, std::size_t index);

[[nodiscard]] FlatLayout flat_layout_of(const TypeInfo& type);
/// Copies of the parts that a value's serialiser passes, each of which must be plain numbers or a vector of such.
[[nodiscard]] std::vector<FlatArray> flat_parts_of(const TypeInfo& type, const void* value);

} // namespace shoal::detail
