#pragma once

// How entities add to a `GridField` in parallel. Each block lists its deposits, and they are added when the system
// ends, in the order of the rows.

#include <shoal/spatial/detail/grid/field_parameter.hpp>
#include <shoal/spatial/detail/grid/parts.hpp>

namespace shoal {
namespace detail {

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

    /// Keeps the `used` entries, and returns the first after them.
    [[gnu::noinline]] Entry* grow(std::size_t used) {
        entries.resize(std::max(block_rows, 2 * used));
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

    void push(std::int32_t offset, const typename Field::Value& amount) {
        if (next == end) [[unlikely]] {
            next = list->grow(list->entries.size());
            end = list->entries.data() + list->entries.size();
        }
        *next++ = {static_cast<std::uint32_t>(offset), amount};
    }

    typename List::Entry* next;
    typename List::Entry* end;
    List* list;
    const Field* field;
    const BlockState* block;
};

} // namespace detail

/// Adds to the cells of a field, which stay as they are until the system ends.
template <detail::AnyGridField Field>
class DepositInto {
    using T = typename Field::Value;
    static constexpr std::size_t dimensions = Field::dimensions;
    static_assert(!std::is_const_v<Field> && detail::all_addable(typename detail::FieldsOf<T>::Mutable{}),
                  "a deposit adds numbers to a field that is not const: write any other through ResMut and `set`");

public:
    /// To a cell, or to the one that holds a position.
    template <detail::AnyPlace<dimensions> Place = typename Field::Coordinates>
    void add(const Place& place, const T& amount) const {
        detail::refuse_parallel_loop(*cursor_->block, "DepositInto");
        cursor_->push(detail::FieldAccess::offset_of(*cursor_->field, cursor_->field->cell_of(place)), amount);
    }

    /// Shares it among the cells whose centres surround a position, by the weights of `interpolated`. The share of a cell
    /// beyond an edge that is not periodic goes to the last one inside.
    template <detail::RealPlace<dimensions> Place = std::array<double, dimensions>>
    void spread(const Place& position, const T& amount) const {
        static_assert(detail::FloatingFields<T>, "only floats and doubles can be spread: use `add` for this field");
        using Real = detail::NumberOf<Place>;
        detail::refuse_parallel_loop(*cursor_->block, "DepositInto");
        const Field& field = *cursor_->field;
        const detail::GridShape& shape = detail::FieldAccess::shape_of(field);
        const std::array<Real, dimensions> point = detail::FieldAccess::scaled(field, position);
        std::array<std::array<int, 2>, dimensions> cells;
        std::array<std::array<Real, 2>, dimensions> weights;
        detail::for_each_axis<dimensions>([&](std::size_t axis) {
            const int last = shape.cells[axis] - 1;
            const auto high = static_cast<int>(point[axis] + Real{0.5F});
            const Real share = point[axis] + Real{0.5F} - static_cast<Real>(high);
            const std::array beyond = shape.wraps(axis) ? std::array{last, 0} : std::array{0, last};
            cells[axis] = {high > 0 ? high - 1 : beyond[0], high <= last ? high : beyond[1]};
            weights[axis] = {1 - share, share};
        });
#pragma GCC unroll 8
        for (std::size_t corner = 0; corner < std::size_t{1} << dimensions; ++corner) {
            typename Field::Coordinates cell;
            Real weight = 1;
            detail::for_each_axis<dimensions>([&](std::size_t axis) {
                cell[axis] = cells[axis][(corner >> axis) & 1U];
                weight *= weights[axis][(corner >> axis) & 1U];
            });
            T share = amount;
            detail::visit_fields<T>(share, [=]<class Cell>(Cell& part, std::size_t) { part *= static_cast<Cell>(weight); });
            cursor_->push(detail::FieldAccess::offset_of(field, cell), share);
        }
    }

private:
    friend Parameter<DepositInto>;

    explicit DepositInto(detail::DepositCursor<Field>& cursor) noexcept : cursor_(&cursor) {}

    detail::DepositCursor<Field>* cursor_;
};

template <detail::AnyGridField Field>
struct Parameter<DepositInto<Field>> : ParameterBase {
    using Cursor = detail::DepositCursor<Field>;
    static constexpr bool writes = true;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static void declare(SystemAccess access) { access.write_outside_rows<Field>(); }
    void begin(SystemContext context) {
        field_ = &detail::field_for_run<Field>(context);
        has_threads_ = context.runner().threads() > 1;
        lists_.resize(context.block_count());
        for (List& list : lists_) {
            // One burst must not hold its memory for good.
            if (list.entries.size() > std::max(detail::block_rows, 8 * std::exchange(list.count, 0))) {
                list = {};
            }
        }
    }
    [[nodiscard]] Cursor open(BlockContext block) noexcept {
        List& list = lists_[block.ordinal()];
        return {list.entries.data(), list.entries.data() + list.entries.size(), &list, field_, &block.detail_state()};
    }
    static DepositInto<Field> fetch(Cursor& cursor, RowRange /*rows*/) noexcept { return DepositInto<Field>(cursor); }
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
        const detail::FieldColumns& columns = detail::FieldAccess::columns_of(*field_);
        std::atomic<bool> all_fit = true;
        detail::run_on_key_ranges(context.runner(), count != 0 ? columns.span() : 0, count, [&](detail::KeyRange range) {
            if (!add_in_range(columns, range)) {
                all_fit.store(false, std::memory_order_relaxed);
            }
        });
        if (count != 0) {
            columns.mirror_all(context.runner());
        }
        if (!all_fit) {
            detail::FieldAccess::shape_of(*field_).refuse("got deposits that one of its integers can't hold: widen that field");
        }
    }

private:
    using T = typename Field::Value;
    using List = detail::DepositList<T>;
    template <class Cell>
    using Pointer = Cell*;

    /// Returns false if it has left out a term that would overflow.
    [[nodiscard]] bool add_in_range(const detail::FieldColumns& columns, detail::KeyRange range) const noexcept {
        detail::Mirror<T, Pointer> cells;
        detail::visit_with_columns<T>(cells, columns, [](auto*& first, auto* column) { first = column; });
        bool all_fit = true;
        for (const List& list : lists_) {
            const auto* const entries = list.entries.data();
            const auto add = [&](std::size_t i) {
                detail::visit_fields<T>(cells, entries[i].amount, [&]<class Cell>(Cell* column, Cell term, std::size_t) {
                    Cell& cell = column[entries[i].offset];
                    if constexpr (std::floating_point<Cell>) {
                        cell += term;
                    } else if (Cell sum = 0; !__builtin_add_overflow(cell, term, &sum)) {
                        cell = sum;
                    } else {
                        all_fit = false;
                    }
                });
            };
            if (range.has(list.lowest) && range.has(list.highest)) {
                for (std::size_t i = 0, count = list.count; i < count; ++i) {
                    add(i);
                }
            } else if (list.highest >= range.low && list.lowest < range.low + range.count) {
                detail::visit_in_range(range, 0, list.count, [=](std::size_t i) { return entries[i].offset; }, add);
            }
        }
        return all_fit;
    }

    Field* field_ = nullptr;
    bool has_threads_ = false;
    std::vector<List> lists_;
};

} // namespace shoal
