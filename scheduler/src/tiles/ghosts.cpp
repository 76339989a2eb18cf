#include "ghosts.hpp"

#include "migration.hpp"
#include "snapshot/byte_streams.hpp"
#include "tiles/ghost_rows.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>

#include <cmath>

namespace shoal::detail {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The members in one block of rows.
struct SourceBlock {
    std::array<Entity, block_rows> entities;
    std::array<Location, block_rows> locations;
    BlockPlaces places;
    /// The greatest of each one's half sizes, or 0 if that is not a finite number.
    BlockNumbers extents{};

    /// Of the rows that it holds, it keeps those that are `wanted`.
    void select(const RowMask& held, const RowMask& wanted) noexcept {
        std::size_t kept = 0;
        std::size_t nth = 0;
        held.for_each([&](std::size_t row) {
            std::ranges::for_each(places.axes, [&](BlockNumbers& axis) { axis[kept] = axis[nth]; });
            extents[kept] = extents[nth];
            locations[kept] = locations[nth];
            entities[kept] = entities[nth++];
            kept += wanted.has(row) ? 1 : 0;
        });
        places.rows = kept;
    }

    void read_extents(const Storage& storage, const TypeInfo& type, const Archetype& archetype, std::size_t block) {
        BlockNumbers field;
        extents = {};
        for (std::uint32_t nth = 0; nth < type.fields.size(); ++nth) {
            read_numbers(archetype, archetype.first_column(storage.types.find(type)) + nth, type.fields[nth].type,
                         block, field);
            for (std::size_t row = 0; row < places.rows; ++row) {
                extents[row] = field[row] > extents[row] && field[row] < unlimited ? field[row] : extents[row];
            }
        }
    }

    [[nodiscard]] const BlockNumbers& shape(std::size_t column) const noexcept {
        return column < places.axes.size() ? places.axes[column] : extents;
    }
};

/// Given a rim, it may leave out the members that are not in it, and reads no extents.
void for_each_member_block(const TileSet& set, const Storage& storage, const GhostRules& rules,
                           const Positions::Type& position, const RowFilter& filter, GhostSends::Set& sends,
                           FunctionRef<void(const SourceBlock&)> visit, const std::optional<Rim>& rim = {}) {
    sends.match.update(storage, filter);
    sends.selector.update(storage, filter, sends.match);
    SourceBlock members;
    sends.match.visit(0, sends.match.block_count(), [&](const MatchedArchetype& matched, std::size_t block) {
        const RowMask rows = set.positions.read(storage, position, *matched.archetype, block, rim, members.places);
        if (members.places.rows == 0) {
            return;
        }
        const Entity* const all = matched.archetype->entities_in(block).data();
        const Location start{matched.archetype->index(), static_cast<std::uint32_t>(block * block_rows)};
        std::size_t next = 0;
        rows.for_each_run([&](std::size_t first, std::size_t count) {
            for (std::size_t nth = 0; nth < count; ++nth) {
                members.entities[next + nth] = all[first + nth];
                members.locations[next + nth] = {start.archetype, start.row + static_cast<std::uint32_t>(first + nth)};
            }
            next += count;
        });
        if (rules.extent != nullptr && !rim) {
            members.read_extents(storage, *rules.extent, *matched.archetype, block);
        }
        if (sends.selector.is_needed()) {
            members.select(rows, sends.selector.select(matched, block, {}));
        }
        visit(members);
    });
}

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

/// Each once, with the position first.
std::vector<const TypeInfo*> ghost_types(const GhostRules& rules, std::size_t set) {
    std::vector<const TypeInfo*> types{rules.position};
    std::ranges::for_each(rules.sets[set].reads, [&](const TypeInfo* type) { add_once(types, *type); });
    return types;
}

void pack_placed(const Storage& storage, const GhostRules& rules, std::span<const Entity> entities, Bytes& out) {
    const TypeInfo& type = *rules.position;
    Bytes transforms(entities.size() * type.size);
    for (std::size_t nth = 0; nth < entities.size(); ++nth) {
        rules.place_in_world(storage, entities[nth], &transforms[nth * type.size]);
    }
    for (const FieldInfo& field : type.fields) {
        for (std::size_t nth = 0; nth < entities.size(); ++nth) {
            put_bytes(out, std::span(transforms).subspan((nth * type.size) + field.offset, field.size));
        }
    }
}

struct GhostHeading {
    std::uint16_t source;
    std::uint16_t set;
    std::uint32_t count;
    std::uint64_t size;
};

/// The ghosts of one set from one tile.
struct GhostPiece {
    std::uint32_t from;
    std::uint32_t count;
    ByteSpan bytes;
};

void write_ghosts(Storage& storage, std::vector<const TypeInfo*> types, const TypeInfo& tag,
                  std::span<const GhostPiece> pieces, bool is_fresh) {
    types.push_back(&tag);
    Archetype& ghosts = ghost_archetype(storage, types);
    std::size_t count = 0;
    std::ranges::for_each(pieces, [&](const GhostPiece& piece) { count += piece.count; });
    check_contents(is_fresh || count == ghosts.size(), "a tile's ghosts are not those that the others send it");
    resize_ghosts(storage, ghosts, count);

    for (std::size_t first = 0; const GhostPiece& piece : pieces) {
        Unpacker in(piece.bytes);
        if (is_fresh) {
            unpack_column(ghosts, ghosts.first_column(storage.tile->key_type), first, piece.count, in);
            for (std::size_t row = first; row < first + piece.count; ++row) {
                const auto handle = in.get<Entity>();
                home_in_row(storage, ghosts, row) = {piece.from, handle.index, handle.generation};
            }
        }
        for (const TypeInfo* type : types) {
            for (std::size_t field = 0; field < type->column_count(); ++field) {
                unpack_column(ghosts, ghosts.first_column(storage.types.find(*type)) + field, first, piece.count, in);
            }
        }
        first += piece.count;
    }
    ghosts.touch_rows(0, count);
    for (const TypeInfo* type : std::span(types).first(count != 0 ? types.size() : 0)) {
        storage.note_write(storage.types.find(*type));
    }
}

} // namespace

