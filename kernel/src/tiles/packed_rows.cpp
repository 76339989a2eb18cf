#include "packed_rows.hpp"

#include "changes/change_scope.hpp"
#include "changes/edits.hpp"
#include "packed_values.hpp"
#include "tile_state.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/global_id.hpp>

#include <unordered_map>

namespace shoal::detail {
namespace {

/// The rows of one archetype or sparse set, and the place of each among all that are packed.
struct PackedTable {
    const Archetype* store;
    std::vector<std::uint32_t> rows;
    std::vector<std::uint32_t> places;
};

/// The archetypes come in the order of their first entity, and then the sparse sets.
std::vector<PackedTable> find_tables(const Storage& storage, std::span<const Entity> entities) {
    std::vector<PackedTable> tables;
    std::unordered_map<std::uint32_t, std::size_t> by_archetype;
    std::size_t table = 0;
    for (std::uint32_t place = 0; place < entities.size(); ++place) {
        const Location location = storage.entities.location_at(entities[place].index);
        if (tables.empty() || tables[table].store->index() != location.archetype) {
            table = by_archetype.try_emplace(location.archetype, tables.size()).first->second;
            tables.resize(by_archetype.size(), {&storage.archetypes[location.archetype], {}, {}});
        }
        tables[table].rows.push_back(location.row);
        tables[table].places.push_back(place);
    }
    for (const TypeId component : storage.sparse_sets.types()) {
        const SparseSet& set = storage.sparse_sets[component];
        PackedTable members{&set.values(), {}, {}};
        for (std::uint32_t place = 0; set.values().size() != 0 && place < entities.size(); ++place) {
            if (set.contains(entities[place])) {
                members.rows.push_back(set.row_of(entities[place]));
                members.places.push_back(place);
            }
        }
        if (!members.rows.empty()) {
            tables.push_back(std::move(members));
        }
    }
    return tables;
}

void pack_component(const Storage& storage, const PackedTable& table, TypeId component, Bytes& out) {
    const TypeInfo& type = storage.types[component];
    const Archetype& store = *table.store;
    for (const Column column : store.columns().subspan(store.first_column(component), type.column_count())) {
        if (!type.is_trivial) {
            put_values(out, type, table.rows.size(),
                       [&](std::size_t nth) -> const void* { return store.cell(column, table.rows[nth]); });
            continue;
        }
        std::byte* to = extend(out, table.rows.size() * column.size);
        for (const std::uint32_t row : table.rows) {
            copy_bytes(std::exchange(to, to + column.size), store.cell(column, row), column.size);
        }
    }
    for (const Detect kind : stamp_kinds) {
        const std::uint32_t column = store.stamp_column(component, kind);
        std::vector<ChangeTick> ticks(column != not_found ? table.rows.size() : 0);
        for (std::size_t nth = 0; nth < ticks.size(); ++nth) {
            ticks[nth] = storage.clock.tick_of(*store.cell_as<Stamp>(column, table.rows[nth]));
        }
        put_list(out, ticks);
    }
}

void pack_links(const Storage& storage, std::span<const Entity> entities, Bytes& out) {
    std::vector<std::array<std::uint32_t, 2>> children_and_parents;
    if (const LinkTable* table = storage.relations.find(storage.child_of); table != nullptr && table->size() != 0) {
        std::unordered_map<Entity, std::uint32_t> children;
        for (std::uint32_t place = 0; place < entities.size(); ++place) {
            if (table->list_of(entities[place], as_source).first != not_found) {
                children.emplace(entities[place], place);
            }
        }
        for (std::uint32_t place = 0; !children.empty() && place < entities.size(); ++place) {
            for (LinkId link = table->list_of(entities[place], as_target).first; link != not_found;
                 link = table->next(link, as_target)) {
                if (const auto child = children.find(table->entity(link, as_source)); child != children.end()) {
                    children_and_parents.push_back({child->second, place});
                }
            }
        }
    }
    put_list(out, children_and_parents);
}

/// Appends the rows of one table.
class TableReader {
public:
    TableReader(Storage& tile, Unpacker& in, TypeNames& names) : tile_(tile), in_(in) {
        for (auto left = in.get<std::uint32_t>(); left > 0; --left) {
            types_.push_back(tile.add_type(names.find(tile, in.text())));
        }
        places_ = in.list<std::uint32_t>();
    }

