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

StagedRows::StagedRows(World& world, Types types, std::size_t rows, bool has_references, std::vector<Entity>* handles)
    : world_(world), types_(std::move(types)), rows_(rows), handles_(handles),
      share_(detail::storage_of(world), infos_of(types_), rows, has_references) {
    start_batch();
}

void StagedRows::start_batch() {
    waiting_rows_ = 0;
    is_given_.assign((share_.batch + 1) * types_.size(), 0);
    values_.clear();
    for (const ComponentType& type : types_) {
        values_.emplace_back(type.detail_info(), share_.batch + 1);
    }
}

void StagedRows::start_row(std::size_t row) {
    const bool is_kept = share_.keeps(row);
    if (is_kept && waiting_rows_ == share_.batch) {
        spawn_batch();
        start_batch();
    }
    place_ = is_kept ? waiting_rows_++ : share_.batch;
}

std::byte* StagedRows::add(std::size_t nth) {
    is_given_[(place_ * types_.size()) + nth] = 1;
    return values_[nth][place_];
}

void StagedRows::write_references(std::span<const Entity> spawned) const {
    for (const auto& [place, row, is_global_id] : references_) {
        Entity target;
        if (row) {
            target = share_.is_shared() ? share_.key_of(*row) : spawned[*row];
        }
        const GlobalId id = share_.is_shared() ? detail::id_of_key(target) : world_.global_id(target);
        is_global_id ? std::memcpy(place, &id, sizeof(id)) : std::memcpy(place, &target, sizeof(target));
    }
}

std::vector<Entity> StagedRows::spawn_batch() {
    detail::Storage& storage = *share_.target;
    std::vector<Entity> entities(waiting_rows_);
    // Rows that refer to each other need all their handles first.
    const bool spawns_first = !references_.empty() && !share_.is_shared();
    if (spawns_first) {
        std::ranges::generate(entities, [this] { return world_.spawn(); });
    }
    write_references(entities);
    for (std::size_t row = 0; row < waiting_rows_; ++row) {
        const std::string_view is_given = std::string_view(is_given_).substr(row * types_.size(), types_.size());
        auto known = packings_.find(is_given);
        if (known == packings_.end()) {
            known = packings_.emplace(is_given, std::make_shared<const Packing>(types_, is_given)).first;
            storage.bundles.keep({known->second, &known->second->bundle});
        }
        const Packing* const packing = known->second.get();
        packing->with_row(values_, row, [&](std::byte* packed) {
            if (!spawns_first) {
                entities[row] = detail::spawn(storage, packing->bundle, packed);
            } else if (!packing->types.empty()) {
                detail::insert(storage, entities[row], packing->bundle, packed);
            }
        });
    }
    if (handles_ != nullptr && !share_.is_shared()) {
        handles_->insert(handles_->end(), entities.begin(), entities.end());
    }
    return entities;
}

void StagedRows::finish() {
    share_.finish(spawn_batch());
    if (handles_ != nullptr && share_.is_shared()) {
        handles_->resize(rows_);
        std::ranges::generate(*handles_, [this, row = std::size_t{0}]() mutable { return share_.handle_of(row++); });
    }
}

} // namespace shoal::harness
