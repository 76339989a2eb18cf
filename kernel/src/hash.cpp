#include "numbers.hpp"

#include <shoal/kernel/detail/structure.hpp>

#include <array>

#define XXH_INLINE_ALL
#define XXH_VECTOR 0 // Values are short, and g++ 12 warns inside the AVX-512 version.
#include <xxhash.h>

namespace shoal::detail {
namespace {

class HashArchive final : public Archive {
public:
    explicit HashArchive(std::uint64_t& state) : Archive(Purpose::hash), state_(state) {}

private:
    void add_number(FieldType type, void* number) override { add_bytes(number, size_of(type)); }
    void add_numbers(FieldType type, std::size_t count, Room room) override {
        add_bytes(room(add_length(count)), count * size_of(type));
    }
    void add_bytes(void* bytes, std::size_t size) override { state_ = XXH3_64bits_withSeed(bytes, size, state_); }
    void add_fields(std::span<const FieldInfo> fields, void* value) override {
        for (const FieldInfo& field : fields) {
            add_bytes(static_cast<std::byte*>(value) + field.offset, field.size);
        }
    }
    std::size_t add_length(std::size_t length) override {
        add_bytes(&length, sizeof(length));
        return length;
    }
    void add_group(FunctionRef<void()> add_parts) override { add_parts(); }

    std::uint64_t& state_;
};

/// Throws if the type has values, and they can't be read.
std::uint64_t hash_name(const TypeInfo& type, std::size_t value_count) {
    if (value_count != 0) {
        require_readable(type);
    }
    return XXH3_64bits(key_of(type).data(), key_of(type).size());
}

/// Goes on from `state`. `part(i)` is the address of the i-th field, or of the value if it has none.
std::uint64_t hash_value(std::uint64_t state, const TypeInfo& type, const std::invocable<std::size_t> auto& part) {
    for (std::size_t i = 0; i < type.column_count(); ++i) {
        if (type.serialize != nullptr) {
            HashArchive archive(state);
            type.serialize(archive, part(i));
        } else {
            state = XXH3_64bits_withSeed(part(i), type.fields.empty() ? type.size : type.fields[i].size, state);
        }
    }
    return state;
}

/// The sum over rows and components of the hash of (entity, type's name, value).
std::uint64_t hash_components(const Archetype& store, const TypeRegistry& types) {
    std::uint64_t sum = 0;
    for (const TypeId component : store.components()) {
        const std::uint64_t name = hash_name(types[component], store.size());
        const std::span<const Column> columns = store.columns().subspan(store.first_column(component));
        for (std::size_t row = 0; row < store.size(); ++row) {
            sum += hash_value(XXH3_64bits_withSeed(&store.entity(row), sizeof(Entity), name), types[component],
                              [&](std::size_t i) { return store.cell(columns[i], row); });
        }
    }
    return sum;
}

std::uint64_t hash_links(const LinkTable& table) {
    const TypeInfo& type = table.type();
    const std::uint64_t name = hash_name(type, table.size());
    std::uint64_t sum = 0;
    table.for_each([&](LinkId link) {
        const std::array ends{table.entity(link, as_source), table.entity(link, as_target)};
        auto* const payload = static_cast<std::byte*>(table.payload(link));
        sum += hash_value(XXH3_64bits_withSeed(ends.data(), sizeof(ends), name), type,
                          [&](std::size_t i) { return payload + (type.fields.empty() ? 0 : type.fields[i].offset); });
    });
    return sum;
}

} // namespace

// A sum of independent hashes: neither storage order nor the order in which types were first used can show in it.
std::uint64_t hash(const Storage& storage) {
    const Storage::Freeze freeze(storage);
    std::uint64_t sum = 0;
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            sum += XXH3_64bits(&archetype->entity(row), sizeof(Entity));
        }
        sum += hash_components(*archetype, storage.types);
    }
    for (const TypeId component : storage.sparse_sets.types()) {
        sum += hash_components(storage.sparse_sets[component].values(), storage.types);
    }
    for (const TypeId relation : storage.relations.types()) {
        sum += hash_links(storage.relations[relation]);
    }
    return sum;
}

} // namespace shoal::detail
