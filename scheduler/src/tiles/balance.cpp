#include "balance.hpp"

#include "checkpoint.hpp"
#include "fields.hpp"
#include "post.hpp"
#include "profile/recorder.hpp"

#include <numeric>

namespace shoal::detail {
namespace {

double heaviest_run(std::span<const double> weights, std::span<const std::uint32_t> starts) {
    double heaviest = 0;
    for (std::size_t rank = 0; rank + 1 < starts.size(); ++rank) {
        heaviest = std::max(heaviest,
                            std::accumulate(weights.begin() + starts[rank], weights.begin() + starts[rank + 1], 0.0));
    }
    return heaviest;
}

} // namespace

std::vector<std::uint32_t> deal_tiles(std::span<const double> weights, std::uint32_t ranks) {
    const auto tiles = static_cast<std::uint32_t>(weights.size());
    // A small share for every tile keeps the empty ones spread out.
    const double floor = 1e-3 * (std::accumulate(weights.begin(), weights.end(), 0.0) + 1e-9) / tiles;
    double left = std::accumulate(weights.begin(), weights.end(), floor * tiles);
    std::vector<std::uint32_t> starts{0};
    for (std::uint32_t tile = 0, later = ranks; later-- > 0; starts.push_back(tile)) {
        const double share = left / (later + 1);
        for (double taken = 0;
             tile < tiles && (tile == starts.back() || later == 0 ||
                              (tiles - tile > later && taken + ((weights[tile] + floor) / 2) <= share));
             ++tile) {
            taken += weights[tile] + floor;
            left -= weights[tile] + floor;
        }
    }
    return starts;
}

void move_tiles(TileSet& set, std::vector<std::uint32_t> starts) {
    set.starts = std::move(starts);
    std::map<std::uint32_t, Bytes> by_rank;
    for (const std::unique_ptr<Tile>& tile : set.tiles) {
        if (!tile->is_stand_in() && set.rank_of(tile->number()) != set.team.rank()) {
            put_list(by_rank[set.rank_of(tile->number())], pack_tile(*tile));
        }
    }
    for (Parcel& parcel : set.team.exchange(as_parcels(by_rank))) {
        const Bytes bytes = std::move(parcel.bytes);
        for (Unpacker in(bytes); !in.empty(); ++set.load.tiles_gained) {
            set.tiles.push_back(unpack_tile(set, set.first().storage(), in.bytes(in.get<std::uint64_t>()), {}));
        }
    }
    std::erase_if(set.tiles, [&set](const std::unique_ptr<Tile>& tile) {
        return !tile->is_stand_in() && set.rank_of(tile->number()) != set.team.rank();
    });
    std::ranges::sort(set.tiles, {}, &Tile::number);
    // No entry of the directory has moved, so all are reported again.
    std::ranges::for_each(set.tiles, [](const std::unique_ptr<Tile>& tile) { tile->directory = {}; });
    renew_all_margins(set);
}

void rebalance(TileSet& set, bool must) {
    const Clock::time_point start = Clock::now();
    Bytes own;
    for (const std::unique_ptr<Tile>& tile : set.tiles) {
        tile->is_stand_in() ? void() : put(own, std::exchange(tile->seconds, 0));
    }
    const Bytes all = set.team.gather(std::move(own));
    Bytes dealt;
    if (set.team.is_root()) {
        std::vector<double> weights(set.grid.size());
        std::memcpy(weights.data(), all.data(), all.size());
        const std::vector<std::uint32_t> starts = deal_tiles(weights, set.team.size());
        put_list(dealt,
                 must || heaviest_run(weights, starts) < 0.9 * heaviest_run(weights, set.starts) ? starts : set.starts);
    }
    dealt = set.team.broadcast(std::move(dealt));
    if (const Buffer<std::uint32_t> starts = Unpacker(dealt).list<std::uint32_t>();
        !std::ranges::equal(starts, set.starts)) {
        move_tiles(set, {starts.begin(), starts.end()});
        set.balancing_seconds = seconds_from(start);
    }
    set.busy_since_balancing = 0;
}

void balance_if_due(TileSet& set) {
    if (!set.balances || set.team.size() == 1 || set.grid.size() <= set.team.size()) {
        return;
    }
    constexpr double shortest_wait = 0.05;
    std::array maxima{set.busy_since_balancing, -set.busy_since_balancing, set.balancing_seconds};
    set.team.maximise(maxima);
    if (const double lost = maxima[0] + maxima[1];
        lost > 0.2 * maxima[0] && lost > std::max(shortest_wait, 8 * maxima[2])) {
        rebalance(set, false);
    }
}

} // namespace shoal::detail
