#include "cell_rows.hpp"
#include "run_walker.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/spatial/detail/index/tile_list.hpp>

#include <algorithm>
#include <new>
#include <numeric>

namespace shoal::detail {
namespace {

/// Fills a `TileList`. It keeps the size to itself meanwhile, so that this can stay in a register.
class TileWriter {
public:
    TileWriter(TileList& list, SlotRun skipped) noexcept : list_(list), skipped_(skipped) {}

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::uint32_t tile(std::size_t index) const noexcept { return list_.tiles[index]; }

    /// Adds the slots of a run that are not skipped.
    void add(SlotRun run) noexcept {
        if (skipped_.end != 0 && run.first < skipped_.end && skipped_.first < run.end) {
            if (run.first < skipped_.first) {
                add_whole({run.first, skipped_.first});
            }
            run.first = std::min(skipped_.end, run.end);
        }
        add_whole(run);
    }

    void finish() const noexcept {
        list_.size = size_;
        if (size_ != 0) {
            list_.tiles[size_] = list_.tiles[0];
            list_.lane_masks[size_] = {};
        }
    }

private:
    static constexpr unsigned all_lanes = 255;

    /// It writes eight entries at a time, even for an empty run, which costs less than a branch.
    [[gnu::always_inline]] void add_whole(SlotRun run) noexcept {
        using Eight = std::uint32_t __attribute__((vector_size(32)));
        const std::uint32_t first = run.first / tile_slots;
        const std::uint32_t is_used = run.first < run.end ? 1 : 0;
        const std::uint32_t last_slot = run.end - is_used;
        const std::uint32_t more = (last_slot / tile_slots) - first;

        const auto write_eight = [&](std::uint32_t done) {
            const Eight tiles = Eight{0, 1, 2, 3, 4, 5, 6, 7} + (first + done);
            std::memcpy(&list_.tiles[size_ + done], &tiles, sizeof(tiles));
            std::memset(&list_.lane_masks[size_ + done], all_lanes, 8);
        };
        write_eight(0);
        for (std::uint32_t done = 8; done <= more; done += 8) [[unlikely]] {
            write_eight(done);
        }
        const unsigned from_first = all_lanes << (run.first % tile_slots);
        const unsigned to_last = all_lanes >> (tile_slots - 1 - (last_slot % tile_slots));
        list_.lane_masks[size_ + more] = static_cast<TileList::LaneBits>(to_last);
        list_.lane_masks[size_] = static_cast<TileList::LaneBits>(from_first & (more == 0 ? to_last : all_lanes));
        size_ += more + is_used;
    }

    TileList& list_;
    SlotRun skipped_;
    std::size_t size_ = 0;
};

template <class Real, std::size_t Dim>
void prefetch_tiles(Tiles<const Real, Dim> tiles, const TileWriter& writer, std::size_t first) noexcept {
    for (std::size_t i = first; i < writer.size(); ++i) {
        for (std::size_t axis = 0; axis < Dim; axis += cache_line / (tile_slots * sizeof(Real))) {
            fetch_soon(tiles.in_tile(writer.tile(i), axis));
        }
    }
}

/// Adds the tiles of one layer, or returns false if they need a `RunWalker`. It adds the marks of their buckets to
/// `marked`, unless that is null.
template <class Real, std::size_t Dim>
bool list_layer(const PointTable<Real, Dim>& table, const Layer& layer, const Region& region,
                const ScanOptions& options, TileWriter& writer, std::uint64_t* marked) noexcept {
    constexpr std::uint32_t most_tiles_at_once = 160;
    constexpr std::uint32_t most_cached_slots = 32'768;
    static_assert(most_tiles_at_once + (most_plain_slots / tile_slots) < TileList::most_tiles);
    CellRows<Dim> rows;
    if (!rows.find(layer, region)) {
        return false;
    }
    const bool prefetches = !options.is_in_sweep && layer.slot_count > most_cached_slots;
    const std::size_t listed = writer.size();
    // This loop is kept short, so that the rows' cache misses and page walks overlap.
    std::array<SlotRun, CellRows<Dim>::most_runs> runs;
    const Tiles<const Real, Dim> tiles = table.tiles();
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const SlotRun in_layer = layer.slots_of(rows[row]);
        runs[row] = {layer.first_slot + in_layer.first, layer.first_slot + in_layer.end};
        if (prefetches) {
            fetch_soon(tiles.in_tile(runs[row].first / tile_slots, 0));
            // Most hits lie around the middle of a run.
            options.payloads.fetch(runs[row].first + (runs[row].size() / 4));
            options.payloads.fetch(runs[row].end - (runs[row].size() / 4));
        }
    }
    const std::uint32_t first_wanted = options.skipped.first == 0 ? options.skipped.end : 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (marked != nullptr) {
            *marked |= table.marks().marks_in(rows[row]);
        }
        if (first_wanted != 0 && runs[row].end <= first_wanted) {
            continue;
        }
        if (runs[row].size() > most_plain_slots || writer.size() > most_tiles_at_once) [[unlikely]] {
            return false;
        }
        writer.add(runs[row]);
    }
    if (prefetches && rows.size() > CellRows<Dim>::few_rows) {
        prefetch_tiles(tiles, writer, listed);
    }
    return true;
}

