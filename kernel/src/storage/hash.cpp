// A world's hash is a sum of independent hashes, so neither storage order nor the number of threads can show in it.

#include "hash.hpp"

#include "tiles/tile_state.hpp"
#include "types/schemas.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>
#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/global_id.hpp>
#include <shoal/kernel/random.hpp>

#include <array>
#include <numeric>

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

/// Processors differ in the sign and the payload that they give a NaN.
template <std::unsigned_integral Word>
Word with_one_nan(Word bits) noexcept {
    using Real = std::conditional_t<sizeof(Word) == sizeof(double), double, float>;
    constexpr Word magnitude = std::numeric_limits<Word>::max() / 2;
    return (bits & magnitude) > std::bit_cast<Word>(std::numeric_limits<Real>::infinity()) ? magnitude : bits;
}

/// Each 32 bits of a value are multiplied by a random odd number of their own, and the products are added up.
template <std::unsigned_integral Word, bool IsReal = false>
void add_words(const std::byte* cells, std::size_t field, std::span<std::uint64_t> hashes) noexcept {
    const std::uint64_t low_key = mix_key(field, 0) | 1U;
    const std::uint64_t high_key = mix_key(field, 1) | 1U;
    std::uint64_t* __restrict sums = hashes.data();
    for (std::size_t row = 0; row < hashes.size(); ++row) {
        Word bits = 0;
        std::memcpy(&bits, cells + (row * sizeof(Word)), sizeof(Word));
        if constexpr (IsReal) {
            bits = with_one_nan(bits);
        }
        sums[row] += (low_key * (bits & std::uint64_t{UINT32_MAX})) + (high_key * (std::uint64_t{bits} >> 32U));
    }
}

void add_field(const TypeInfo& type, std::size_t field, const std::byte* cells,
               std::span<std::uint64_t> hashes) noexcept {
    const FieldInfo& info = type.fields[field];
    if (info.size == sizeof(float)) {
        info.type == FieldType::f32 ? add_words<std::uint32_t, true>(cells, field, hashes)
                                    : add_words<std::uint32_t>(cells, field, hashes);
    } else if (info.size == sizeof(double)) {
        info.type == FieldType::f64 ? add_words<std::uint64_t, true>(cells, field, hashes)
                                    : add_words<std::uint64_t>(cells, field, hashes);
    } else {
        info.size == 1 ? add_words<std::uint8_t>(cells, field, hashes) : add_words<std::uint16_t>(cells, field, hashes);
    }
}

/// No user code runs to hash it, so threads may share the work.
bool is_hashed_as_bytes(const TypeInfo& type) {
    return !type.fields.empty() || type.schema == nullptr || type.schema().is_plain;
}

/// Adds to the shares, a block at a time.
class RowHasher {
public:
    RowHasher(const Storage& storage, std::vector<std::uint64_t>& shares)
        : storage_(storage), types_(storage.types), shares_(shares) {
        for (TypeId type = 0; type < types_.size(); ++type) {
            names_.push_back(hash_name(types_[type]));
            as_bytes_.push_back(is_hashed_as_bytes(types_[type]));
        }
        for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
            if (!storage.holds_ghosts(*archetype)) {
                list_blocks(*archetype);
            }
        }
        for (const TypeId component : storage.sparse_sets.types()) {
            list_blocks(storage.sparse_sets[component].values());
        }
    }

    void run(const LoopRunner& runner) const {
        constexpr std::size_t blocks_per_task = 32;
        run_in_pieces(runner, blocks_.size(), blocks_per_task, [this](std::size_t first, std::size_t last) {
            add(std::span(blocks_).subspan(first, last - first), true);
        });
        add(with_user_code_, false);
    }

