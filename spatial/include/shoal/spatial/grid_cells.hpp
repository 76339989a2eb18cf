#pragma once

// The parameters that make a system run over the cells of a `GridField`.

#include <shoal/spatial/detail/grid/field_parameter.hpp>

namespace shoal {
namespace detail {

template <AnyGridField F, class Argument>
class CellParameter;

/// What the loop over one block knows of a field.
template <class F>
struct CellCursor {
    CellBlock block;
    std::ptrdiff_t line_stride;
    std::ptrdiff_t plane_stride;
    const F* field;
};

} // namespace detail

/// The visited cell of a field, through `->` and `*`. `CellOf<const Field>` only reads.
template <detail::AnyGridField Field>
class CellOf {
protected:
    using Plain = typename Field::Value;
    using Value = std::conditional_t<std::is_const_v<Field>, const Plain, Plain>;

public:
    Value* operator->() const noexcept { return value_; }
    Value& operator*() const noexcept { return *value_; }

    [[nodiscard]] typename Field::Coordinates coordinates() const noexcept {
        const detail::CellTriple& first = cursor_->block.first;
        return detail::place_at<typename Field::Coordinates>(
            std::array{first[0] + static_cast<int>(place_.along), first[1] + static_cast<int>(place_.line), first[2]});
    }
    [[nodiscard]] std::array<double, Field::dimensions> centre() const noexcept {
        return detail::FieldAccess::centre_of(*cursor_->field, coordinates());
    }

protected:
    template <detail::AnyGridField, class>
    friend class detail::CellParameter;

    CellOf(Value& value, const detail::CellCursor<Field>& cursor, RowRange rows) noexcept
        : value_(&value), cursor_(&cursor), columns_(rows.detail_columns), place_(rows.detail_cell) {}

    [[nodiscard]] std::ptrdiff_t offset() const noexcept { return place_.along + (place_.line * cursor_->line_stride); }
    /// As it is in the columns.
    [[nodiscard]] Plain stored(std::ptrdiff_t x, std::ptrdiff_t y, std::ptrdiff_t z) const noexcept {
        const std::ptrdiff_t at = offset() + x + (y * cursor_->line_stride) + (z * cursor_->plane_stride);
        return detail::load_cells<Plain>([&]<class Cell>(std::type_identity<Cell>, std::size_t column) {
            return static_cast<const Cell*>(columns_[column])[at];
        });
    }

private:
    Value* value_;
    const detail::CellCursor<Field>* cursor_;
    void* const* columns_;
    detail::CellPlace place_;
};

/// The visited cell, and the values that those around it had before the system's first.
template <detail::AnyGridField Field>
class StencilOf : public CellOf<Field> {
public:
    /// No offset may be further from 0 than the field's reach.
    [[nodiscard]] typename Field::Value operator()(int x, int y) const
        requires(Field::dimensions == 2)
    {
        return this->stored(checked(x), checked(y), 0);
    }
    [[nodiscard]] typename Field::Value operator()(int x, int y, int z) const
        requires(Field::dimensions == 3)
    {
        return this->stored(checked(x), checked(y), checked(z));
    }

private:
    template <detail::AnyGridField, class>
    friend class detail::CellParameter;

    StencilOf(typename StencilOf::Value& value, const detail::CellCursor<Field>& cursor, RowRange rows) noexcept
        : CellOf<Field>(value, cursor, rows) {}

    static int checked(int offset) {
        if (offset < -Field::reach || offset > Field::reach) [[unlikely]] {
            detail::throw_beyond_reach(typeid(Field), Field::reach);
        }
        return offset;
    }
};

namespace detail {

template <AnyGridField F, class Argument>
class CellParameter : public ParameterBase {
    using Field = std::remove_const_t<F>;
    using T = typename F::Value;
    static constexpr bool is_stencil = std::same_as<Argument, StencilOf<F>>;
    static constexpr bool writes_next = is_stencil && !std::is_const_v<F>;
    static constexpr Generation written = writes_next ? Generation::next : Generation::current;

