#include "post.hpp"

namespace shoal::detail {

std::vector<Parcel> as_parcels(std::map<std::uint32_t, Bytes>& by_rank) {
    std::vector<Parcel> parcels;
    parcels.reserve(by_rank.size());
    for (auto& [rank, bytes] : by_rank) {
        parcels.push_back({rank, std::move(bytes)});
    }
    return parcels;
}

std::vector<Parcel> exchange_with_all(Team& team, std::map<std::uint32_t, Bytes> by_rank) {
    Bytes own = std::move(by_rank[team.rank()]);
    by_rank.erase(team.rank());
    std::vector<Parcel> parcels = team.exchange(as_parcels(by_rank));
    parcels.push_back({team.rank(), std::move(own)});
    return parcels;
}

Post::~Post() {
    try {
        if (is_under_way_) { // The neighbours wait for this before they can hear of the failure.
            static_cast<void>(set_.team.collect());
        }
    } catch (...) { // NOLINT(bugprone-empty-catch): another exception is on its way.
    }
}

void Post::sort_out(std::map<std::uint32_t, Bytes>& parcels) {
    for (std::uint32_t from = set_.first_tile(); from < set_.end_tile(); ++from) {
        for (auto& [tile, bytes] : outgoing_[from - set_.first_tile()]) {
            if (const std::uint32_t rank = set_.rank_of(tile); rank == set_.team.rank()) {
                arrivals_[tile - set_.first_tile()].push_back({from, bytes});
            } else {
                put(parcels[rank], std::array{from, tile});
                put_list(parcels[rank], std::exchange(bytes, {}));
            }
        }
    }
}

void Post::open(std::vector<Parcel> parcels) {
    arrived_ = std::move(parcels);
    for (const Parcel& parcel : arrived_) {
        for (Unpacker in(parcel.bytes); !in.empty();) {
            const auto [from, tile] = in.get<std::array<std::uint32_t, 2>>();
            if (from != not_found) {
                arrivals_[tile - set_.first_tile()].push_back({from, in.bytes(in.get<std::uint64_t>())});
            }
        }
    }
    for (std::vector<Arrival>& arrivals : arrivals_) {
        std::ranges::sort(arrivals, {}, &Arrival::from);
    }
}

void Post::deliver(std::span<double> maxima) {
    std::map<std::uint32_t, Bytes> parcels;
    sort_out(parcels);
    open(set_.team.exchange(as_parcels(parcels), maxima));
}

void Post::start_near(double width, FunctionRef<void()> fill) {
    // A parcel opens with a heading that names no tile. One that lacks even that says that its rank has failed.
    std::map<std::uint32_t, Bytes> parcels;
    std::vector<std::uint32_t> near;
    is_at_border_.resize(set_.tiles.size());
    for (std::uint32_t tile = set_.first_tile(); set_.team.size() > 1 && tile < set_.end_tile(); ++tile) {
        set_.grid.tiles_near(tile, width, near);
        for (const std::uint32_t other : near) {
            if (other < set_.first_tile() || other >= set_.end_tile()) {
                parcels.try_emplace(set_.rank_of(other), packed(std::array{not_found, not_found}));
                is_at_border_[tile - set_.first_tile()] = true;
            }
        }
    }
    const std::size_t neighbors = parcels.size();
    std::exception_ptr error;
    std::map<std::uint32_t, Bytes> filled = parcels;
    try {
        fill();
        sort_out(filled);
        if (filled.size() != neighbors) {
            throw Error("internal error: ghosts are bound for a rank that is no neighbour");
        }
        parcels = std::move(filled);
    } catch (...) {
        error = std::current_exception();
        std::ranges::for_each(parcels, [](auto& parcel) { parcel.second.clear(); });
    }
    set_.team.post(as_parcels(parcels));
    is_under_way_ = true;
    if (error) {
        std::rethrow_exception(error);
    }
}

void Post::finish() {
    is_under_way_ = false;
    std::vector<Parcel> parcels = set_.team.collect();
    if (std::ranges::any_of(parcels, [](const Parcel& parcel) { return parcel.bytes.empty(); })) {
        throw NeighborFailed();
    }
    open(std::move(parcels));
}

} // namespace shoal::detail
