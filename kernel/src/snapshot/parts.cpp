#include "parts.hpp"

#include "../numbers.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// A part's first byte. Those below `bytes` are a single number's `FieldType`.
enum class Mark : std::uint8_t { bytes = 16, fields, list, numbers, group, end };

/// Runs a group's parts. Serialisers recurse, so this is what bounds the stack.
class Nesting {
public:
    void enter(FunctionRef<void()> add_parts) {
        if (++depth_ > deepest) {
            throw Error("it is nested more than " + std::to_string(deepest) + " deep");
        }
        add_parts();
        --depth_;
    }
    [[nodiscard]] bool is_outermost() const noexcept { return depth_ == 0; }

private:
    static constexpr std::size_t deepest = 256;
    std::size_t depth_ = 0;
};

class PartWriter final : public Archive {
public:
    explicit PartWriter(ByteWriter& out) : Archive(Purpose::save), out_(out) {}

private:
    void add_number(FieldType type, void* number) override {
        out_.number(type);
        out_.bytes(number, size_of(type));
    }

    void add_numbers(FieldType type, std::size_t count, Room room) override {
        out_.number(Mark::numbers);
        out_.number(type);
        out_.count(count);
        out_.bytes(room(count), count * size_of(type));
    }

    void add_bytes(void* bytes, std::size_t size) override {
        out_.number(Mark::bytes);
        out_.count(size);
        out_.bytes(bytes, size);
    }

    void add_fields(std::span<const FieldInfo> fields, void* value) override {
        out_.number(Mark::fields);
        for (const FieldInfo& field : fields) {
            add_number(field.type, static_cast<std::byte*>(value) + field.offset);
            out_.bytes(field.name, std::strlen(field.name) + 1);
        }
        out_.number(Mark::end);
    }

    std::size_t add_length(std::size_t length) override {
        out_.number(Mark::list);
        out_.count(length);
        return length;
    }

    void add_group(FunctionRef<void()> add_parts) override {
        out_.number(Mark::group);
        nesting_.enter(add_parts);
        out_.number(Mark::end);
    }

    ByteWriter& out_;
    Nesting nesting_;
};

/// Where a field's number waits until its name has been read.
struct HeldNumber {
    FieldType type;
    std::uint64_t bits = 0;
};

void convert(HeldNumber saved, FieldType type, void* to) {
    check_contents(saved.type != FieldType::boolean || saved.bits <= 1, "a bool is neither true nor false");
    if (saved.type == type) {
        std::memcpy(to, &saved.bits, size_of(type));
    } else if (!write_number_exactly(type, to, read_number(saved.type, &saved.bits))) {
        throw Error("a number that was saved as " + std::string(to_string(saved.type)) + " doesn't fit exactly in " +
                    std::string(to_string(type)));
    }
}

HeldNumber hold_number(ByteReader& in, FieldType type) {
    HeldNumber number{type};
    in.bytes(&number.bits, size_of(type));
    return number;
}

class PartReader final : public Archive {
public:
    PartReader(ByteReader& in, LostFields& lost) : Archive(Purpose::load), in_(in), lost_(lost) {}

private:
    void add_number(FieldType type, void* number) override { convert(hold_number(in_, number_type()), type, number); }

    void add_numbers(FieldType type, std::size_t /*count*/, Room room) override {
        expect(Mark::numbers, "a list of numbers");
        const FieldType saved = number_type();
        const std::size_t count = in_.count(size_of(saved));
        read_numbers(in_, saved, type, static_cast<std::byte*>(room(count)), count);
    }

    void add_bytes(void* bytes, std::size_t size) override {
        expect(Mark::bytes, "a plain struct");
        require(in_.count(1) == size, "a plain struct of another size");
        in_.bytes(bytes, size);
    }

    void add_fields(std::span<const FieldInfo> fields, void* value) override {
        expect(Mark::fields, "a type with SHOAL_FIELDS");
        while (!is_at_end()) {
            const HeldNumber number = hold_number(in_, number_type());
            std::string name;
            while (const auto letter = in_.number<std::uint8_t>()) {
                name += static_cast<char>(letter);
            }
            if (const auto field = std::ranges::find(fields, name, &FieldInfo::name); field != fields.end()) {
                convert(number, field->type, static_cast<std::byte*>(value) + field->offset);
            } else {
                lost_.insert(name);
            }
        }
        expect(Mark::end, "the end of its fields");
    }

    std::size_t add_length(std::size_t /*length*/) override {
        expect(Mark::list, "a container or an optional");
        return in_.count(1);
    }

    void add_group(FunctionRef<void()> add_parts) override {
        expect(Mark::group, "a pair or a type with a serialiser");
        nesting_.enter(add_parts);
        if (in_.number<Mark>() != Mark::end) {
            throw Error(
                "more parts were saved than its serialiser reads: use the program that saved them, or a later one");
        }
    }

    bool has_more() override { return nesting_.is_outermost() || !is_at_end(); }

    bool is_at_end() { return in_.peek() == static_cast<std::byte>(Mark::end); }

    FieldType number_type() {
        const auto type = in_.number<FieldType>();
        require(type <= FieldType::entity, "a number");
        return type;
    }

    void expect(Mark mark, const char* wanted) { require(in_.number<Mark>() == mark, wanted); }

    static void require(bool fits, const char* wanted) {
        if (!fits) {
            throw Error(std::string("its serialiser asks for ") + wanted +
                        " where something else was saved: keep the old parts in their order, and add new ones last");
        }
    }

    ByteReader& in_;
    LostFields& lost_;
    Nesting nesting_;
};

} // namespace

void read_numbers(ByteReader& in, FieldType saved, FieldType type, std::byte* to, std::size_t count) {
    if (saved == type && type != FieldType::boolean) {
        in.bytes(to, count * size_of(type));
        return;
    }
    for (std::size_t i = 0; i < count; ++i) {
        convert(hold_number(in, saved), type, to + (i * size_of(type)));
    }
}

void write_parts(ByteWriter& out, const TypeInfo& type, void* value) {
    PartWriter writer(out);
    type.serialize(writer, value);
}

void read_parts(ByteReader& in, const TypeInfo& type, void* value, LostFields& lost) {
    PartReader reader(in, lost);
    type.serialize(reader, value);
}

} // namespace shoal::detail
