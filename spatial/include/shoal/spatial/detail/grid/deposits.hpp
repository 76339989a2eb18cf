#pragma once

// Each block lists its deposits, and they are added when the system ends, in the order of the rows.

#include <shoal/spatial/detail/grid/field_parameter.hpp>
#include <shoal/spatial/detail/grid/parts.hpp>

namespace shoal::detail {

template <class... Field>
constexpr bool all_addable(TypeList<Field...> /*fields*/) noexcept {
    return ((std::is_arithmetic_v<Field> && !std::same_as<Field, bool>) && ...);
}

/// One block's deposits. On cache lines of its own, since neighbours fill on other threads.
template <Split T>
struct alignas(cache_line) DepositList {
    struct Entry {
        std::uint32_t offset;
        T amount;
    };

    /// Keeps the entries before `next`, and returns where that is now.
    [[gnu::noinline]] Entry* grow(const Entry* next) {
        const std::ptrdiff_t used = next - entries.data();
        entries.resize(std::max(block_rows, 2 * entries.size()));
        return entries.data() + used;
    }

    Buffer<Entry> entries;
    std::size_t count = 0;
    /// The least and the greatest offset, if threads will share out the deposits.
    std::uint32_t lowest = 0;
    std::uint32_t highest = 0;
};

template <class Field>
struct DepositCursor {
    using List = DepositList<typename Field::Value>;

    /// Makes room for up to a block's worth more.
    void reserve(std::ptrdiff_t count) {
        if (end - next < count) [[unlikely]] {
            next = list->grow(next);
            end = list->entries.data() + list->entries.size();
        }
    }
    [[nodiscard]] std::int32_t offset_of(const typename Field::Coordinates& cell) const {
        const FieldColumns& columns = FieldAccess::columns_of(*field);
        // A system that visits nothing makes the same deposits in every tile.
        if (columns.is_part && block->matched == nullptr && block->grid_cells == nullptr) [[unlikely]] {
            return columns.offset_if_own({cell[0], cell[1], Field::dimensions == 3 ? cell.back() : 0});
        }
        return FieldAccess::offset_of(*field, cell);
    }

    void push(std::int32_t offset, const typename Field::Value& amount) {
        reserve(1);
        *next++ = {static_cast<std::uint32_t>(offset), amount};
    }

    typename List::Entry* next;
    typename List::Entry* end;
    List* list;
    const Field* field;
    const BlockState* block;
    /// In lanes form, the first row of the last batch that made a deposit.
    std::size_t last_row = SIZE_MAX;
};

template <AnyGridField Field>
class DepositParameter : public ParameterBase {
    static_assert(!std::is_const_v<Field> && all_addable(typename FieldsOf<typename Field::Value>::Mutable{}),
                  "a deposit adds numbers to a field that is not const: write any other through ResMut and `set`");

public:
    using Cursor = DepositCursor<Field>;
    static constexpr bool writes = true;

    static void declare(SystemAccess access) {
        access.write_outside_rows<Field>();
        access.detail_uses().list.back().deposits = true;
    }
    void begin(SystemContext context) {
        field_ = &field_for_run<Field>(context);
        has_threads_ = context.runner().threads() > 1;
        lists_.resize(context.block_count());
        for (List& list : lists_) {
            // One burst must not hold its memory for good.
            if (list.entries.size() > std::max(block_rows, 8 * std::exchange(list.count, 0))) {
                list = {};
            }
        }
    }
    [[nodiscard]] Cursor open(BlockContext block) noexcept {
        List& list = lists_[block.ordinal()];
        return {list.entries.data(), list.entries.data() + list.entries.size(), &list, field_, &block.detail_state()};
    }
    void close(const Cursor& cursor) const noexcept {
        List& list = *cursor.list;
        list.count = static_cast<std::size_t>(cursor.next - list.entries.data());
        std::uint32_t lowest = has_threads_ ? UINT32_MAX : 0;
        std::uint32_t highest = 0;
        for (const auto& entry : std::span(list.entries.data(), has_threads_ ? list.count : 0)) {
            lowest = std::min(lowest, entry.offset);
            highest = std::max(highest, entry.offset);
        }
        list.lowest = lowest;
        list.highest = highest;
    }
    void end(SystemContext context) const {
        std::size_t count = 0;
        for (const List& list : lists_) {
            count += list.count;
        }
        if (count == 0) {
            return;
        }
        if (FieldColumns& columns = FieldAccess::columns_of(*field_); columns.is_part) {
            columns.clear_margin();
            columns.has_deposits = true;
        }
        if (!add_all<Pass::integers>(context.runner(), count)) {
            static_cast<void>(add_all<Pass::undo_integers>(context.runner(), count));
            FieldAccess::shape_of(*field_).refuse("got deposits that one of its integers can't hold: widen that field");
        }
        static_cast<void>(add_all<Pass::floats>(context.runner(), count));
        FieldAccess::columns_of(*field_).mirror_all(context.runner());
    }

private:
    using T = typename Field::Value;
    using List = DepositList<T>;
    template <class Cell>
    using Pointer = Cell*;

    /// Integers come first, since they can overflow, and can be taken back exactly.
    enum class Pass : std::uint8_t { integers, undo_integers, floats };

    template <Pass Which, class... Cell>
    static constexpr bool has_part_in(TypeList<Cell...> /*cells*/) noexcept {
        return ((std::floating_point<Cell> == (Which == Pass::floats)) || ...);
    }

    // These return false if an integer has overflowed.
    template <Pass Which>
    [[nodiscard]] bool add_all(const LoopRunner& runner, std::size_t count) const {
        std::atomic<bool> all_fit = true;
        if constexpr (has_part_in<Which>(typename FieldsOf<T>::Mutable{})) {
            run_on_key_ranges(runner, FieldAccess::columns_of(*field_).span(), count, [&](KeyRange range) {
                if (!add_in_range<Which>(range)) {
                    all_fit.store(false, std::memory_order_relaxed);
                }
            });
        }
        return all_fit;
    }
    template <Pass Which>
    [[nodiscard]] bool add_in_range(KeyRange range) const noexcept {
        Mirror<T, Pointer> cells;
        visit_with_columns<T>(cells, FieldAccess::columns_of(*field_),
                              [](auto*& first, auto* column) { first = column; });
        bool all_fit = true;
        for (const List& list : lists_) {
            const auto* const entries = list.entries.data();
            const auto add = [&](std::size_t i) {
                visit_fields<T>(cells, entries[i].amount, [&]<class Cell>(Cell* column, Cell term, std::size_t) {
                    [[maybe_unused]] Cell& cell = column[entries[i].offset];
                    if constexpr (std::floating_point<Cell> && Which == Pass::floats) {
                        cell += term;
                    } else if constexpr (std::integral<Cell> && Which == Pass::integers) {
                        all_fit &= !__builtin_add_overflow(cell, term, &cell);
                    } else if constexpr (std::integral<Cell> && Which == Pass::undo_integers) {
                        static_cast<void>(__builtin_sub_overflow(cell, term, &cell));
                    }
                });
            };
            if (range.has(list.lowest) && range.has(list.highest)) {
                for (std::size_t i = 0, count = list.count; i < count; ++i) {
                    add(i);
                }
            } else if (list.highest >= range.low && list.lowest < range.low + range.count) {
                visit_in_range(range, 0, list.count, [=](std::size_t i) { return entries[i].offset; }, add);
            }
        }
        return all_fit;
    }

    Field* field_ = nullptr;
    bool has_threads_ = false;
    std::vector<List> lists_;
};

} // namespace shoal::detail
