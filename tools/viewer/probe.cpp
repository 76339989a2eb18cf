#include "viewer/probe.hpp"

#include "tiles/tile_set.hpp"
#include "viewer/inspector.hpp"
#include "viewer/row_choice.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {
namespace {

Types types_in(std::span<const World* const> worlds, const std::vector<std::string>& names) {
    Types types;
    for (const std::string& name : names) {
        std::optional<ComponentType> type;
        for (const World* world : worlds) {
            type = type ? type : UntypedReader(*world).find_type(name);
        }
        if (const detail::TypeInfo* info = type ? &type->detail_info() : detail::ProgramType::find(name)) {
            add_types(types, {ComponentType(*info)});
        }
    }
    return types;
}

Findings probe_all(std::span<const World* const> worlds, const View& view, const Probe& probe, const Marks* marks) {
    Findings findings;
    const std::vector<ComponentColumns> columns = columns_of(types_in(worlds, probe.components));
    const Types stored = types_in(worlds, probe.stored);
    for (const World* world : worlds) {
        if (probe.sample) {
            add_sample(Table(*world, columns, stored, world->count()), view, *probe.sample, marks, findings.sample);
        }
        if (probe.raster) {
            add_raster(*world, *probe.raster, findings.raster);
        }
        if (const Entity entity = entity_with_id(*world, probe.described)) {
            findings.description = text_of(describe_entity(*world, entity));
        }
    }
    return findings;
}

TileFacts facts_of(const detail::TileSet& set, const detail::Tile& tile) {
    const detail::TileGrid::Shape& shape = set.grid.shape();
    const Point centre = set.grid.cover_of(tile.number()).centre;
    TileFacts facts{set.grid.name_of(tile.number()), set.team.rank(), tile.world.count(), tile.seconds, {}};
    for (std::size_t axis = 0; axis < centre.size(); ++axis) {
        const double half = shape.length[axis] / shape.counts[axis] / 2;
        facts.region.low[axis] = centre[axis] - half;
        facts.region.high[axis] = centre[axis] + half;
    }
    return facts;
}

void merge_findings(detail::Bytes& total, detail::ByteSpan part) {
    auto all = detail::unpacked<Findings>(total);
    const auto more = detail::unpacked<Findings>(part);
    all.sample.merge(more.sample);
    all.raster.merge(more.raster);
    all.description += more.description;
    all.tiles.insert(all.tiles.end(), more.tiles.begin(), more.tiles.end());
    total = detail::packed(all);
}

} // namespace

Findings probe_world(const World& world, const View& view, const Probe& probe, const Marks* marks) {
    return probe_all(std::array{&world}, view, probe, marks);
}

Findings probe_tiles(detail::TileSet& set, const View& view, const Probe& probe) {
    std::deque<detail::Surveying> surveys;
    std::vector<const World*> worlds;
    std::vector<TileFacts> tiles;
    for (const std::unique_ptr<detail::Tile>& tile : set.tiles) {
        if (!tile->is_stand_in()) {
            surveys.emplace_back(*tile);
            worlds.push_back(&tile->world);
            probe.lists_tiles ? tiles.push_back(facts_of(set, *tile)) : void();
        }
    }
    Findings own = probe_all(worlds, view, probe, nullptr);
    own.tiles = std::move(tiles);
    if (set.team.size() == 1) {
        return own;
    }
    const detail::Bytes all = set.team.reduce(detail::packed(own), &merge_findings);
    return set.team.is_root() ? detail::unpacked<Findings>(all) : Findings();
}

} // namespace shoal::harness
