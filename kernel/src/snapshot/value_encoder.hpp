#pragma once

#include "saved_schemas.hpp"

namespace shoal::detail {

/// Writes whole values by their schemas: members in order, with no names and no padding.
class ValueEncoder {
public:
    explicit ValueEncoder(ByteWriter& out) : out_(out), schemas_(out) {}

    /// Call this before writing any values of that schema.
    void write_schema(const Schema& schema) { schemas_.write(schema); }
    /// Writes `count` values that lie side by side.
    void write(const Schema& schema, const void* values, std::size_t count = 1);

private:
    class Parts;

    [[nodiscard]] bool is_packed(const Schema& schema);
    void write_compound(const Schema& schema, const void* value);

    ByteWriter& out_;
    SchemaWriter schemas_;
    std::unordered_map<const Schema*, bool> packed_;
    std::size_t depth_ = 0;
};

} // namespace shoal::detail
