// When ghosts must be chosen anew, how far they must reach, and which members they are.

#include "ghosts.hpp"
#include "member_blocks.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>

#include <cmath>

namespace shoal::detail {
namespace {

/// Which of a member's position and radius a list keeps.
bool keeps_column(const GhostRules& rules, std::size_t column) noexcept {
    return column < rules.dimensions || (column == 3 && rules.extent != nullptr);
}

/// How far the furthest has moved, plus how much further its radius now reaches. It is infinite if they have changed.
double moved_in_block(const SourceBlock& now, const GhostSends::Set& before, std::size_t first,
                      const GhostRules& rules) {
    const std::size_t rows = now.places.rows;
    if (rows == 0) {
        return 0;
    }
    if (first + rows > before.members.size() ||
        std::memcmp(now.entities.data(), &before.members[first], rows * sizeof(Entity)) != 0) {
        return unlimited;
    }
    BlockNumbers moved{};
    on_best_simd([&] {
        double* __restrict const out = moved.data();
        for (std::size_t axis = 0; axis < rules.dimensions; ++axis) {
            const double* const to = now.places.axes[axis].data();
            const double* const from = &before.shapes[axis][first];
            const double period = rules.box[axis];
            const double per_period = period != 0 ? 1 / period : 0;
            for (std::size_t row = 0; row < rows; ++row) {
                const double gap =
                    (to[row] - from[row]) - (period * std::nearbyint((to[row] - from[row]) * per_period));
                // One that is now left out has no pairs to miss, and one that was has no ghosts.
                const double if_odd = std::isfinite(to[row]) ? unlimited : 0;
                out[row] += std::isnan(gap) ? if_odd : gap * gap;
            }
        }
    });
    if (rules.extent == nullptr) {
        return std::sqrt(greatest_of(std::span(moved).first(rows)));
    }
    for (std::size_t row = 0; row < rows; ++row) {
        moved[row] =
            std::sqrt(moved[row]) + (rules.reach * std::max(now.extents[row] - before.shapes[3][first + row], 0.0));
    }
    return greatest_of(std::span(moved).first(rows));
}

} // namespace

GhostExchange::Source GhostExchange::examine(const TypeInfo& type) {
    static_cast<void>(require_resource(set_.first().storage(), type));
    Source source{&type, name_of(type), type.tiling().ghost_rules(set_.first().resource(type)), {}, nullptr};
    const GhostRules& rules = source.rules;
    check_source(type, rules, set_.grid);
    source.position = set_.positions.add({rules.position, rules.place_in_world});
    source.state = &set_.ghost_states[source.name];
    GhostState& state = *source.state;

    std::vector<double> moved(set_.tiles.size());
    set_.for_each(source.is_list(), [&](Tile& tile) {
        GhostSends& sends = tile.sends[source.name];
        double& most = moved[set_.index_of(tile)];
        for (std::size_t set = 0; source.is_list() && set < rules.sets.size(); ++set) {
            std::size_t first = 0;
            for_each_member_block(set_, tile.storage(), rules, source.position, rules.sets[set].members,
                                  sends.sets[set], [&](const SourceBlock& block) {
                                      most = std::max(most, moved_in_block(block, sends.sets[set], first, rules));
                                      first += block.places.rows;
                                  });
            most = first == sends.sets[set].members.size() ? most : unlimited;
        }
    });
    std::array maxima{std::ranges::max(moved), rules.reach};
    set_.team.maximise(maxima);

    if (const bool has_new_reach = std::exchange(state.reach, maxima[1]) != maxima[1]; source.is_list()) {
        state.moved = maxima[0] != unlimited ? maxima[0] : state.moved;
        source.has_drifted = maxima[0] != unlimited && 2 * maxima[0] > state.skin;
        source.is_fresh = state.uses == 0 || has_new_reach || !(2 * maxima[0] <= state.skin);
    }
    return source;
}

double GhostExchange::padding(const Source& source, double width) const noexcept {
    const TileGrid::Shape& shape = set_.grid.shape();
    double furthest = width;
    for (std::size_t axis = 0; axis < source.rules.dimensions; ++axis) {
        furthest = std::max(furthest, width + std::abs(shape.low[axis]) + shape.length[axis]);
    }
    const bool is_float = source.rules.position->fields.front().type == FieldType::f32;
    return (1e-6 * width) +
           (4 * furthest * (is_float ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon()));
}

void GhostExchange::size_ghosts(Source& source, double overhang) {
    const GhostRules& rules = source.rules;
    // By tile, how far its members overhang, and their largest extent.
    std::vector<std::array<double, 2>> found(set_.tiles.size(), {overhang, 0});
    const bool decides_tiles = same_type(*set_.positions.types.front().info, *rules.position);
    if (rules.extent != nullptr || !decides_tiles) {
        set_.for_each(true, [&](Tile& tile) {
            auto& [furthest, largest] = found[set_.index_of(tile)];
            BlockNumbers outside;
            const auto survey = [&, &furthest = furthest, &largest = largest](const SourceBlock& block) {
                block.places.measure_outside(set_.grid.cover_of(tile.number()), outside);
                furthest = std::max(furthest, greatest_of(std::span(outside).first(block.places.rows)));
                largest = std::max(largest, greatest_of(std::span(block.extents).first(block.places.rows)));
            };
            for (std::size_t set = 0; set < rules.sets.size() && !tile.is_stand_in(); ++set) {
                for_each_member_block(set_, tile.storage(), rules, source.position, rules.sets[set].members,
                                      tile.sends[source.name].sets[set], survey);
            }
        });
        for (const auto& [furthest, largest] : found) {
            found.front() = {std::max(found.front()[0], furthest), std::max(found.front()[1], largest)};
        }
        set_.team.maximise(found.front());
    }

    GhostState& state = *source.state;
    state.overhang = found.front()[0];
    state.largest_extent = found.front()[1];
    double range = state.reach + (2 * state.largest_extent);
    if (source.is_list()) {
        range = state.reach * (rules.extent != nullptr ? 2 * state.largest_extent : 1);
        const double speed = state.moved / static_cast<double>(std::max<std::uint64_t>(state.uses, 1));
        // The resource has not moved since the rules were read, as only rows have migrated.
        state.skin = rules.choose_skin(range, state.uses != 0 ? std::optional(state.skin) : std::nullopt, speed);
        state.moved = 0;
        state.uses = 0;
        range += state.skin;
    }
    state.width = range + state.overhang + padding(source, range + state.overhang);
}

void GhostExchange::choose(Tile& tile, const Source& source, std::size_t set) const {
    GhostSends::Set& sends = tile.sends[source.name].sets[set];
    std::ranges::for_each(sends.by_tile, [](auto& bound) { bound.second.clear(); });
    sends.members.clear();
    std::ranges::for_each(sends.shapes, &Buffer<double>::clear);
    std::ranges::for_each(sends.rows, [](auto& bound) { bound.second.clear(); });
    sends.rows_version = tile.storage().structure_version();

    const double width = source.state->width;
    const Cover box = set_.grid.cover_of(tile.number());
    BlockNumbers outside;
    // Most rows go where the one before them did.
    std::optional<TileGrid::Span> last_span;
    std::vector<std::uint32_t> near;
    std::vector<std::pair<std::vector<Entity>*, std::vector<Location>*>> lists;
    const auto send = [&](const Coordinates3& point, Entity entity, Location location) {
        if (const TileGrid::Span span = set_.grid.span_around(point, width); std::exchange(last_span, span) != span) {
            set_.grid.list_box(span.first, span.second, near);
            lists.clear();
            for (const std::uint32_t other : near) {
                other != tile.number()
                    ? static_cast<void>(lists.emplace_back(&sends.by_tile[other], &sends.rows[other]))
                    : void();
            }
        }
        for (const auto& [entities, locations] : lists) {
            entities->push_back(entity);
            locations->push_back(location);
        }
    };
    const auto choose_in = [&](const SourceBlock& block) {
        const std::size_t rows = block.places.rows;
        block.places.measure_outside(box, outside);
        for (std::size_t row = 0; row < rows; ++row) {
            if (outside[row] >= -width) {
                send(block.places.point(row), block.entities[row], block.locations[row]);
            }
        }
        for (std::size_t column = 0; source.is_list() && column < sends.shapes.size(); ++column) {
            const std::size_t kept = keeps_column(source.rules, column) ? rows : 0;
            sends.shapes[column].insert(sends.shapes[column].end(), block.shape(column).begin(),
                                        block.shape(column).begin() + kept);
        }
        sends.members.insert(sends.members.end(), block.entities.begin(),
                             block.entities.begin() + (source.is_list() ? rows : 0));
    };
    for_each_member_block(set_, tile.storage(), source.rules, source.position, source.rules.sets[set].members, sends,
                          choose_in, source.is_list() ? std::nullopt : std::optional(Rim{box, width}));
    std::erase_if(sends.by_tile, [](const auto& bound) { return bound.second.empty(); });
}

} // namespace shoal::detail