private:
    void list_blocks(const Archetype& store) {
        const bool has_user_code =
            !std::ranges::all_of(store.components(), [this](TypeId type) { return as_bytes_[type]; });
        for (std::uint32_t row = 0; row < store.size(); row += block_rows) {
            blocks_.push_back({&store, 0, row});
            if (has_user_code) {
                with_user_code_.push_back(blocks_.back());
            }
        }
    }

    void add(std::span<const ComponentRef> blocks, bool as_bytes) const {
        std::array<std::uint64_t, block_rows> keys;
        std::array<std::uint64_t, block_rows> values;
        std::vector<Entity> in_tile(storage_.tile != nullptr ? block_rows : 0);
        for (const auto& [store, column, row] : blocks) {
            std::span<const Entity> entities = store->entities_in(row / block_rows);
            if (storage_.tile != nullptr) {
                std::ranges::transform(entities, in_tile.begin(),
                                       [this](Entity entity) { return key_of_entity(storage_, entity); });
                entities = std::span(in_tile).first(entities.size());
            }
            const std::uint64_t of_handles = on_best_simd([&keys, entities] {
                std::memcpy(keys.data(), entities.data(), entities.size_bytes());
                std::uint64_t sum = 0;
                for (std::uint64_t& key : std::span(keys).first(entities.size())) {
                    sum += key = scramble(key);
                }
                return sum;
            });
            add_share(shares_.size() - 1, as_bytes && store->index() != not_found ? of_handles : 0);
            for (const TypeId type : store->components()) {
                if (as_bytes_[type] == as_bytes) {
                    hash_cells({store, store->first_column(type), row}, types_[type],
                               std::span(values).first(entities.size()));
                    add_share(type, on_best_simd([&keys, &values, name = names_[type], count = entities.size()] {
                                  std::uint64_t sum = 0;
                                  for (std::size_t i = 0; i < count; ++i) {
                                      sum += scramble(keys[i] + values[i] + name);
                                  }
                                  return sum;
                              }));
                }
            }
        }
    }

    void add_share(std::size_t index, std::uint64_t sum) const noexcept {
        std::atomic_ref(shares_[index]).fetch_add(sum, std::memory_order_relaxed);
    }

    const Storage& storage_;
    const TypeRegistry& types_;
    std::vector<std::uint64_t>& shares_;
    std::vector<std::uint64_t> names_;
    std::vector<bool> as_bytes_;
    /// Each names a block by its first row.
    std::vector<ComponentRef> blocks_;
    std::vector<ComponentRef> with_user_code_;
};

std::uint64_t hash_links(const Storage& storage, const LinkTable& table) {
    const std::uint64_t name = hash_name(table.type());
    std::uint64_t sum = 0;
    table.for_each([&](LinkId link) {
        const auto key_at = [&](LinkEnd end) { return bits_of(key_of_entity(storage, table.entity(link, end))); };
        const std::uint64_t ends = mix_key(scramble(key_at(as_source)), key_at(as_target));
        sum += scramble(ends + hash_whole(table.type(), table.payload(link)) + name);
    });
    return sum;
}

} // namespace

std::uint64_t hash_part(const Schema& schema, const void* value) {
    std::uint64_t state = 0;
    ValueHasher(state).add(schema, const_cast<void*>(value));
    return state;
}

std::uint64_t hash_whole(const TypeInfo& type, const void* value) {
    if (type.fields.empty() && !type.is_tag) {
        return type.schema != nullptr ? hash_part(type.schema(), value) : XXH3_64bits(value, type.size);
    }
    std::uint64_t sum = 0;
    for (std::size_t field = 0; field < type.fields.size(); ++field) {
        add_field(type, field, static_cast<const std::byte*>(value) + type.fields[field].offset, {&sum, 1});
    }
    return sum;
}

void hash_cells(ComponentRef first, const TypeInfo& type, std::span<std::uint64_t> hashes) {
    const auto cells = [first](std::size_t field) {
        return first.archetype->cell(first.archetype->columns()[first.column + field], first.row);
    };
    if (type.fields.empty() && !type.is_tag) {
        for (std::size_t row = 0; row < hashes.size(); ++row) {
            hashes[row] = hash_whole(type, cells(0) + (row * type.size));
        }
        return;
    }
    on_best_simd([&] {
        std::ranges::fill(hashes, 0);
        for (std::size_t field = 0; field < type.fields.size(); ++field) {
            add_field(type, field, cells(field), hashes);
        }
    });
}

std::vector<std::uint64_t> hash_shares(const Storage& storage, const LoopRunner& runner) {
    const Storage::Freeze freeze(storage);
    std::vector<std::uint64_t> shares(storage.types.size() + 1);
    with_staged_published(storage, [&] { RowHasher(storage, shares).run(runner); });
    for (const TypeId relation : storage.relations.types()) {
        shares[relation] += hash_links(storage, storage.relations[relation]);
    }
    return shares;
}

std::uint64_t hash(const Storage& storage, const LoopRunner& runner) {
    const std::vector<std::uint64_t> shares = hash_shares(storage, runner);
    return std::accumulate(shares.begin(), shares.end(), std::uint64_t{0});
}

} // namespace shoal::detail
