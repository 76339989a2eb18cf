// Whole-world reads: count, hash and validate.

#include "invariant.hpp"

#include <shoal/kernel/detail/match.hpp>
#include <shoal/kernel/detail/structure.hpp>

#include <algorithm>
#include <array>
#include <numeric>

#define XXH_INLINE_ALL
#define XXH_VECTOR 0 // Values are short, and g++ 12 warns inside the AVX-512 version.
#include <xxhash.h>

namespace shoal::detail {
namespace {

class HashArchive final : public Archive {
public:
    explicit HashArchive(std::uint64_t& state) : state_(state) {}

private:
    void add_bytes(const void* bytes, std::size_t size) override { state_ = XXH3_64bits_withSeed(bytes, size, state_); }

    std::uint64_t& state_;
};

/// The sum over a block's rows of the hash of (entity, type's name, value).
std::uint64_t hash_component(const Archetype& archetype, std::size_t block, TypeId component, const TypeInfo& type) {
    const std::string_view name = type.identity->name();
    const std::uint64_t type_hash = XXH3_64bits(name.data(), name.size());
    const std::size_t column_count = type.is_tag ? 0 : std::max<std::size_t>(1, type.fields.size());
    const auto columns = archetype.columns().subspan(archetype.first_column(component), column_count);

    std::uint64_t sum = 0;
    for (std::size_t row = block * block_rows; row < (block * block_rows) + archetype.rows_in(block); ++row) {
        std::uint64_t state = XXH3_64bits_withSeed(&archetype.entity(row), sizeof(Entity), type_hash);
        for (const Column& column : columns) {
            if (type.fields.empty()) {
                HashArchive archive(state);
                type.serialize(archive, archetype.cell(column, row));
            } else {
                state = XXH3_64bits_withSeed(archetype.cell(column, row), column.size, state);
            }
        }
        sum += state;
    }
    return sum;
}

void validate_rows(const Storage& storage, const Archetype& archetype) {
    check_invariant(archetype.size() <= archetype.capacity(), "an archetype's rows fit its memory");
    for (std::size_t row = 0; row < archetype.size(); ++row) {
        const Entity entity = archetype.entity(row);
        const Location* location = storage.entities.find(entity);
        check_invariant(location != nullptr && location->archetype == archetype.index() && location->row == row,
                        "each row's entity is alive and points back at the row");
        check_invariant(archetype.has(storage.resource_marker) ==
                            holds_resource(storage, entity, archetype.components()),
                        "exactly the resources' entities carry the resource marker");
    }
    for (std::size_t block = 0; block < archetype.block_count(); ++block) {
        for (const Column& column : archetype.columns()) {
            const auto address = reinterpret_cast<std::uintptr_t>(archetype.cell(column, block * block_rows));
            check_invariant(address % column.alignment == 0, "columns are aligned");
        }
    }
}

} // namespace

std::size_t count(const Storage& storage, const Bundle& required) {
    RowFilter filter;
    filter.required.assign(required.types.begin(), required.types.end());
    Match match;
    match.update(storage, filter);
    return match.row_count();
}

// A sum of independent hashes: neither storage order nor the order in which types were first used can show in it.
std::uint64_t hash(const Storage& storage) {
    const Storage::Freeze freeze(storage);
    std::uint64_t sum = 0;
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            sum += XXH3_64bits(&archetype->entity(row), sizeof(Entity));
        }
        for (std::size_t block = 0; block < archetype->block_count(); ++block) {
            for (const TypeId component : archetype->components()) {
                sum += hash_component(*archetype, block, component, storage.types[component]);
            }
        }
    }
    return sum;
}

void validate(const Storage& storage) {
    storage.entities.validate();
    std::size_t rows = 0;
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        check_invariant(archetype == &storage.archetypes[archetype->index()], "each archetype knows its index");
        validate_rows(storage, *archetype);
        rows += archetype->size();
    }
    check_invariant(rows == storage.entities.alive_count(), "each live entity has one row");
    for (TypeId component = 0; component < storage.resources.size(); ++component) {
        const Entity holder = storage.resource_entity(component);
        check_invariant(!holder || storage.find(holder, component), "a resource's entity has the resource");
    }
}

} // namespace shoal::detail