    void append(std::span<const Entity> keys, std::span<Entity> handles, bool keeps_ticks) {
        SparseSet* const set =
            !types_.empty() && tile_.types[types_.front()].is_sparse ? &tile_.sparse_set(types_.front()) : nullptr;
        Archetype& store = set != nullptr ? set->values() : find_archetype();
        const std::size_t first = store.size();
        for (std::size_t nth = 0; set != nullptr && nth < places_.size(); ++nth) {
            set->reserve(handles[places_[nth]].index, places_.size());
        }
        std::ranges::for_each(types_, [&](TypeId type) { read_component(store, type); });

        if (set == nullptr) {
            make_entities(tile_, store, places_.size(), {});
        }
        for (std::size_t nth = 0; nth < places_.size(); ++nth) {
            if (set != nullptr) {
                append_sparse(tile_, *set, handles[places_[nth]]);
            } else {
                key_in_row(tile_, store, first + nth) = keys[places_[nth]];
                handles[places_[nth]] = store.entity(first + nth);
            }
        }
        tile_.note_side_change();
        for (const auto& [column, ticks] : keeps_ticks ? std::span(ticks_) : std::span<Ticks>()) {
            restore_ticks(store, column, first, ticks);
        }
    }

private:
    using Ticks = std::pair<std::uint32_t, Buffer<ChangeTick>>;

    Archetype& find_archetype() {
        std::vector<TypeId> components = types_;
        components.push_back(tile_.tile->key_type);
        std::ranges::sort(components);
        Archetype& archetype = tile_.archetypes.find_or_add(components, tile_.types);
        tile_.note_change_in(archetype);
        tile_.entities.reserve(places_.size());
        archetype.reserve(places_.size());
        return archetype;
    }

    void read_component(const Archetype& store, TypeId component) {
        const TypeInfo& type = tile_.types[component];
        const std::uint32_t column = store.first_column(component);
        if (!type.is_trivial) {
            const ValueArray values(type, places_.size());
            get_values(in_, type, places_.size(), [&](std::size_t nth) -> void* { return values[nth]; });
            for (std::size_t nth = 0; nth < places_.size(); ++nth) {
                type.move(store.cell(store.columns()[column], store.size() + nth), values[nth]);
            }
        }
        for (std::size_t field = 0; type.is_trivial && field < type.column_count(); ++field) {
            unpack_column(store, column + field, store.size(), places_.size(), in_);
        }
        for (const Detect kind : stamp_kinds) {
            if (Buffer<ChangeTick> ticks = in_.list<ChangeTick>(); store.stamp_column(component, kind) != not_found) {
                ticks_.emplace_back(store.stamp_column(component, kind), std::move(ticks));
            }
        }
    }

    /// A tick that this tile's clock has no stamp for gets the next that it has, so that no reader misses the change.
    void restore_ticks(const Archetype& store, std::uint32_t column, std::size_t first,
                       std::span<const ChangeTick> ticks) const {
        for (std::size_t nth = 0; nth < ticks.size(); ++nth) {
            const Stamp below = tile_.clock.threshold(ticks[nth]);
            *store.cell_as<Stamp>(column, first + nth) =
                tile_.clock.tick_of(below) == ticks[nth] ? below : Stamp{static_cast<std::uint32_t>(below) + 1};
        }
    }

