#include "tiled_run.hpp"

#include "snapshot/tiled_file.hpp"
#include "state_check.hpp"
#include "tile_grids.hpp"
#include "tiles/checkpoint.hpp"
#include "tiles/pages.hpp"
#include "viewer/probe.hpp"
#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {
namespace {

using detail::Bytes;
using detail::packed;
using detail::unpacked;

TileOptions options_of(const Model& model, const Start& start) {
    for (const auto& [name, needs_world] : {std::pair("measure", model.measure.needs_whole_world()),
                                            std::pair("results", model.results.needs_whole_world()),
                                            std::pair("check", model.check.needs_whole_world())}) {
        if (needs_world) {
            throw detail::SharedError(
                "tiles can't run " + model.name + ", since its `" + name +
                "` takes the whole world: run it as one world, or have that take a harness::Survey");
        }
    }
    return {.counts = start.tiles.value_or(std::array<std::uint32_t, 3>{}),
            .seed = start.seed,
            .position = model.tile_position,
            .extent = model.tile_extent,
            .resume = start.resume,
            .migration = model.migration,
            .ranks = start.ranks,
            .settings = start.settings,
            .balances = start.balances};
}

/// What is wrong with the systems says more than what is wrong with the measures.
TileOptions checked_options(const Model& model, const Start& start) {
    try {
        return options_of(model, start);
    } catch (const Error&) {
        const TiledWorld trial([](World& /*world*/) {}, model.add_systems, {.ranks = start.ranks});
        throw;
    }
}

} // namespace

bool holds_tiles(const std::string& path) {
    try {
        const detail::InputFile file(path);
        return detail::is_tiled_file(file);
    } catch (const Error&) {
        return false;
    }
}

TiledRun::TiledRun(const Model& model, const Start& start, const TiledWorld::Populate& populate,
                   const std::function<void(World&)>& adjust)
    : model_(model), owned_(std::make_unique<TiledWorld>(populate, model.add_systems, checked_options(model, start))),
      tiles_(*owned_) {
    if (detail::TileSet& set = tiles_.detail_tiles(); start.resume) {
        set.together("adjust",
                     [&] { std::ranges::for_each(set.tiles, [&](const auto& tile) { adjust(tile->world); }); });
    }
}

TiledRun::TiledRun(const Model& model, TiledWorld& tiles) noexcept : model_(model), tiles_(tiles) {}

TiledRun::~TiledRun() {
    try {
        if (owned_ && tiles_.detail_tiles().team.is_root()) {
            dismiss();
        }
    } catch (...) { // NOLINT(bugprone-empty-catch): the launcher ends the others once this rank has gone.
    }
}

void TiledRun::dismiss() { give(Order::end); }

std::uint32_t TiledRun::ranks() const noexcept { return tiles_.detail_tiles().team.size(); }

const World& TiledRun::first_tile() const { return tiles_.detail_tiles().first().world; }

Bytes TiledRun::give(Order order, const Bytes& details) {
    detail::Team& team = tiles_.detail_tiles().team;
    Bytes result;
    team.together("order", [&] {
        Bytes message = packed(order);
        detail::put_bytes(message, details);
        static_cast<void>(team.broadcast(std::move(message)));
        result = carry_out(order, details);
    });
    return result;
}

void TiledRun::serve() {
    detail::Team& team = tiles_.detail_tiles().team;
    for (Order order = Order::step; order != Order::end;) {
        try {
            team.together("order", [&] {
                const Bytes message = team.broadcast({});
                order = unpacked<Order>(message);
                carry_out(order, std::span(message).subspan(sizeof(Order)));
            });
        } catch (const detail::SharedError&) { // NOLINT(bugprone-empty-catch): the first rank has it too, and decides.
        }
    }
}

Bytes TiledRun::carry_out(Order order, detail::ByteSpan details) {
    detail::TileSet& set = tiles_.detail_tiles();
    switch (order) {
    case Order::step:
        pages_.reset();
        grids_.reset();
        profile_ != nullptr ? tiles_.step(*profile_) : tiles_.step();
        return {};
    case Order::reseed:
        std::ranges::for_each(set.tiles,
                              [&](const auto& tile) { tile->world.reseed(unpacked<std::uint64_t>(details)); });
        return {};
    case Order::hash:
        return packed(tiles_.hash());
    case Order::counts:
        return count_here(details);
    case Order::census:
        return packed(detail::take_tile_census(set));
    case Order::measure:
        return packed(model_.measure(Survey(tiles_)));
    case Order::results:
        return packed(model_.results(Survey(tiles_)));
    case Order::check: {
        auto notes = unpacked<SnapshotNotes>(details);
        std::string sign = model_.check(Survey(tiles_), notes);
        return packed(std::pair(std::move(sign), std::move(notes)));
    }
    case Order::scan:
        return scan_here(unpacked<bool>(details));
    case Order::loads:
        return packed(tiles_.loads());
    case Order::probe:
        return packed(probe_tiles(set, model_.view, unpacked<Probe>(details)));
    case Order::save: {
        const auto [path, notes] = unpacked<std::pair<std::string, SnapshotNotes>>(details);
        tiles_.save(path, notes);
        return {};
    }
    case Order::open_pages:
        pages_.reset();
        grids_.reset();
        pages_ = std::make_unique<detail::RowPages>(set, unpacked<std::uint64_t>(details),
                                                    static_cast<bool>(model_.view.adjust));
        return {};
    case Order::turn_page:
        pages_->turn_to(unpacked<std::size_t>(details));
        return {};
    case Order::gather_cells: {
        grids_ = grids_ ? std::move(grids_) : std::make_unique<TileGrids>(set);
        const auto [nth, box] = unpacked<std::pair<std::size_t, detail::CellBox>>(details);
        return grids_->gather(nth, box);
    }
    default:
        return {};
    }
}

