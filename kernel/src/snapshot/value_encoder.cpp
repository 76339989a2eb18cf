#include "value_encoder.hpp"

#include "types/schemas.hpp"

namespace shoal::detail {

// NOLINTBEGIN(misc-no-recursion): a value is written by writing its parts. `Nesting` bounds the depth.

/// Takes what one serialiser passes. It notes which member each part is, so that loading can tell if they shift.
class ValueEncoder::Parts final : public Archive {
public:
    Parts(ValueEncoder& encoder, const Schema& owner, const void* value)
        : Archive(Purpose::save), encoder_(encoder), owner_(owner), value_(value) {}

private:
    void add(const Schema& schema, void* part) override {
        encoder_.out_.number(PartMark::part);
        encoder_.out_.number(static_cast<std::uint8_t>(member_number(owner_, value_, schema, part)));
        encoder_.write_schema(schema);
        encoder_.write(schema, part);
    }
    std::uint32_t add_version(std::uint32_t current) override {
        encoder_.out_.number(PartMark::version);
        encoder_.out_.number(current);
        return current;
    }

    ValueEncoder& encoder_;
    const Schema& owner_;
    const void* value_;
};

/// Whether a value lies in the file as it does in memory.
bool ValueEncoder::is_packed(const Schema& schema) {
    using enum Schema::Kind;
    if (schema.kind != record) {
        return schema.kind == number || schema.kind == bytes ||
               (schema.kind == array && is_packed(schema.list.element()));
    }
    if (const auto known = packed_.find(&schema); known != packed_.end()) {
        return known->second;
    }
    return packed_[&schema] =
               members_fill(schema) && std::ranges::all_of(schema.members, [this](const SchemaMember& member) {
                   return is_packed(member.schema());
               });
}

void ValueEncoder::write(const Schema& schema, const void* values, std::size_t count) {
    if (is_packed(schema)) {
        out_.bytes(values, count * schema.size);
        return;
    }
    const Nesting nesting(depth_);
    for (std::size_t i = 0; i < count; ++i) {
        write_compound(schema, offset_by(values, i * schema.size));
    }
}

void ValueEncoder::write_compound(const Schema& schema, const void* value) {
    using enum Schema::Kind;
    if (schema.kind == record || schema.kind == tuple) {
        for (const SchemaMember& member : schema.members) {
            write(member.schema(), offset_by(value, member.offset));
        }
        if (schema.members.empty()) {
            out_.flag(false);
        }
    } else if (schema.kind == variant) {
        const auto [index, held] = alternative_in(schema, value);
        out_.number(static_cast<std::uint32_t>(index));
        write(schema.members[index].schema(), held);
    } else if (schema.kind == serialized) {
        Parts parts(*this, schema, value);
        schema.serialize(parts, const_cast<void*>(value));
        out_.number(PartMark::end);
    } else {
        const Schema& element = schema.list.element();
        if (schema.kind == hash_table) {
            out_.count(schema.list.bucket_count(value));
        }
        if (schema.kind != array) {
            out_.count(schema.list.size(value));
        }
        if (schema.list.data != nullptr) {
            write(element, schema.list.data(value), schema.list.size(value));
        } else {
            schema.list.for_each(value, [&](void* each) { write(element, each); });
        }
    }
}

// NOLINTEND(misc-no-recursion)

} // namespace shoal::detail
