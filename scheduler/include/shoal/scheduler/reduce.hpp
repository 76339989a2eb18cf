#pragma once

#include <shoal/kernel/detail/support/wide_sum.hpp>
#include <shoal/kernel/detail/tiles/tiling.hpp>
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

template <class Field>
using RowSlots = std::array<WideSum<Field>, block_rows>;

/// The sum over one block. Each row adds into a slot of its own, which vectorises like any column. The slots are then
/// folded in halves, so the order of the additions is the same for every vector width and form of body.
template <Value R>
class BlockTotal {
public:
    using Part = Mirror<R, WideSum>;

    explicit BlockTotal(const BlockState& block) noexcept : block_(block) {
        visit_fields<R>(slots_, [&]<class Slot>(std::array<Slot, block_rows>& slots, std::size_t) {
            std::fill_n(slots.begin(), slot_count(), Slot{});
        });
    }

    void add(std::size_t row, const R& value) noexcept {
        visit_fields<R>(slots_, value, [row](auto& slots, const auto& term, std::size_t) { slots[row].add(term); });
    }

    [[nodiscard]] Part result() noexcept {
        Part part;
        visit_fields<R>(part, slots_, [&](auto& sum, auto& slots, std::size_t) {
            for (std::size_t half = slot_count() / 2; half > 0; half /= 2) {
                for (std::size_t i = 0; i < half; ++i) {
                    slots[i].add_sum(slots[i + half]);
                }
            }
            sum = slots[0];
        });
        return part;
    }

    [[nodiscard]] const BlockState& block() const noexcept { return block_; }

    static R zero() { return total_of({}); }
    static void merge(Part& total, const Part& part) noexcept {
        visit_fields<R>(total, part, [](auto& sum, const auto& more, std::size_t) { sum.add_sum(more); });
    }
    /// Throws if a field can't hold its sum.
    static R total_of(const Part& sums) {
        R total{};
        visit_fields<R>(total, sums, [](auto& field, const auto& sum, std::size_t index) {
            field = checked_result(
                sum, [index] { return "the total of " + name_of(typeid(R)) + "::" + field_infos<R>[index].name; });
        });
        return total;
    }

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
    using Part = R;

    explicit BlockTotal(const BlockState& block) : block_(block) {}

    void add(std::size_t /*row*/, const R& value) { total_.merge(value); }
    [[nodiscard]] R result() noexcept { return std::move(total_); }
    [[nodiscard]] const BlockState& block() const noexcept { return block_; }

    static R zero() { return R{}; }
    static void merge(R& total, const R& part) { total.merge(part); }
    static R total_of(R& merged) { return std::move(merged); }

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

    static void declare(SystemAccess access) {
        access.write_outside_rows<R>();
        access.detail_uses().list.back().is_total = true;
    }
    static void attach(SystemContext context) {
        if (!context.world().has_resource<R>()) {
            context.world().insert_resource(BlockTotal<R>::zero());
        }
    }
    void begin(SystemContext context) {
        resource_ = require_resource<R>(context);
        parts_.clear(); // A block in which no row passes the filters adds nothing.
        parts_.reserve(context.block_count() + 1);
        std::generate_n(std::back_inserter(parts_), std::max<std::size_t>(context.block_count(), 1),
                        [] { return Part{}; });
    }
    static BlockTotal<R> open(BlockContext block) { return BlockTotal<R>(block.detail_state()); }
    void close(BlockTotal<R>& total) { parts_[total.block().ordinal] = total.result(); }
    void end(SystemContext context) {
        // Blocks are merged pairwise, so that rounding errors grow with the logarithm of the count.
        for (std::size_t gap = 1; gap < parts_.size(); gap *= 2) {
            for (std::size_t i = 0; i + gap < parts_.size(); i += 2 * gap) {
                BlockTotal<R>::merge(parts_[i], parts_[i + gap]);
            }
        }
        const RunState& run = context.detail_state();
        if (!run.is_in_tile) {
            store(*run.storage, resource_.entity, parts_.front());
        } else if (run.uses->visits_rows || run.uses->visits_cells || speaks_for_all(*run.storage)) {
            add_partial_total(*run.storage, {&type_info_of<R>, packed(parts_.front()), merge_packed, store_packed});
        } else {
            add_partial_total(*run.storage, {&type_info_of<R>, packed(Part{}), merge_packed, store_packed});
        }
    }

private:
    using Part = typename BlockTotal<R>::Part;

    static void store(Storage& storage, Entity holder, Part& sums) {
        R total = BlockTotal<R>::total_of(sums);
        const auto replace = [&total](R& value) { value = std::move(total); };
        modify<R>(storage, holder, replace);
    }

    static void merge_packed(Bytes& total, ByteSpan part) {
        Part sums = unpacked<Part>(total);
        BlockTotal<R>::merge(sums, unpacked<Part>(part));
        total = packed(sums);
    }

    static void store_packed(Storage& storage, ByteSpan total) {
        Part sums = unpacked<Part>(total);
        store(storage, require_resource(storage, type_info_of<R>).entity, sums);
    }

    ResourceRef resource_;
    std::vector<Part> parts_;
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
