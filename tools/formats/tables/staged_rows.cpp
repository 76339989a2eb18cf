#include "formats/tables/staged_rows.hpp"

#include "storage/rows.hpp"
#include "storage/storage.hpp"

namespace shoal::harness {
namespace {

std::vector<const detail::TypeInfo*> infos_of(const Types& types) {
    std::vector<const detail::TypeInfo*> infos;
    for (const ComponentType& type : types) {
        static_cast<void>(type.detail_bundle()); // It refuses what only the world may add.
        infos.push_back(&type.detail_info());
    }
    return infos;
}

} // namespace

/// One set of the types, as a bundle, with room for one row's values.
struct StagedRows::Packing {
    Packing(const Types& all, std::string_view is_given) {
        for (std::size_t nth = 0; nth < all.size(); ++nth) {
            if (is_given[nth] != 0) {
                const detail::TypeInfo& type = kept.emplace_back(all[nth]).detail_info();
                numbers.push_back(nth);
                types.push_back(&type);
                offsets.push_back(detail::round_up(bundle.size, type.alignment));
                bundle.size = offsets.back() + type.size;
                bundle.alignment = std::max(bundle.alignment, type.alignment);
                bundle.is_trivial = bundle.is_trivial && type.is_trivial;
                bundle.has_entity_fields = bundle.has_entity_fields || type.has_entity_fields;
                bundle.has_sparse = bundle.has_sparse || type.is_sparse;
            }
        }
        bundle.types = types;
        bundle.offsets = offsets;
        room = detail::allocate_owned(bundle.size + 1, bundle.alignment);
    }

    void with_row(const std::deque<detail::ValueArray>& values, std::size_t row,
                  const std::invocable<std::byte*> auto& use) const {
        for (std::size_t i = 0; i < types.size(); ++i) {
            detail::move_value(*types[i], room.get() + offsets[i], values[numbers[i]][row]);
        }
        const auto destroy = [this](std::byte* packed) {
            for (std::size_t i = 0; i < types.size(); ++i) {
                types[i]->destroy(packed + offsets[i]);
            }
        };
        use(std::unique_ptr<std::byte, decltype(destroy)>(room.get(), destroy).get());
    }

    Types kept;
    std::vector<std::size_t> numbers;
    std::vector<const detail::TypeInfo*> types;
    std::vector<std::size_t> offsets;
    detail::Bundle bundle;
    detail::Allocation room;
};

StagedRows::StagedRows(World& world, Types types, std::size_t rows)
    : world_(world), types_(std::move(types)), rows_(rows), share_(detail::storage_of(world), infos_of(types_), rows),
      is_given_((share_.count + 1) * types_.size(), 0) {
    for (const ComponentType& type : types_) {
        values_.emplace_back(type.detail_info(), share_.count + 1);
    }
}

std::byte* StagedRows::add(std::size_t nth, std::size_t row) {
    const std::size_t place = share_.keeps(row) ? row - share_.first : share_.count;
    is_given_[(place * types_.size()) + nth] = 1;
    return values_[nth][place];
}

void StagedRows::write_references(std::span<const Entity> spawned) const {
    for (const auto& [place, row, is_global_id] : references_) {
        Entity target;
        if (row) {
            target = share_.is_shared() ? detail::key_of_number(share_.number_of(*row)) : spawned[*row];
        }
        const GlobalId id = share_.is_shared() ? detail::id_of_key(target) : world_.global_id(target);
        is_global_id ? std::memcpy(place, &id, sizeof(id)) : std::memcpy(place, &target, sizeof(target));
    }
}

void StagedRows::spawn(std::vector<Entity>* handles) {
    detail::Storage& storage = *share_.target;
    std::vector<Entity> entities(share_.count);
    // Rows that refer to each other need all their handles first.
    const bool spawns_first = !references_.empty() && !share_.is_shared();
    if (spawns_first) {
        std::ranges::generate(entities, [this] { return world_.spawn(); });
    }
    write_references(entities);
    std::map<std::string_view, std::shared_ptr<const Packing>> packings;
    for (std::size_t row = 0; row < share_.count; ++row) {
        const std::string_view is_given = std::string_view(is_given_).substr(row * types_.size(), types_.size());
        std::shared_ptr<const Packing>& packing = packings[is_given];
        if (!packing) {
            packing = std::make_shared<const Packing>(types_, is_given);
            storage.bundles.keep({packing, &packing->bundle});
        }
        packing->with_row(values_, row, [&](std::byte* packed) {
            if (!spawns_first) {
                entities[row] = detail::spawn(storage, packing->bundle, packed);
            } else if (!packing->types.empty()) {
                detail::insert(storage, entities[row], packing->bundle, packed);
            }
        });
    }
    share_.finish();
    if (handles != nullptr) {
        *handles = std::move(entities);
        handles->resize(rows_);
        for (std::size_t row = 0; share_.is_shared() && row < rows_; ++row) {
            (*handles)[row] = detail::shared_handle(share_.number_of(row));
        }
    }
}

} // namespace shoal::harness