void check_source(const TypeInfo& type, const GhostRules& rules, const TileGrid& grid) {
    const auto refuse = [&type](const std::string& cause) {
        throw Error("tiles can't use " + name_of(type) + ", " + cause);
    };
    if (rules.reach == 0) {
        refuse("since they don't know how far its lookups go: give its SpatialOptions a reach");
    }
    for (std::size_t set = 0; set < rules.sets.size(); ++set) {
        for (const TypeInfo* read : ghost_types(rules, set)) {
            read->is_sparse ? refuse("which reads the sparse component " + name_of(*read) + ": store that in rows")
                            : void();
        }
    }
    const TileGrid::Shape& shape = grid.shape();
    for (std::size_t axis = 0; axis < rules.box.size(); ++axis) {
        if (grid.is_split(axis) && axis >= rules.dimensions) {
            refuse("which has two dimensions, since they are cut along z: give counts for x and y only");
        }
        if (const double side = rules.box[axis];
            grid.is_split(axis) && side != 0 &&
            (!shape.wraps(axis) || std::abs(side - shape.length[axis]) > 1e-6 * side)) {
            refuse("whose periodic box is not theirs: give all indices, lists and fields one box, in populate");
        }
    }
}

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

GhostExchange::GhostExchange(TileSet& set, std::span<const TypeInfo* const> sources, double slack)
    : set_(set), post_(set) {
    for (const TypeInfo* type : sources) {
        const Source& source = sources_.emplace_back(examine(*type));
        // A list must be built again after a migration, so it asks for one only when it is built anyway.
        const double scale = source.is_list() && source.rules.extent != nullptr ? 2 * source.state->largest_extent : 1;
        slack = std::min(slack, source.is_fresh ? source.state->reach * scale / 4 : unlimited);
        slack = source.has_drifted ? 0 : slack;
    }
    if (slack == unlimited) {
        std::ranges::for_each(sources_, [](const Source& source) { ++source.state->uses; });
        return;
    }
    double overhang = greatest_overhang(set);
    const bool migrates = overhang > slack;
    if (migrates) {
        migrate(set);
        overhang = greatest_overhang(set);
    }
    for (Source& source : sources_) {
        source.is_fresh = source.is_fresh || migrates;
        source.is_fresh ? size_ghosts(source, overhang) : void();
        ++source.state->uses;
    }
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

void GhostExchange::pack(Tile& tile, std::size_t source, std::size_t set) {
    const Storage& storage = tile.storage();
    const GhostRules& rules = sources_[source].rules;
    GhostSends::Set& sends = tile.sends[sources_[source].name].sets[set];
    if (std::exchange(sends.rows_version, storage.structure_version()) != storage.structure_version()) {
        sends.rows.clear();
        for (const auto& [to, entities] : sends.by_tile) {
            std::vector<Location>& rows = sends.rows[to];
            rows.resize(entities.size());
            std::ranges::transform(entities, rows.begin(),
                                   [&](Entity entity) { return storage.locate(entity, "send a ghost of"); });
        }
    }
    const std::vector<const TypeInfo*> types = ghost_types(rules, set);
    for (const auto& [to, entities] : sends.by_tile) {
        const std::vector<Location>& rows = sends.rows[to];
        Bytes& out = post_.to(tile, to);
        extend(out, sizeof(GhostHeading));
        const std::size_t start = out.size();
        if (sources_[source].is_fresh) {
            pack_column(storage, rows, storage.tile->key_type, 0, out);
            put_bytes(out, std::as_bytes(std::span(entities)));
        }
        for (const TypeInfo* type : types) {
            const bool is_placed = type == rules.position && rules.place_in_world != nullptr;
            is_placed ? pack_placed(storage, rules, entities, out) : void();
            for (std::size_t field = 0; !is_placed && field < type->column_count(); ++field) {
                pack_column(storage, rows, storage.types.find(*type), field, out);
            }
        }
        const GhostHeading heading{static_cast<std::uint16_t>(source), static_cast<std::uint16_t>(set),
                                   static_cast<std::uint32_t>(rows.size()), out.size() - start};
        std::memcpy(&out[start - sizeof(heading)], &heading, sizeof(heading));
    }
}

void GhostExchange::send() {
    double furthest = 0;
    for (const Source& source : sources_) {
        furthest = std::max(furthest, (source.state->width + source.state->overhang) * (1 + 1e-9));
    }
    post_.start_near(furthest, [this] {
        set_.for_each(true, [this](Tile& tile) {
            for (std::size_t source = 0; source < sources_.size() && !tile.is_stand_in(); ++source) {
                for (std::size_t set = 0; set < sources_[source].rules.sets.size(); ++set) {
                    sources_[source].is_fresh ? choose(tile, sources_[source], set) : void();
                    pack(tile, source, set);
                }
            }
        });
    });
}

void GhostExchange::receive(Tile& tile) const {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<GhostPiece>> pieces;
    for (const auto& [from, bytes] : post_.arrivals(tile)) {
        for (Unpacker in(bytes); !in.empty();) {
            const auto heading = in.get<GhostHeading>();
            pieces[{heading.source, heading.set}].push_back({from, heading.count, in.bytes(heading.size)});
        }
    }
    for (std::size_t nth = 0; nth < sources_.size(); ++nth) {
        const Source& source = sources_[nth];
        const GhostState& state = *source.state;
        for (std::size_t set = 0; set < source.rules.sets.size(); ++set) {
            write_ghosts(tile.storage(), ghost_types(source.rules, set), *source.rules.sets[set].tag,
                         pieces[{nth, set}], source.is_fresh || tile.is_stand_in());
        }
        const double covered = state.width - state.largest_extent - (padding(source, state.width) / 2);
        Cover cover = tile.is_stand_in() ? Cover{} : set_.grid.cover_of(tile.number(), covered);
        cover.reach = covered - state.overhang;
        cover.largest_extent = state.largest_extent;
        cover.new_skin = source.is_list() && source.is_fresh ? std::optional(state.skin) : std::nullopt;
        source.type->tiling().set_cover(tile.resource(*source.type), cover, *set_.executor);
    }
}

} // namespace shoal::detail
