#include "format_1_parts.hpp"

#include "saved_schemas.hpp"
#include "types/numbers.hpp"
#include "types/schemas.hpp"

namespace shoal::detail {
namespace {

/// A part's first byte. Those below `bytes` are a single number's `FieldType`.
enum class Mark : std::uint8_t { bytes = 16, fields, list, numbers, group, end };

// NOLINTBEGIN(misc-no-recursion): a value is read by reading its parts. `Nesting` bounds the depth.

class MarkedPartReader final : public Archive {
public:
    MarkedPartReader(ByteReader& in, const SnapshotMigration& migration, std::size_t& depth)
        : Archive(Purpose::load), in_(in), migration_(migration), depth_(depth) {}

    void read(const Schema& schema, void* value) {
        using enum Schema::Kind;
        const Nesting nesting(depth_);
        if (schema.kind == number) {
            read_numbers(in_, number_type(), schema.number, value, 1);
        } else if (schema.kind == serialized || schema.kind == tuple) {
            read_group(schema, value);
        } else if (schema.is_split) {
            read_fields(schema, value);
        } else if (schema.list.element != nullptr) {
            read_list(schema.list, value);
        } else {
            require(in_.number<Mark>() == Mark::bytes && schema.is_plain && in_.count(1) == schema.size, schema);
            in_.bytes(value, schema.size);
        }
    }

private:
    /// A serialiser that has gained parts at its end leaves them as they are.
    void add(const Schema& schema, void* part) override {
        if (!is_at_end()) {
            read(schema, part);
        }
    }
    std::uint32_t add_version(std::uint32_t /*current*/) override { return 0; }

    void read_group(const Schema& schema, void* value) {
        require(in_.number<Mark>() == Mark::group, schema);
        if (schema.kind == Schema::Kind::serialized) {
            MarkedPartReader parts(in_, migration_, depth_);
            schema.serialize(parts, value);
        } else {
            for (const SchemaMember& member : schema.members) {
                read(member.schema(), offset_by(value, member.offset));
            }
        }
        if (in_.number<Mark>() != Mark::end) {
            throw_unread_parts();
        }
    }

    void read_fields(const Schema& schema, void* value) {
        require(in_.number<Mark>() == Mark::fields, schema);
        std::string& type = type_names_[&schema];
        type = type.empty() ? name_of(*schema.identity) : type;
        while (!is_at_end()) {
            const FieldType saved = number_type();
            std::uint64_t bits = 0;
            in_.bytes(&bits, size_of(saved));
            std::string name;
            while (const auto letter = in_.number<std::uint8_t>()) {
                name += static_cast<char>(letter);
            }
            if (const SchemaMember* field = match_member(migration_, type, name, schema.members)) {
                convert_number(saved, bits, number_type_of(*field), offset_by(value, field->offset));
            }
        }
        static_cast<void>(in_.number<Mark>());
    }

    void read_list(const ListSchema& access, void* list) {
        const Schema& element = access.element();
        require(in_.number<Mark>() == (holds_packed_numbers(access) ? Mark::numbers : Mark::list), element);
        if (holds_packed_numbers(access)) {
            const FieldType saved = number_type();
            const std::size_t count = in_.count(size_of(saved));
            read_numbers(in_, saved, element.number, resize_list(access, list, count), count);
        } else {
            refill_list(access, list, in_.count(1), [&](void* value) { read(element, value); });
        }
    }

    bool is_at_end() { return in_.peek() == static_cast<std::byte>(Mark::end); }

    FieldType number_type() {
        const auto type = in_.number<FieldType>();
        require(type <= FieldType::entity, schema_of<double>());
        return type;
    }

    static void require(bool fits, const Schema& wanted) {
        if (!fits) {
            throw Error("something other than " +
                        (wanted.kind == Schema::Kind::number ? "a number" : name_of(*wanted.identity)) +
                        " was saved, in format 1, which names no members: load it with the type and the serialiser "
                        "that saved it, and save it again");
        }
    }

    ByteReader& in_;
    const SnapshotMigration& migration_;
    std::size_t& depth_;
    std::map<const Schema*, std::string> type_names_;
};

void skip_part(ByteReader& in, std::size_t& depth) {
    const Nesting nesting(depth);
    const auto number_size = [&in] { return size_of(in.number_up_to(FieldType::entity)); };
    if (in.peek() < static_cast<std::byte>(Mark::bytes)) {
        in.skip(number_size());
        return;
    }
    const Mark mark = in.number_up_to(Mark::group);
    if (mark == Mark::bytes || mark == Mark::numbers) {
        const std::size_t size = mark == Mark::bytes ? 1 : number_size();
        in.skip(in.count(size) * size);
    } else if (mark == Mark::list) {
        for (std::size_t left = in.count(1); left > 0; --left) {
            skip_part(in, depth);
        }
    } else {
        while (in.peek() != static_cast<std::byte>(Mark::end)) {
            skip_part(in, depth);
            while (mark == Mark::fields && in.number<std::uint8_t>() != 0) { // The field's name.
            }
        }
        in.skip(1);
    }
}

// NOLINTEND(misc-no-recursion)

} // namespace

void read_format_1_parts(ByteReader& in, const Schema& schema, void* value, const SnapshotMigration& migration) {
    std::size_t depth = 0;
    MarkedPartReader(in, migration, depth).read(schema, value);
}

void skip_format_1_parts(ByteReader& in) {
    std::size_t depth = 0;
    skip_part(in, depth);
}

} // namespace shoal::detail