Bytes TiledRun::count_here(detail::ByteSpan names) const {
    detail::TileSet& set = tiles_.detail_tiles();
    const auto part_of = [&](detail::Tile& tile) {
        const detail::Surveying surveying(tile);
        Bytes counts = packed<std::uint64_t>(tile.world.count());
        const UntypedReader reader(tile.world);
        for (detail::Unpacker in(names); !in.empty();) {
            const std::optional<ComponentType> type = reader.find_type(in.text());
            detail::put<std::uint64_t>(counts, type ? reader.count(*type) : 0);
        }
        return counts;
    };
    return set.fold(part_of, &detail::add_packed<std::uint64_t>);
}

Bytes TiledRun::scan_here(bool in_grids) const {
    const auto part_of = [&](detail::Tile& tile) {
        const detail::Surveying surveying(tile);
        Bytes name;
        const std::string found = harness::non_finite_field(tile.world, model_, in_grids);
        detail::put_bytes(name, std::as_bytes(std::span(found)));
        return name;
    };
    return tiles_.detail_tiles().fold(part_of, [](Bytes& first, detail::ByteSpan later) {
        first.empty() ? detail::put_bytes(first, later) : void();
    });
}

void TiledRun::step(Profile* profile) {
    profile_ = profile;
    give(Order::step);
}

void TiledRun::reseed(std::uint64_t seed) { give(Order::reseed, packed(seed)); }

std::uint64_t TiledRun::hash() { return unpacked<std::uint64_t>(give(Order::hash)); }

std::vector<std::uint64_t> TiledRun::counts(const Types& types) {
    Bytes names;
    std::ranges::for_each(types, [&names](const ComponentType& type) { detail::put_text(names, type.name()); });
    const Bytes counted = give(Order::counts, names);
    std::vector<std::uint64_t> counts(types.size() + 1);
    std::memcpy(counts.data(), counted.data(), counted.size());
    return counts;
}

Types TiledRun::stored_types() {
    detail::TileSet& set = tiles_.detail_tiles();
    Types types;
    for (const auto census = unpacked<detail::TileCensus>(give(Order::census));
         const auto& [name, count] : census.components) {
        types.emplace_back(set.names.find(set.first().storage(), name));
    }
    return types;
}

Statistics TiledRun::measure() { return unpacked<Statistics>(give(Order::measure)); }

Statistics TiledRun::results() { return unpacked<Statistics>(give(Order::results)); }

std::string TiledRun::check(SnapshotNotes& notes) {
    auto [sign, changed] = unpacked<std::pair<std::string, SnapshotNotes>>(give(Order::check, packed(notes)));
    notes = std::move(changed);
    return sign;
}

std::string TiledRun::non_finite_field(bool in_grids) {
    const Bytes name = give(Order::scan, packed(in_grids));
    return {reinterpret_cast<const char*>(name.data()), name.size()};
}

std::vector<RankLoad> TiledRun::loads() { return unpacked<std::vector<RankLoad>>(give(Order::loads)); }

Findings TiledRun::probe(const Probe& probe) { return unpacked<Findings>(give(Order::probe, packed(probe))); }

void TiledRun::save(const std::string& path, const SnapshotNotes& notes) {
    give(Order::save, packed(std::pair(path, notes)));
}

Pages TiledRun::pages() {
    detail::TileSet& set = tiles_.detail_tiles();
    const auto census = unpacked<detail::TileCensus>(give(Order::census));
    give(Order::open_pages, packed<std::uint64_t>(census.entities));
    Pages pages{.world = &pages_->world(),
                .count = pages_->size(),
                .turn_to = [this](std::size_t page) { give(Order::turn_page, packed(page)); },
                .cells_in =
                    [this](std::size_t nth, const detail::CellBox& box) {
                        return give(Order::gather_cells, packed(std::pair(nth, box)));
                    },
                .rows = census.entities,
                .has_links = census.links != 0};
    for (const auto& [name, count] : census.components) {
        const ComponentType& type = pages.stored.emplace_back(set.names.find(set.first().storage(), name));
        count == census.entities && !type.detail_info().is_sparse ? pages.in_every_row.push_back(type) : void();
    }
    return pages;
}

} // namespace shoal::harness
