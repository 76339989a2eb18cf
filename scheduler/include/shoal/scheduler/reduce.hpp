#pragma once

#include <shoal/kernel/lanes.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/kernel/world.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <vector>

namespace shoal {
namespace detail {

template <class R>
concept HasMerge = requires(R& total, const R& part) { total.merge(part); };

template <Value R>
void combine(R& total, const R& part) {
    if constexpr (HasMerge<R>) {
        total.merge(part);
    } else {
        visit_fields<R>(total, part, []<class Field>(Field& sum, const Field& term, std::size_t) {
            sum = static_cast<Field>(sum + term);
        });
    }
}

template <Value R>
R identity() {
    R value{};
    if constexpr (!HasMerge<R>) {
        visit_fields<R>(value, [](auto& field, std::size_t) { field = 0; });
    }
    return value;
}

template <class Field>
using RowSlots = std::array<Field, block_rows>;

/// One block's sum. Each row adds into a slot of its own, which vectorises like any column, and the slots are then
/// folded in halves: a pattern that is the same for every vector width and form.
template <Value R>
class BlockTotal {
public:
    explicit BlockTotal(const BlockState& block) noexcept : block_(block) {
        visit_fields<R>(slots_, [&](auto& slots, std::size_t) { std::fill_n(slots.begin(), slot_count(), 0); });
    }

    void add(std::size_t row, const R& value) noexcept {
        visit_fields<R>(slots_, value, [&]<class Field>(RowSlots<Field>& slots, const Field& term, std::size_t) {
            slots[row] = static_cast<Field>(slots[row] + term);
        });
    }

    [[nodiscard]] R result() noexcept {
        R total = identity<R>();
        visit_fields<R>(total, slots_, [&]<class Field>(Field& sum, RowSlots<Field>& slots, std::size_t) {
            for (std::size_t half = slot_count() / 2; half > 0; half /= 2) {
                for (std::size_t i = 0; i < half; ++i) {
                    slots[i] = static_cast<Field>(slots[i] + slots[i + half]);
                }
            }
            sum = slots[0];
        });
        return total;
    }

    [[nodiscard]] const BlockState& block() const noexcept { return block_; }

private:
    [[nodiscard]] std::size_t slot_count() const noexcept { return std::bit_ceil(block_.entities.size()); }

    alignas(cache_line) Mirror<R, RowSlots> slots_;
    const BlockState& block_;
};

/// A type with its own `merge` is merged row by row.
template <Value R>
    requires HasMerge<R>
class BlockTotal<R> {
public:
    explicit BlockTotal(const BlockState& block) : block_(block) {}

    void add(std::size_t /*row*/, const R& value) { total_.merge(value); }
    [[nodiscard]] R result() noexcept { return std::move(total_); }
    [[nodiscard]] const BlockState& block() const noexcept { return block_; }

private:
    R total_{};
    const BlockState& block_;
};

template <Value R>
class ReduceParameter : public ParameterBase {
    static_assert(std::default_initializable<R> && (Split<R> || HasMerge<R>),
                  "Reduce<R> sums the fields of R: list them with SHOAL_FIELDS, or give R a member "
                  "`void merge(const R&)` for which `R{}` changes nothing");

public:
    static constexpr bool writes = true;
    static constexpr bool detail_needs_schedule = true;

    static void declare(SystemAccess access) { access.write_outside_rows<R>(); }
    static void attach(SystemContext context) {
        if (!context.world().has_resource<R>()) {
            context.world().insert_resource(identity<R>());
        }
    }
    void begin(SystemContext context) {
        resource_ = require_resource<R>(context);
        parts_.clear(); // A block in which no row passes the filters adds nothing.
        parts_.reserve(context.block_count());
        std::generate_n(std::back_inserter(parts_), context.block_count(), identity<R>);
    }
    static BlockTotal<R> open(BlockContext block) { return BlockTotal<R>(block.detail_state()); }
    void close(BlockTotal<R>& total) { parts_[total.block().ordinal] = total.result(); }
    void end(SystemContext context) {
        R total = identity<R>();
        for (const R& part : parts_) {
            combine(total, part);
        }
        const auto replace = [&total](R& value) { value = std::move(total); };
        modify<R>(*context.detail_state().storage, resource_.component, resource_.type, replace);
    }

private:
    ResourceRef resource_;
    std::vector<R> parts_;
};

} // namespace detail

/// Totals what the rows add, and replaces the resource R with that total when the system ends. Fields are summed,
/// unless R has a member `void merge(const R&)`, as for a maximum.
template <detail::Value R>
class Reduce {
public:
    void add(const R& value) const {
        detail::refuse_parallel_loop(total_->block(), "Reduce");
        total_->add(row_, value);
    }

private:
    friend Parameter<Reduce>;

    Reduce(detail::BlockTotal<R>& total, std::size_t row) noexcept : total_(&total), row_(row) {}

    detail::BlockTotal<R>* total_;
    std::size_t row_;
};

template <detail::Value R>
struct Parameter<Reduce<R>> : detail::ReduceParameter<R> {
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static Reduce<R> fetch(detail::BlockTotal<R>& total, RowRange rows) noexcept { return {total, rows.first}; }
};

inline namespace SHOAL_DETAIL_ISA {

/// `Reduce` for the lanes form. The same terms give the same bits as in row form.
template <detail::Split R>
class ReduceLanes {
public:
    void add(const Lanes<R>& values) const {
        detail::refuse_parallel_loop(total_->block(), "Reduce");
        detail::Mirror<R, detail::LaneArray> lanes;
        detail::visit_fields<R>(lanes, values,
                                [](auto& array, const auto& batch, std::size_t) { array = detail::lanes_of(batch); });
        for (std::size_t lane = 0; lane < rows_.count; ++lane) {
            if (!rows_.is_active(lane)) {
                continue;
            }
            R value{};
            detail::visit_fields<R>(value, lanes,
                                    [lane](auto& field, const auto& array, std::size_t) { field = array[lane]; });
            total_->add(rows_.first + lane, value);
        }
    }

private:
    friend Parameter<ReduceLanes>;

    ReduceLanes(detail::BlockTotal<R>& total, RowRange rows) noexcept : total_(&total), rows_(rows) {}

    detail::BlockTotal<R>* total_;
    RowRange rows_;
};

} // namespace SHOAL_DETAIL_ISA

template <detail::Split R>
struct Parameter<ReduceLanes<R>> : detail::ReduceParameter<R> {
    static constexpr unsigned detail_forms = detail::lanes_form;
    static constexpr std::size_t detail_lane_count = detail::LanesParameter<R>::detail_lane_count;

    static ReduceLanes<R> fetch(detail::BlockTotal<R>& total, RowRange rows) noexcept { return {total, rows}; }
};

} // namespace shoal
