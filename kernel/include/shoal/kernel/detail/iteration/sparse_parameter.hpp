#pragma once

#include <shoal/kernel/detail/iteration/row_parameters.hpp>
#include <shoal/kernel/detail/storage/sparse_set.hpp>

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
        /// The rows in the set that the next calls need, if the selection knows them.
        const std::uint32_t* rows;
        std::array<void*, Dense::DetailColumns::size> columns;
    };

    using DetailColumns = TypeList<>;
    static constexpr bool detail_is_scattered = true;

    void begin(SystemContext context) {
        set_ = find_sparse_set(*context.detail_state().storage, component_info<Component>());
        for (std::size_t i = 0; set_ != nullptr && i != offsets_.size(); ++i) {
            // After the values, a `Mut` takes the `changed` stamps, which are the last column.
            const std::span<const Column> columns = set_->values().columns();
            const bool has_stamps = !columns.empty() && columns.back().stamps == Detect::changed;
            const auto of_stamps = has_stamps ? columns.back().offset : absent_column;
            offsets_[i] = i < value_columns ? columns[i].offset : of_stamps;
        }
    }
    [[nodiscard]] Cursor open(BlockContext block) const noexcept {
        const BlockState& state = block.detail_state();
        return {
            Dense::open(block), state.entities.data(), state.selected_set == set_ ? state.rows_in_set : nullptr, {}};
    }
    decltype(auto) fetch(Cursor& cursor, RowRange rows) const noexcept {
        const auto look_up = [&] { return set_ != nullptr ? set_->row_of(cursor.entities[rows.first]) : not_found; };
        const std::uint32_t row = cursor.rows != nullptr ? *cursor.rows++ : look_up();
        cursor.columns = {};
        if (Dense::detail_selects_rows || row != not_found) {
            point_at_block(cursor, row / block_rows);
        }
        return Dense::fetch(cursor.dense, RowRange{row % block_rows, 1, cursor.columns.data()});
    }

private:
    void point_at_block(Cursor& cursor, std::size_t block) const noexcept {
        std::byte* const cells = set_->values().block(block);
        cursor.columns[0] = cells; // For a tag, only its presence shows.
        for (std::size_t column = 0; column != value_columns; ++column) {
            cursor.columns[column] = cells + offsets_[column];
        }
        if constexpr (!Tag<Component> && Dense::DetailColumns::size > value_columns) {
            cursor.columns.back() =
                offsets_.back() != absent_column ? static_cast<void*>(cells + offsets_.back()) : worker_sink<0>();
        }
    }

    const SparseSet* set_ = nullptr;
    std::array<std::size_t, Dense::DetailColumns::size> offsets_{};
};

template <class P>
struct SparseIfNeeded : std::type_identity<P> {};
template <OverSparseColumns P>
struct SparseIfNeeded<P> : std::type_identity<SparseParameter<P>> {};

} // namespace shoal::detail
