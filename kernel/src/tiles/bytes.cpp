#include "packed_values.hpp"
#include "snapshot/value_decoder.hpp"
#include "snapshot/value_encoder.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {

std::byte* extend(Bytes& bytes, std::size_t size) {
    if (size > bytes.capacity() - bytes.size()) {
        // A vector with an allocator of its own would move its bytes one by one.
        Bytes grown;
        grown.reserve(std::max<std::size_t>(bytes.size() + std::max(size, bytes.size()), cache_line));
        grown.resize(bytes.size());
        std::ranges::copy(bytes, grown.begin());
        bytes.swap(grown);
    }
    bytes.resize(bytes.size() + size);
    return bytes.data() + bytes.size() - size;
}

void put_bytes(Bytes& bytes, ByteSpan more) { std::ranges::copy(more, extend(bytes, more.size())); }

void put_text(Bytes& bytes, std::string_view text) { put_list(bytes, text); }

void put_values(Bytes& bytes, const TypeInfo& type, std::size_t count, FunctionRef<const void*(std::size_t)> value_at) {
    std::vector<std::byte> stream;
    ByteWriter out(stream, StreamKind::delta);
    out.refuses_entities = true;
    ValueEncoder encoder(out);
    encoder.write_schema(type.schema());
    for (std::size_t nth = 0; nth < count; ++nth) {
        encoder.write(type.schema(), value_at(nth));
    }
    out.commit();
    put_list(bytes, stream);
}

void get_values(Unpacker& in, const TypeInfo& type, std::size_t count, FunctionRef<void*(std::size_t)> value_at) {
    ByteReader reader(in.bytes(in.get<std::uint64_t>()), StreamKind::delta);
    const SnapshotMigration none;
    ValueDecoder decoder(reader, none);
    const ValueDecoder::Conversion& conversion = decoder.read_schema(&type.schema());
    for (std::size_t nth = 0; nth < count; ++nth) {
        decoder.read(conversion, value_at(nth));
    }
}

void require_packable(const TypeInfo& type) {
    if (type.has_entity_fields) {
        throw Error("an Entity means nothing in another tile: hold a GlobalId in its place, or link by ChildOf");
    }
    if (!type.is_trivial && type.construct == nullptr) {
        throw Error("it has no default constructor: give it one");
    }
    if (Bytes unused; type.schema != nullptr) {
        put_values(unused, type, 0, [](std::size_t /*nth*/) -> const void* { return nullptr; });
    }
}

void put_value(Bytes& bytes, const TypeInfo& type, const void* value) {
    if (!type.is_trivial) {
        put_values(bytes, type, 1, [value](std::size_t /*nth*/) { return value; });
    } else if (!type.is_tag) {
        put_bytes(bytes, {static_cast<const std::byte*>(value), type.size});
    }
}

void Unpacker::value(const TypeInfo& type, void* into) {
    if (!type.is_trivial) {
        get_values(*this, type, 1, [into](std::size_t /*nth*/) { return into; });
    } else if (!type.is_tag) {
        std::memcpy(into, bytes(type.size).data(), type.size);
    }
}

ByteSpan Unpacker::bytes(std::size_t count, std::size_t size_of_each) {
    std::size_t size = 0;
    check_contents(!__builtin_mul_overflow(count, size_of_each, &size) && size <= rest_.size(), "it ends too early");
    return std::exchange(rest_, rest_.subspan(size)).first(size);
}

std::string_view Unpacker::text() {
    const ByteSpan letters = bytes(get<std::uint64_t>());
    return {reinterpret_cast<const char*>(letters.data()), letters.size()};
}

} // namespace shoal::detail
