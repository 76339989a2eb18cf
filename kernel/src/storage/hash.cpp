#include "storage.hpp"
#include "types/schemas.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>

#include <array>

#define XXH_INLINE_ALL
#define XXH_VECTOR 0 // Values are short, and g++ 12 warns inside the AVX-512 version.
#include <xxhash.h>

namespace shoal::detail {
namespace {

// NOLINTBEGIN(misc-no-recursion): a value is hashed by hashing its parts.

/// Mixes values into a running hash.
class ValueHasher final : public Archive {
public:
    explicit ValueHasher(std::uint64_t& state) : Archive(Purpose::hash), state_(state) {}

    void add(const Schema& schema, void* value) override {
        using enum Schema::Kind;
        if (schema.is_plain || schema.kind == bytes) {
            add_bytes(value, schema.size);
        } else if (schema.kind == record || schema.kind == tuple) {
            for (const SchemaMember& member : schema.members) {
                naming_part([&] { return member_path(name_of(*schema.identity), member.name); },
                            [&] { add(member.schema(), offset_by(value, member.offset)); });
            }
        } else if (schema.kind == array || schema.kind == list) {
            add_elements(schema.list, value);
        } else if (schema.kind == hash_table) {
            add_in_no_order(schema.list, value);
        } else if (schema.kind == variant) {
            const auto [index, held] = alternative_in(schema, value);
            add_bytes(&index, sizeof(index));
            add(schema.members[index].schema(), const_cast<void*>(held));
        } else if (schema.kind == serialized) {
            ValueHasher parts(state_);
            schema.serialize(parts, value);
        } else {
            throw_unreadable(schema);
        }
    }

private:
    std::uint32_t add_version(std::uint32_t current) override { return current; }
    void add_bytes(const void* bytes, std::size_t size) { state_ = XXH3_64bits_withSeed(bytes, size, state_); }

    void add_elements(const ListSchema& access, void* list) {
        const Schema& element = access.element();
        const std::size_t count = access.size(list);
        add_bytes(&count, sizeof(count));
        if (holds_packed_numbers(access)) {
            add_bytes(access.data(list), count * element.size);
        } else {
            for_each_element(access, list, [&](void* value) { add(element, value); });
        }
    }

    void add_in_no_order(const ListSchema& access, void* table) {
        std::uint64_t sum = 0;
        for_each_element(access, table, [&](void* element) {
            std::uint64_t own = 0;
            ValueHasher(own).add(access.element(), element);
            sum += own;
        });
        add_bytes(&sum, sizeof(sum));
    }

    std::uint64_t& state_;
};

// NOLINTEND(misc-no-recursion)

std::uint64_t hash_name(const TypeInfo& type) { return XXH3_64bits(key_of(type).data(), key_of(type).size()); }

/// Goes on from `state`. `part(i)` is the address of the i-th field, or of the value if it has none.
std::uint64_t hash_value(std::uint64_t state, const TypeInfo& type, const std::invocable<std::size_t> auto& part) {
    if (type.fields.empty() && type.schema != nullptr) {
        ValueHasher(state).add(type.schema(), part(0));
        return state;
    }
    for (std::size_t i = 0; i < type.column_count(); ++i) {
        state = XXH3_64bits_withSeed(part(i), type.fields.empty() ? type.size : type.fields[i].size, state);
    }
    return state;
}

/// The sum over rows and components of the hash of (entity, type's name, value).
std::uint64_t hash_components(const Archetype& store, const TypeRegistry& types) {
    std::uint64_t sum = 0;
    for (const TypeId component : store.components()) {
        const std::uint64_t name = hash_name(types[component]);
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
    const std::uint64_t name = hash_name(type);
    std::uint64_t sum = 0;
    table.for_each([&](LinkId link) {
        const std::array ends{table.entity(link, as_source), table.entity(link, as_target)};
        auto* const payload = static_cast<std::byte*>(table.payload(link));
        sum += hash_value(XXH3_64bits_withSeed(ends.data(), sizeof(ends), name), type,
                          [&](std::size_t i) { return payload + (type.fields.empty() ? 0 : type.fields[i].offset); });
    });
    return sum;
}

// A sum of independent hashes: neither storage order nor the order in which types were first used can show in it.
std::uint64_t hash_all(const Storage& storage) {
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

} // namespace

std::uint64_t hash(const Storage& storage) {
    const Storage::Freeze freeze(storage);
    std::uint64_t sum = 0;
    with_staged_published(storage, [&] { sum = hash_all(storage); });
    return sum;
}

} // namespace shoal::detail