    Storage& tile_;
    Unpacker& in_;
    std::vector<TypeId> types_;
    Buffer<std::uint32_t> places_;
    std::vector<Ticks> ticks_;
};

} // namespace

std::string_view TypeNames::name(const TypeInfo& type) {
    const std::scoped_lock lock(lock_);
    if (const auto known = names_.find(&type); known != names_.end()) {
        return known->second;
    }
    const std::string name = name_of(type);
    try {
        if (type.tiling != nullptr && type.tiling().refusal != nullptr) {
            throw Error(type.tiling().refusal);
        }
        require_packable(type);
        if (!same_type(*types_.try_emplace(name, &type).first->second, type)) {
            throw Error("another type has that name too: rename one");
        }
    } catch (const Error& error) {
        throw Error("tiles can't hold " + name + ", since " + error.what());
    }
    return names_[&type] = name;
}

const TypeInfo& TypeNames::find(const Storage& storage, std::string_view name) {
    const std::scoped_lock lock(lock_);
    if (const auto known = types_.find(name); known != types_.end()) {
        return *known->second;
    }
    const std::vector<TypeId> met = storage.types.named(name);
    const TypeInfo* const type = met.size() == 1 ? &storage.types[met.front()] : ProgramType::find(name);
    if (type == nullptr) {
        throw Error("this rank doesn't know which type " + std::string(name) +
                    " is: give it a name of its own, or have populate add it to the world");
    }
    return *types_.emplace(name, type).first->second;
}

void pack_rows(const Storage& storage, std::span<const Entity> entities, TypeNames& names, Bytes& out) {
    std::vector<Entity> keys(entities.size());
    std::ranges::transform(entities, keys.begin(), [&](Entity entity) { return key_of_entity(storage, entity); });
    put_list(out, keys);
    const std::vector<PackedTable> tables = find_tables(storage, entities);
    put<std::uint64_t>(out, tables.size());
    for (const PackedTable& table : tables) {
        std::vector<TypeId> components(table.store->components().begin(), table.store->components().end());
        std::erase(components, storage.tile != nullptr ? storage.tile->key_type : not_found);
        put(out, static_cast<std::uint32_t>(components.size()));
        std::ranges::for_each(components, [&](TypeId type) { put_text(out, names.name(storage.types[type])); });
        put_list(out, table.places);
        std::ranges::for_each(components, [&](TypeId type) { pack_component(storage, table, type, out); });
    }
    pack_links(storage, entities, out);
}

std::vector<Entity> append_rows(Storage& tile, Unpacker& in, TypeNames& names, bool keeps_ticks) {
    const Buffer<Entity> keys = in.list<Entity>();
    std::vector<Entity> handles(keys.size());
    for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
        TableReader(tile, in, names).append(keys, handles, keeps_ticks);
    }
    for (const auto [child, parent] : in.list<std::array<std::uint32_t, 2>>()) {
        link_child(tile, handles[child], handles[parent]);
    }
    return handles;
}

void link_child(Storage& tile, Entity child, Entity parent) {
    LinkTable& table = tile.link_table(tile.child_of);
    ChildOf payload;
    table.commit(tile.link(table, child, parent, &payload));
    tile.note_write(tile.child_of);
}

void remove_rows(Storage& tile, std::span<const Entity> entities, const LoopRunner& runner) {
    const ChangeScope scope(tile);
    std::ranges::for_each(entities, [&](Entity entity) { scope->deaths.add(entity, 0); });
    scope->deaths.locate(runner);
    scope->deaths.bury(runner);
    scope.finish();
}

void pack_column(const Storage& storage, std::span<const Location> rows, TypeId component, std::size_t field,
                 Bytes& out) {
    const TypeInfo& type = storage.types[component];
    const std::size_t size = type.fields.empty() ? type.size : type.fields[field].size;
    std::byte* to = extend(out, rows.size() * size);
    for (auto row = rows.begin(); row != rows.end();) {
        const Archetype& archetype = storage.archetypes[row->archetype];
        const Column column = archetype.columns()[archetype.first_column(component) + field];
        const auto copy_run = [&](auto cell_size) {
            for (const std::uint32_t index = row->archetype; row != rows.end() && row->archetype == index; ++row) {
                std::memcpy(std::exchange(to, to + cell_size), archetype.cell(column, row->row), cell_size);
            }
        };
        if (size == 4) {
            copy_run(std::integral_constant<std::size_t, 4>{});
        } else if (size == 8) {
            copy_run(std::integral_constant<std::size_t, 8>{});
        } else {
            copy_run(size);
        }
    }
}

void unpack_column(const Archetype& archetype, std::size_t column, std::size_t first, std::size_t count, Unpacker& in) {
    const Column& cells = archetype.columns()[column];
    for (std::size_t row = first, run = 0; row < first + count; row += run) {
        run = std::min(first + count - row, block_rows - (row % block_rows));
        std::memcpy(archetype.cell(cells, row), in.bytes(run, cells.size).data(), run * cells.size);
    }
}

} // namespace shoal::detail