    using ReadColumns =
        std::conditional_t<is_stencil || std::is_const_v<F>, typename FieldsOf<T>::Constant, TypeList<>>;
    using WrittenColumns = std::conditional_t<std::is_const_v<F>, TypeList<>, typename FieldsOf<T>::Mutable>;

    /// A local copy of the cell, stored after the body's call.
    class Staged {
    public:
        Staged(const CellCursor<F>& cursor, RowRange rows) noexcept : argument_(value_, cursor, rows) {
            value_ = argument_.stored(0, 0, 0);
        }
        Staged(const Staged&) = delete;
        Staged& operator=(const Staged&) = delete;
        ~Staged() {
            if constexpr (!std::is_const_v<F>) {
                visit_fields<T>(value_, [this]<class Cell>(const Cell& field, std::size_t index) {
                    static_cast<Cell*>(argument_.columns_[ReadColumns::size + index])[argument_.offset()] = field;
                });
            }
        }

        [[nodiscard]] Argument& staged_argument() noexcept { return argument_; }

    private:
        T value_ = blank<T>();
        Argument argument_;
    };

public:
    using DetailColumns = decltype(ReadColumns{} + WrittenColumns{});
    static constexpr bool writes = !std::is_const_v<F>;
    static constexpr bool detail_visits_cells = true;
    static constexpr unsigned detail_forms = row_form;

    static void declare(SystemAccess access) {
        const auto cells = [](const Storage& storage) {
            const ResourceRef resource = find_resource(storage, type_info_of<Field>);
            const Field* const field = resource.entity ? &whole_resource<Field>(resource) : nullptr;
            return field != nullptr && field->cell_count() != 0 ? FieldAccess::columns_of(*field).blocks()
                                                                : CellBlocks();
        };
        access.detail_uses().add({.type = &type_info_of<Field>,
                                  .scope = is_stencil ? Scope::anywhere : Scope::cell,
                                  .writes = writes,
                                  .only_resource = true,
                                  .cells = cells});
    }
    void begin(SystemContext context) {
        F& field = field_for_run<F>(context);
        if constexpr (writes_next) {
            FieldAccess::columns_of(field).prepare_next();
        }
        field_ = &field;
    }
    void find_columns(const CellBlock& block, void** found) const {
        const std::int32_t offset = FieldAccess::offset_of(*field_, place_at<typename F::Coordinates>(block.first));
        const auto add = [&](const auto& /*field*/, auto* column) { *found++ = column + offset; };
        const T types = blank<T>();
        visit_with_columns<T>(types, columns(), add);
        if constexpr (writes_next) {
            visit_with_columns<T>(types, columns(), add, Generation::next);
        }
    }
    [[nodiscard]] CellCursor<F> open(BlockContext block) const noexcept {
        return {*block.detail_state().grid_cells, columns().strides()[1], columns().strides()[2], field_};
    }
    static Staged fetch(const CellCursor<F>& cursor, RowRange rows) noexcept { return {cursor, rows}; }
    void close(const CellCursor<F>& cursor) const noexcept {
        if constexpr (writes) {
            columns().mirror_line_ends(CellBlock(cursor.block), written); // A copy lets the cursor stay in registers.
        }
    }
    void end(SystemContext /*context*/) noexcept {
        if constexpr (writes_next) {
            FieldAccess::columns_of(*field_).advance();
        }
        if constexpr (writes) {
            columns().mirror_lines_and_planes();
        }
        field_ = nullptr;
    }
    /// After a throw, the halo must still show the cells that were written.
    void finish_step(bool /*succeeded*/) noexcept {
        if (writes && field_ != nullptr) {
            columns().mirror_all({});
        }
        field_ = nullptr;
    }

private:
    [[nodiscard]] const FieldColumns& columns() const noexcept { return FieldAccess::columns_of(*field_); }

    F* field_ = nullptr;
};

} // namespace detail

template <detail::AnyGridField Field>
struct Parameter<CellOf<Field>> : detail::CellParameter<Field, CellOf<Field>> {};

template <detail::AnyGridField Field>
struct Parameter<StencilOf<Field>> : detail::CellParameter<Field, StencilOf<Field>> {};

} // namespace shoal
