// An archetype's columns, and what happens to the values in its rows.

#include "rows.hpp"
#include "types/type_registry.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {

Archetype::Archetype(std::uint32_t index, const std::vector<TypeId>& components, const TypeRegistry& types,
                     BlockDirectory* directory)
    : index_(index), keeps_versions_(types.watches_any()), directory_(directory) {
    components_.reserve(components.size());
    components_.append(components);
    std::size_t value_columns = 0;
    for (const TypeId component : components_) {
        value_columns += types[component].column_count();
    }
    auto layout = std::make_shared<Layout>();
    layout->columns.reserve(value_columns);
    layout->first_columns.reserve(components_.empty() ? 0 : components_.back());
    for (const TypeId component : components_) {
        add_columns(*layout, component, types);
    }
    // A lone block starts small, since most archetypes hold a few rows. But each column takes a cache line anyway.
    std::size_t widest = sizeof(Stamp);
    for (const Column& column : layout->columns) {
        widest = std::max(widest, column.size);
    }
    layout->fewest_rows = cache_line / widest;
    layout->arrange(1);
    set_layout(std::move(layout));
}

void Archetype::set_layout(std::shared_ptr<const Layout> layout) noexcept {
    layout_ = std::move(layout);
    columns_ = layout_->columns;
    first_columns_ = layout_->first_columns.table();
    has_later_types_ = layout_->first_columns.has_later_types();
}

void Archetype::add_columns(Layout& layout, TypeId component, const TypeRegistry& types) {
    const TypeInfo& type = types[component];
    refuse_as_component(type);
    std::vector<Column>& columns = layout.columns;
    const auto next_column = [&columns] { return static_cast<std::uint32_t>(columns.size()); };
    layout.first_columns.add(component, next_column());
    for (std::uint32_t field = 0; field < type.fields.size(); ++field) {
        columns.push_back({.size = type.fields[field].size, .component = component, .field = field});
    }
    if (type.fields.empty() && !type.is_tag) {
        columns.push_back({.size = type.size,
                           .trivial_size = type.is_trivial ? type.size : 0,
                           .alignment = std::max(cache_line, type.alignment),
                           .managed = type.is_trivial ? nullptr : &type,
                           .component = component});
        layout.block_alignment = std::max(layout.block_alignment, type.alignment);
    }
    for (std::size_t kind = 0; kind < stamp_kinds.size(); ++kind) {
        if (includes(types.stamped(component), stamp_kinds[kind])) {
            has_stamps_ = true;
            layout.stamp_columns[kind].add(component, next_column());
            columns.push_back({.size = sizeof(Stamp),
                               .component = component,
                               .field = next_column() - layout.first_columns[component],
                               .stamps = stamp_kinds[kind]});
        }
    }
    is_trivial_ = is_trivial_ && type.is_trivial;
    is_tracked_ = is_tracked_ || types.is_tracked(component);
}

Archetype::~Archetype() {
    for (std::size_t row = 0; !is_trivial_ && row < size_; ++row) {
        destroy_cells({*this, row});
    }
}

void Archetype::permute(std::span<const std::uint32_t> order, const LoopRunner& runner) {
    Archetype sorted(*this, size_);
    const auto fill_block = [&](std::size_t block) {
        move_rows(*this, order.subspan(block * block_rows, rows_in(block)), {sorted, block * block_rows});
    };
    if (is_trivial_) {
        runner.run(block_count(), fill_block);
    } else {
        LoopRunner{}.run(block_count(), fill_block); // Users' constructors need not be thread-safe.
    }
    take_memory(sorted);
    summarise();
}

void Archetype::construct_rows(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> construct) {
    reserve(count);
    // Row by row, so that after a throw the destructor finds whole rows below `size_` and nothing above.
    for (; !is_trivial_ && size_ < count; ++size_) {
        std::size_t index = 0;
        try {
            for (; index < columns_.size(); ++index) {
                if (columns_[index].managed != nullptr) {
                    construct(index, size_);
                }
            }
        } catch (...) {
            for (const Column& column : columns().first(index)) {
                if (column.managed != nullptr) {
                    column.managed->destroy(cell(column, size_));
                }
            }
            throw;
        }
    }
    size_ = count;
}

} // namespace shoal::detail
