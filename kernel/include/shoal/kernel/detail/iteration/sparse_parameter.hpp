#pragma once

#include <shoal/kernel/detail/iteration/row_parameters.hpp>

namespace shoal::detail {

template <class P>
concept OverSparseColumns = requires { typename P::Component; } && Sparse<typename P::Component>;

/// Lets any parameter over a component's columns serve a sparse type, one row at a time: it points the columns at the
/// block of the sparse set that holds the row's value.
template <OverSparseColumns Dense>
class SparseParameter : public Dense {
    using Component = typename Dense::Component;
    static constexpr std::size_t value_columns = type_info_of<Component>.column_count();

public:
    struct Cursor {
        decltype(Dense::open(std::declval<BlockContext>())) dense;
        const Entity* entities;
        std::array<void*, Dense::DetailColumns::size> columns;
    };

    using DetailColumns = TypeList<>;
    static constexpr bool detail_is_scattered = true;

    void begin(SystemContext context) {
        const Storage& storage = *context.detail_state().storage;
        const TypeId component = storage.types.find(component_info<Component>());
        set_ = storage.sparse_sets.find(component);
        stamps_ = set_ != nullptr ? set_->values().stamp_column(component, Detect::changed) : not_found;
    }
    static Cursor open(BlockContext block) noexcept { return {Dense::open(block), block.entities().data(), {}}; }
    decltype(auto) fetch(Cursor& cursor, RowRange rows) const noexcept {
        const std::uint32_t row = set_ != nullptr ? set_->row_of(cursor.entities[rows.first]) : not_found;
        cursor.columns = {};
        if (row != not_found) {
            point_at_block(cursor, row / block_rows);
        }
        return Dense::fetch(cursor.dense, RowRange{row % block_rows, 1, cursor.columns.data()});
    }

private:
    void point_at_block(Cursor& cursor, std::size_t block) const noexcept {
        const Archetype& values = set_->values();
        cursor.columns[0] = values.block(block); // For a tag, only its presence shows.
        for (std::size_t column = 0; column != value_columns; ++column) {
            cursor.columns[column] = values.block(block) + values.columns()[column].offset;
        }
        if constexpr (!Tag<Component> && Dense::DetailColumns::size > value_columns) {
            cursor.columns.back() = stamps_ != not_found ? values.stamps_in(stamps_, block) : worker_sink<0>();
        }
    }

    const SparseSet* set_ = nullptr;
    std::uint32_t stamps_ = not_found;
};

template <class P>
struct SparseIfNeeded : std::type_identity<P> {};
template <OverSparseColumns P>
struct SparseIfNeeded<P> : std::type_identity<SparseParameter<P>> {};

} // namespace shoal::detail
