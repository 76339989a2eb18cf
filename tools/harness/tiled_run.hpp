#pragma once

// A model's run as a `TiledWorld`. The first rank drives it as it would a plain world, and writes all files but the
// checkpoints. Each of its calls here is an order, which the other ranks carry out with it.

#include "formats/tables/table.hpp"

#include <shoal/harness/model.hpp>

#include <memory>

namespace shoal::detail {
class RowPages;
} // namespace shoal::detail

namespace shoal::harness {

class TileGrids;

struct Findings;
struct Probe;

class TiledRun {
public:
    /// Both are called on all ranks. Each tile that is resumed is passed to `adjust`.
    TiledRun(const Model& model, const Start& start, const TiledWorld::Populate& populate,
             const std::function<void(World&)>& adjust);
    /// For tiles that a host steps itself.
    TiledRun(const Model& model, TiledWorld& tiles) noexcept;
    TiledRun(const TiledRun&) = delete;
    TiledRun& operator=(const TiledRun&) = delete;
    /// On the first rank, it dismisses the others, unless the tiles are a host's.
    ~TiledRun();

    /// All that another rank does, until the first dismisses it.
    void serve();
    void dismiss();

    [[nodiscard]] const TiledWorld& tiles() const noexcept { return tiles_; }
    [[nodiscard]] std::uint32_t ranks() const noexcept;
    /// For its resources and its types. It holds until the next step.
    [[nodiscard]] const World& first_tile() const;

    void step(Profile* profile);
    void reseed(std::uint64_t seed);
    [[nodiscard]] std::uint64_t hash();
    /// Of all entities, and then of those with each type.
    [[nodiscard]] std::vector<std::uint64_t> counts(const Types& types);
    [[nodiscard]] Types stored_types();
    [[nodiscard]] Statistics measure();
    [[nodiscard]] Statistics results();
    [[nodiscard]] std::string check(SnapshotNotes& notes);
    [[nodiscard]] std::string non_finite_field(bool in_grids);
    [[nodiscard]] std::vector<RankLoad> loads();
    [[nodiscard]] Findings probe(const Probe& probe);
    void save(const std::string& path, const SnapshotNotes& notes);
    /// They hold until the next call of this, or the next step.
    [[nodiscard]] Pages pages();

private:
    enum class Order : std::uint8_t {
        step,
        reseed,
        hash,
        counts,
        census,
        measure,
        results,
        check,
        scan,
        loads,
        probe,
        save,
        open_pages,
        turn_page,
        gather_cells,
        end
    };

    detail::Bytes give(Order order, const detail::Bytes& details = {});
    detail::Bytes carry_out(Order order, detail::ByteSpan details);
    [[nodiscard]] detail::Bytes count_here(detail::ByteSpan names) const;
    [[nodiscard]] detail::Bytes scan_here(bool in_grids) const;

    const Model& model_;
    std::unique_ptr<TiledWorld> owned_;
    TiledWorld& tiles_;
    std::unique_ptr<detail::RowPages> pages_;
    std::unique_ptr<TileGrids> grids_;
    Profile* profile_ = nullptr;
};

/// Whether the file is a checkpoint of tiles. It is false for one that can't be read.
[[nodiscard]] bool holds_tiles(const std::string& path);

} // namespace shoal::harness
