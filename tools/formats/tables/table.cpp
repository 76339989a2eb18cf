#include "formats/tables/table.hpp"

#include "storage/storage.hpp"
#include "tiles/tile_state.hpp"

#include <cmath>

namespace shoal::harness {
namespace {

constexpr std::size_t rows_per_chunk = 4096;
/// What a column of presence shows for a row that has the component.
constexpr std::byte present{1};

} // namespace

std::vector<RowRun> blocks_of(const detail::Storage& storage) {
    std::vector<RowRun> blocks;
    for (const detail::Archetype* archetype : detail::own_archetypes(storage)) {
        for (std::size_t block = 0; block < archetype->block_count(); ++block) {
            blocks.push_back({archetype, static_cast<std::uint32_t>(block * detail::block_rows),
                              static_cast<std::uint32_t>(archetype->rows_in(block))});
        }
    }
    return blocks;
}

Table::Table(const World& world, RowOrder order, Types types, const detail::StandIns* stand_ins)
    : world_(world), stand_ins_(stand_ins), rows_(detail::storage_of(world)),
      resource_marker_(detail::storage_of(world).resource_marker) {
    detail::storage_of(world).note_view_if_staging();
    if (detail::storage_of(world).unfinished_changes != 0) {
        throw Error("a step or a hook is running: write the world between steps");
    }
    stored_ = stored_types(world);
    add_types(types, stored_);
    components_ = columns_of(types, stand_ins);
    runs_ = blocks_of(detail::storage_of(world));
    std::ranges::for_each(runs_, [this](const RowRun& run) { size_ += run.count; });
    if (order != RowOrder::storage) {
        add_rows_by_id(order);
    }
    make_chunks();
}

Table::Table(Pages pages, Types types)
    : world_(*pages.world), stand_ins_(nullptr), rows_(detail::storage_of(world_)),
      resource_marker_(detail::storage_of(world_).resource_marker), stored_(pages.stored), size_(pages.rows) {
    add_types(types, pages.stored);
    components_ = columns_of(types);
    pages_ = std::move(pages);
}

Table::Table(const World& world, std::vector<ComponentColumns> components, Types stored, std::size_t size)
    : world_(world), stand_ins_(nullptr), rows_(detail::storage_of(world)),
      resource_marker_(detail::storage_of(world).resource_marker), components_(std::move(components)),
      stored_(std::move(stored)), size_(size) {}

std::span<const Chunk> Table::page(std::size_t number) const {
    if (pages_ && std::exchange(open_page_, number) != number) {
        pages_->turn_to(number);
        std::vector<std::pair<std::int64_t, Entity>> by_id;
        for (std::uint32_t slot = 0; slot < rows_.entities().slot_count(); ++slot) {
            if (const Entity entity = rows_.entities().entity_at(slot); has_row(entity)) {
                by_id.emplace_back(id_of_row(entity), entity);
            }
        }
        std::ranges::sort(by_id, {}, &std::pair<std::int64_t, Entity>::first);
        runs_.clear();
        chunks_.clear();
        std::ranges::for_each(by_id, [this](const auto& listed) { add_row(listed.second); });
        make_chunks();
    }
    return chunks_;
}

void Table::add_row(Entity entity) const {
    const auto [index, row] = rows_.entities().location_at(entity.index);
    harness::add_row(runs_, rows_.archetype(index), row);
}

void Table::add_rows_by_id(RowOrder order) {
    // The key is in the upper half, and the slot in the lower.
    std::vector<std::uint64_t> keys;
    keys.reserve(size_);
    for (std::uint32_t slot = 0; slot < rows_.entities().slot_count(); ++slot) {
        if (const Entity entity = rows_.entities().entity_at(slot); has_row(entity)) {
            keys.push_back(
                (std::uint64_t{order == RowOrder::slots ? slot : static_cast<std::uint32_t>(short_id(entity))} << 32U) |
                slot);
        }
    }
    if (!std::ranges::is_sorted(keys)) {
        std::ranges::sort(keys);
    }
    runs_.clear();
    for (const std::uint64_t key : keys) {
        add_row(rows_.entities().entity_at(static_cast<std::uint32_t>(key)));
    }
}

void Table::make_chunks() const {
    for (const RowRun& run : runs_) {
        if (chunks_.empty() || chunks_.back().size >= rows_per_chunk) {
            chunks_.push_back({{&run, 0}, 0});
        }
        Chunk& chunk = chunks_.back();
        chunk = {{chunk.runs.data(), chunk.runs.size() + 1}, chunk.size + run.count};
    }
}

bool Table::is_in_every_row(const ComponentType& type) const {
    if (pages_) {
        return std::ranges::count(pages_->in_every_row, type) != 0;
    }
    const detail::TypeId id = detail::id_of(detail::storage_of(world_), type.detail_info());
    return id != detail::not_found &&
           std::ranges::all_of(rows_.in_storage_order(), [&](const detail::Archetype* archetype) {
               return archetype->size() == 0 || archetype->has(id) || archetype->has(resource_marker_);
           });
}

std::vector<ColumnRef> Table::dense_columns() const {
    std::vector<ColumnRef> columns;
    for (const ComponentColumns& component : components_) {
        if (component.fields.empty() || !is_in_every_row(component.type)) {
            columns.push_back({&component, &component.presence});
        }
        for (const Column& column : component.fields) {
            columns.push_back({&component, &column});
        }
    }
    return columns;
}

std::vector<std::string> Table::left_out() const {
    std::vector<std::string> names;
    for (const ComponentColumns& component : components_) {
        std::ranges::copy(component.left_out, std::back_inserter(names));
    }
    const detail::Storage& storage = detail::storage_of(world_);
    for (detail::TypeId id = 0; id < storage.types.size(); ++id) {
        if (const detail::LinkTable* links = storage.relations.find(id);
            pages_ ? pages_->has_links && id == storage.child_of : links != nullptr && links->size() != 0) {
            names.push_back("the links by " + short_name(detail::name_of(storage.types[id])));
        }
    }
    return names;
}

void Table::each_run(const Chunk& chunk, ColumnRef column, detail::FunctionRef<void(CellRun)> visit) const {
    const detail::TypeInfo& type = column.component->type.detail_info();
    const detail::ComponentView component(detail::storage_of(world_), type);
    const std::optional<FlatField>& field = column.column->field;
    const std::size_t offset = field && type.fields.empty() ? field->offset : 0;
    const detail::Archetype* archetype = nullptr;
    std::uint32_t first_column = detail::not_found;
    const auto visit_found = [&](detail::ComponentRef found, std::size_t count) {
        if (!found || !field) {
            visit({found ? &present : nullptr, 0, count});
            return;
        }
        const std::byte* const cell = detail::field_cell(found, column.column->stored_in);
        const std::size_t stride = found.archetype->columns()[found.column + column.column->stored_in].size;
        visit({(column.component->is_stand_in ? value_at<const std::byte*>(cell) : cell) + offset, stride, count});
    };
    for (const RowRun& run : chunk.runs) {
        if (component.id() == detail::not_found) {
            visit({nullptr, 0, run.count});
        } else if (type.is_sparse || column.component->is_stand_in) {
            for (const Entity entity : run.entities()) {
                visit_found(component.find(entity), 1);
            }
        } else {
            if (std::exchange(archetype, run.archetype) != run.archetype) {
                first_column = archetype->first_column(component.id());
            }
            visit_found({archetype, first_column, run.first}, run.count);
        }
    }
}

std::vector<const std::byte*> Table::cells(const Chunk& chunk, ColumnRef column) const {
    std::vector<const std::byte*> addresses(chunk.size);
    auto next = addresses.begin();
    each_run(chunk, column, [&next](CellRun run) {
        for (std::size_t i = 0; i < run.count; ++i) {
            *next++ = run.first + (i * run.stride);
        }
    });
    return addresses;
}

std::vector<double> Table::reals(const Chunk& chunk, ColumnRef column) const {
    std::vector<double> numbers(chunk.size);
    double* next = numbers.data();
    // With the addresses known first, the cache misses of scattered rows overlap.
    std::vector<CellRun> runs;
    runs.reserve(chunk.runs.size());
    each_run(chunk, column, [&runs](CellRun run) {
        detail::fetch_soon(run.first);
        runs.push_back(run);
    });
    with_number_type(column.column->number_type(), [&]<class Number>(Number) {
        for (const CellRun& run : runs) {
            for (std::size_t i = 0; i < run.count; ++i) {
                next[i] = run.first != nullptr ? static_cast<double>(value_at<Number>(run.first + (i * run.stride)))
                                               : double{NAN};
            }
            next += run.count;
        }
    });
    return numbers;
}

bool Table::has_row(Entity entity) const noexcept {
    const detail::Location location = rows_.entities().find(entity);
    return location && !rows_.archetype(location.archetype).has(resource_marker_);
}

std::int64_t Table::id(Entity entity) const noexcept { return has_row(entity) ? id_of_row(entity) : -1; }

// The slot fills the id from its lowest bit up, and the generation from its highest bit down. So an entity keeps its id
// as the world grows, with no state that a checkpoint would have to hold.
std::int32_t Table::short_id(Entity entity) const noexcept {
    if (pages_) {
        return has_row(entity) ? static_cast<std::int32_t>((id_of_row(entity) - 1) & INT32_MAX) : -1;
    }
    std::uint32_t bits = entity.index;
    const std::size_t slots = rows_.entities().slot_count();
    for (std::uint32_t bit = 1U << 30U, rest = entity.generation - 1; rest != 0 && bit >= slots;
         bit >>= 1U, rest >>= 1U) {
        bits |= (rest & 1U) * bit;
    }
    return has_row(entity) ? static_cast<std::int32_t>(bits) : -1;
}

} // namespace shoal::harness
