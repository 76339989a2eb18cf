#include "pages.hpp"

#include "populate.hpp"
#include "snapshot/access.hpp"

namespace shoal::detail {
namespace {

using Listed = std::pair<std::uint64_t, Entity>;

std::vector<Listed> by_id_of_root(const Storage& storage, bool keeps_trees) {
    const LinkTable* const trees = keeps_trees ? storage.relations.find(storage.child_of) : nullptr;
    std::vector<Listed> listed;
    for (const Archetype* archetype : own_archetypes(storage)) {
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            if (const Entity entity = archetype->entity(row);
                trees == nullptr || trees->list_of(entity, as_source).first == not_found) {
                listed.emplace_back(bits_of(key_of_entity(storage, entity)), entity);
            }
        }
    }
    for (std::size_t next = 0; trees != nullptr && next < listed.size(); ++next) {
        const auto [root, parent] = listed[next];
        for (LinkId link = trees->list_of(parent, as_target).first; link != not_found;
             link = trees->next(link, as_target)) {
            listed.emplace_back(root, trees->entity(link, as_source));
        }
    }
    std::ranges::sort(listed);
    return listed;
}

/// Calls `take` on the first rank with what each rank has, in their order.
void send_to_root(Team& team, Bytes own, FunctionRef<void(Unpacker&)> take) {
    std::vector<Parcel> parcels;
    if (!team.is_root() && !own.empty()) {
        parcels.push_back({0, std::exchange(own, {})});
    }
    parcels = team.exchange(std::move(parcels));
    parcels.insert(parcels.begin(), {0, std::move(own)});
    for (const Parcel& parcel : parcels) {
        for (Unpacker in(parcel.bytes); !in.empty();) {
            take(in);
        }
    }
}

} // namespace

RowPages::RowPages(TileSet& set, std::uint64_t rows, bool keeps_trees) : set_(set), by_id_(set.tiles.size()) {
    // A very large world gets longer pages, since each takes a message from every rank and 256 samples here.
    const std::size_t rows_per_page = std::clamp<std::uint64_t>(rows / 1024, 1U << 16U, 1U << 20U);
    const std::size_t rows_per_sample = divide_up(rows_per_page, 256);
    set.for_each(true, [&](Tile& tile) { by_id_[set.index_of(tile)] = by_id_of_root(tile.storage(), keeps_trees); });
    Bytes samples;
    for (const std::vector<Listed>& listed : by_id_) {
        for (std::size_t nth = rows_per_sample - 1; nth < listed.size(); nth += rows_per_sample) {
            put(samples, listed[nth].first);
        }
    }
    samples = set.team.gather(std::move(samples));

    Bytes firsts;
    if (set.team.is_root()) {
        std::vector<std::uint64_t> ids;
        for (Unpacker in(samples); !in.empty();) {
            ids.push_back(in.get<std::uint64_t>());
        }
        std::ranges::sort(ids);
        firsts_.push_back(0);
        for (std::size_t step = rows_per_page / rows_per_sample, nth = step; nth < ids.size(); nth += step) {
            firsts_.push_back(ids[nth]);
        }
        put_list(firsts, firsts_);

        const std::shared_ptr<Storage> storage = world_with_resources(set, set.first().storage(), not_found, 0);
        storage->listeners = Listeners();
        storage->is_partial = size() > 1;
        world_ = SnapshotAccess::adopt(storage);
    }
    firsts = set.team.broadcast(std::move(firsts));
    firsts_ = Unpacker(firsts).list<std::uint64_t>();
}

void RowPages::turn_to(std::size_t page) {
    Bytes own;
    for (std::size_t nth = 0; nth < by_id_.size(); ++nth) {
        const auto start_of = [&](std::size_t number) {
            return number < size() ? std::ranges::lower_bound(by_id_[nth], firsts_[number], {}, &Listed::first)
                                   : by_id_[nth].end();
        };
        std::vector<Entity> entities;
        std::transform(start_of(page), start_of(page + 1), std::back_inserter(entities),
                       [](const Listed& each) { return each.second; });
        entities.empty() ? void() : pack_rows(set_.tiles[nth]->storage(), entities, set_.names, own);
    }
    Storage& storage = storage_of(world_);
    storage.is_partial = false;
    world_.clear();
    storage.is_partial = set_.team.is_root() && size() > 1;
    send_to_root(set_.team, std::move(own), [&](Unpacker& in) { append_rows(storage, in, set_.names, false); });
}

} // namespace shoal::detail