/// Lists all of a region's tiles, or returns false if they need a `RunWalker`.
template <class Real, std::size_t Dim>
bool list_at_once(const PointTable<Real, Dim>& table, const Region& region, const ScanOptions& options,
                  TileList& list) noexcept {
    TileWriter writer(list, options.skipped);
    std::uint64_t marked = 0;
    for (const Layer& layer : table.layers()) {
        const bool is_first = &layer == table.layers().data();
        const bool is_needed = is_first ? layer.slot_count != 0 : table.needs_second_layer(marked, region);
        if (is_needed && !list_layer(table, layer, region, options, writer,
                                     is_first && !table.marks().empty() ? &marked : nullptr)) {
            return false;
        }
    }
    writer.finish();
    return true;
}

} // namespace

TileList TileList::renumbered() const noexcept {
    TileList copy;
    copy.size = size;
    std::iota(copy.tiles.begin(), copy.tiles.begin() + size, 0);
    std::copy_n(lane_masks.begin(), size, copy.lane_masks.begin());
    copy.tiles[size] = 0;
    copy.lane_masks[size] = {};
    return copy;
}

template <class Real, std::size_t Dim>
// NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): the arrays are written before they are read.
TileFinder::TileFinder(const PointTable<Real, Dim>& table, const Region& region, const ScanOptions& options) noexcept
    : skipped_(options.skipped) {
    static_assert(sizeof(RunWalker) <= sizeof(walker_) && alignof(RunWalker) <= alignof(double) &&
                  std::is_trivially_destructible_v<RunWalker>);
    if (!on_best_simd([&] { return list_at_once(table, region, options, list_); })) [[unlikely]] {
        is_walking_ = true;
        ::new (walker_.data()) RunWalker(table.layers(), region);
    }
}

bool TileFinder::advance(double radius) noexcept {
    RunWalker& walker = *std::launder(reinterpret_cast<RunWalker*>(walker_.data()));
    walker.narrow(radius);
    const std::span<const SlotRun> runs = walker.next();
    TileWriter writer(list_, skipped_);
    for (const SlotRun run : runs) {
        writer.add(run);
    }
    writer.finish();
    return !runs.empty();
}

template TileFinder::TileFinder(const PointTable<float, 2>&, const Region&, const ScanOptions&) noexcept;
template TileFinder::TileFinder(const PointTable<float, 3>&, const Region&, const ScanOptions&) noexcept;
template TileFinder::TileFinder(const PointTable<double, 2>&, const Region&, const ScanOptions&) noexcept;
template TileFinder::TileFinder(const PointTable<double, 3>&, const Region&, const ScanOptions&) noexcept;

} // namespace shoal::detail
