#pragma once

// Bytes from tile to tile. All that one rank has for another goes as one message, and between the tiles of one rank
// nothing is copied.

#include "tile_set.hpp"

namespace shoal::detail {

/// Moves the bytes out.
[[nodiscard]] std::vector<Parcel> as_parcels(std::map<std::uint32_t, Bytes>& by_rank);

/// One round, in which a rank may also address itself. Its own parcel comes last.
[[nodiscard]] std::vector<Parcel> exchange_with_all(Team& team, std::map<std::uint32_t, Bytes> by_rank);

/// Serves for one delivery.
class Post {
public:
    struct Arrival {
        std::uint32_t from;
        ByteSpan bytes;
    };

    explicit Post(TileSet& set) : set_(set), outgoing_(set.tiles.size()), arrivals_(set.tiles.size()) {}
    Post(const Post&) = delete;
    Post& operator=(const Post&) = delete;
    ~Post();

    /// Threads may call it for different senders.
    [[nodiscard]] Bytes& to(const Tile& from, std::uint32_t tile) { return outgoing_[set_.index_of(from)][tile]; }

    /// In a round of all ranks.
    void deliver(std::span<double> maxima = {});

    /// In place of that, starts a delivery between the ranks that have tiles within `width` of each other. It comes
    /// straight after a round, and `fill` fills it. What the rank's own tiles send arrives at once.
    void start_near(double width, FunctionRef<void()> fill);
    [[nodiscard]] bool waits_for_others(const Tile& tile) const { return is_at_border_[set_.index_of(tile)]; }
    void finish();

    /// In the order of the tiles that sent them.
    [[nodiscard]] std::span<const Arrival> arrivals(const Tile& tile) const { return arrivals_[set_.index_of(tile)]; }

private:
    /// Adds to the parcels, by rank, and delivers what stays here.
    void sort_out(std::map<std::uint32_t, Bytes>& parcels);
    void open(std::vector<Parcel> parcels);

    TileSet& set_;
    // These three are by the place of a tile on this rank.
    std::vector<std::map<std::uint32_t, Bytes>> outgoing_;
    std::vector<std::vector<Arrival>> arrivals_;
    std::vector<bool> is_at_border_;
    std::vector<Parcel> arrived_;
    bool is_under_way_ = false;
};

} // namespace shoal::detail
