#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/index/geometry.hpp>
#include <shoal/spatial/detail/pairs/member_columns.hpp>

#include <atomic>
#include <cstring>

namespace shoal::detail {
namespace {

constexpr std::size_t members_per_task = 4096;

/// Returns false if an integer is too large to be exact. An entity is read as its index.
template <class Field, class Real>
bool convert_cells(const std::byte* cells, std::span<Real> numbers) noexcept {
    constexpr auto first_inexact = static_cast<Real>(std::uint64_t{1} << std::numeric_limits<Real>::digits);
    unsigned inexact = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        Field field;
        std::memcpy(&field, cells + (i * sizeof(Field)), sizeof(Field));
        if constexpr (std::same_as<Field, Entity>) {
            numbers[i] = field ? static_cast<Real>(field.index) : -1;
        } else {
            numbers[i] = static_cast<Real>(field);
        }
        inexact |= !std::floating_point<Field> && std::abs(numbers[i]) >= first_inexact ? 1U : 0U;
    }
    return inexact == 0;
}

template <class Real>
bool convert_column(FieldType type, const std::byte* cells, std::span<Real> numbers) noexcept {
    if (type == field_type_of<Real>()) {
        std::memcpy(numbers.data(), cells, numbers.size_bytes());
        return true;
    }
    const auto among = [&]<class... Fields>(TypeList<Fields...>) {
        return ((type != field_type_of<Fields>() || convert_cells<Fields>(cells, numbers)) && ...);
    };
    return among(TypeList<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                          std::uint32_t, std::uint64_t, float, double, Entity>{});
}

/// The members of one block of rows, among all.
template <class Real, std::size_t Dim>
class BlockReader {
public:
    BlockReader(MemberColumns<Real, Dim>& members, const MemberBlock& block, std::size_t first) noexcept
        : members_(members), block_(block), first_(first) {}

    /// Returns how many members it leaves out.
    std::size_t read_all(const PairRules& rules, std::size_t set, const PairRange<Real, Dim>& range) {
        read(*rules.position);
        std::ranges::for_each(rules.reads[set], [this](const TypeInfo* type) { read(*type); });
        const std::size_t odd = on_best_simd([&] {
            wrap(range.half_box);
            return leave_out_odd(rules.is_sized);
        });
        if (rules.is_sized) {
            check_radii(range);
        }
        return odd;
    }

private:
    void read(const TypeInfo& type) {
        const ComponentView component(block_.storage, type);
        for (std::size_t field = 0; field < type.fields.size(); ++field) {
            std::array<std::byte, block_rows * sizeof(std::uint64_t)> selected;
            const std::byte* cells = selected.data();
            if (block_.selection == nullptr) {
                cells = component.column(block_.archetype, block_.block, field);
            } else {
                block_.copy_cells(component, field, selected.data());
            }
            if (!convert_column(type.fields[field].type, cells, column(column_count_++))) {
                throw Error(name_of(type) + "::" + type.fields[field].name + " is carried to a law as a " +
                            (std::same_as<Real, float> ? "float" : "double") + ", which holds whole numbers below 2^" +
                            std::to_string(std::numeric_limits<Real>::digits) +
                            " only, and a member's is larger: carry a smaller number, or one in two halves");
            }
        }
    }

    /// Does what `wrap_into` does, in vectors. The side is split in two halves of its digits, so that a small multiple
    /// of each is exact.
    void wrap(const std::array<Real, Dim>& half_box) const noexcept {
        using Bits = UnsignedOfWidth<sizeof(Real)>;
        constexpr int digits = std::numeric_limits<Real>::digits;
        constexpr auto most_turns = static_cast<Real>(Bits{1} << ((digits / 2) - 1));
        constexpr auto rounder = static_cast<Real>(Bits{3} << (digits - 2));
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const Real half = half_box[axis];
            const Real side = half + half;
            const auto high = std::bit_cast<Real>(std::bit_cast<Bits>(side) >> (digits / 2) << (digits / 2));
            unsigned are_any_far = 0;
            for (Real& x : std::isfinite(half) ? column(axis) : std::span<Real>()) {
                const Real nearest = ((x * (1 / side)) + rounder) - rounder;
                const Real turns = std::abs(nearest) < most_turns ? nearest : 0;
                x = (x - (turns * high)) - (turns * (side - high));
                are_any_far |= std::abs(x) > half ? 1U : 0U;
            }
            for (Real& x : are_any_far != 0 ? column(axis) : std::span<Real>()) {
                x = wrap_into(x, half);
            }
        }
    }

    /// Gives the position NaN to each member that has a NaN, an infinite shape or a negative radius. Counts them.
    [[nodiscard]] std::size_t leave_out_odd(bool is_sized) const noexcept {
        constexpr Real infinity = std::numeric_limits<Real>::infinity();
        Real* __restrict const first_axis = column(0).data();
        const std::size_t count = block_.entities().size();
        std::array<UnsignedOfWidth<sizeof(Real)>, block_rows> is_odd{};
        for (std::size_t index = 0; index < column_count_; ++index) {
            const bool is_radius = is_sized && index == Dim;
            const Real highest = index < Dim || is_radius ? std::numeric_limits<Real>::max() : infinity;
            const Real lowest = is_radius ? 0 : -highest;
            const Real* const numbers = column(index).data();
            for (std::size_t i = 0; i < count; ++i) {
                is_odd[i] |= (numbers[i] >= lowest ? 0U : 1U) | (numbers[i] <= highest ? 0U : 1U);
            }
        }
        UnsignedOfWidth<sizeof(Real)> odd = 0;
        for (std::size_t i = 0; i < count; ++i) {
            odd += is_odd[i];
        }
        for (std::size_t i = 0; odd != 0 && i < count; ++i) {
            first_axis[i] = is_odd[i] != 0 ? std::numeric_limits<Real>::quiet_NaN() : first_axis[i];
        }
        return odd;
    }

    void check_radii(const PairRange<Real, Dim>& range) const {
        const Real half = std::ranges::min(range.half_box);
        for (std::size_t i = 0; std::isfinite(half) && i < block_.entities().size(); ++i) {
            if (2 * range.scale * column(Dim)[i] > half && !std::isnan(column(0)[i])) {
                throw Error("the radius of " + to_string(block_.entities()[i]) +
                            " makes it reach more than half way around the periodic box, where it could meet two "
                            "images of another: use a larger box");
            }
        }
    }

    [[nodiscard]] std::span<Real> column(std::size_t index) const noexcept {
        return {members_.column(index) + first_, block_.entities().size()};
    }

    MemberColumns<Real, Dim>& members_;
    const MemberBlock& block_;
    std::size_t first_;
    std::size_t column_count_ = 0;
};

/// `moved_since` for some members. Numbers that aren't negative are ordered as their bits are, and only an integer
/// maximum vectorises.
template <bool IsSized, class Real, std::size_t Dim>
Real most_moved(const MemberColumns<Real, Dim>& now, const MemberColumns<Real, Dim>& before,
                const PairRange<Real, Dim> range, std::size_t first, std::size_t last) noexcept {
    using Bits = std::make_signed_t<UnsignedOfWidth<sizeof(Real)>>;
    const Real* const to = now.numbers.data();
    const Real* const from = before.numbers.data();
    const std::size_t stride = now.size() + 1;
    Bits most = 0;
    for (std::size_t i = first; i < last; ++i) {
        Real squared = 0;
#pragma GCC unroll 3
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const Real a = from[(axis * stride) + i];
            const Real b = to[(axis * stride) + i];
            const Real gap = std::abs(b - a) > range.half_box[axis] ? across_edge(a, b, range.half_box[axis]) : b - a;
            squared += gap * gap;
        }
        Real moved = std::sqrt(squared);
        if constexpr (IsSized) {
            const Real growth = to[(Dim * stride) + i] - from[(Dim * stride) + i];
            moved += growth > 0 ? range.scale * growth : 0;
        }
        // One that is left out has no pairs to miss, and one that was has none listed.
        moved = std::isnan(from[i]) ? std::numeric_limits<Real>::infinity() : moved;
        most = std::max(most, std::bit_cast<Bits>(std::isnan(to[i]) ? 0 : moved));
    }
    return std::bit_cast<Real>(most);
}

} // namespace

template <class Real, std::size_t Dim>
void MemberColumns<Real, Dim>::resize(std::size_t members, std::size_t columns) {
    entities.clear(); // Empty rather than half made, should memory run out.
    resize_for_overwrite(numbers, (members + 1) * columns);
    resize_for_overwrite(entities, members);
    for (std::size_t index = 0; index < columns; ++index) {
        column(index)[members] = index == 0 ? std::numeric_limits<Real>::quiet_NaN() : 0;
    }
}

template <class Real, std::size_t Dim>
void MemberColumns<Real, Dim>::read(const PairRules& rules, std::span<const MemberRows> parts,
                                    const PairRange<Real, Dim>& range, bool needs_entities) {
    for (std::size_t part = 0; part < member_parts; ++part) {
        part_starts[part + 1] = part_starts[part] + (part < parts.size() ? parts[part].size() : 0);
    }
    const std::size_t count = part_starts.back();
    if (count > not_found / 2) {
        throw Error("a sum over pairs takes at most 2.1 billion members: split them between several lists");
    }
    resize(count, rules.id_column + 1);
    std::atomic<std::size_t> odd = 0;
    const Storage& storage = parts.front().storage();
    const bool has_keys = needs_entities && is_tile(storage);
    const ComponentView keys = has_keys ? ComponentView(storage, type_info_of<TileKey>) : ComponentView();
    resize_for_overwrite(handles, has_keys ? count : 0);
    for (std::size_t part = 0; part < parts.size(); ++part) {
        if (parts[part].size() == 0) {
            continue;
        }
        parts[part].for_each_block([&](const MemberBlock& block) {
            const std::size_t first = part_starts[part] + block.first_member;
            std::copy_n(block.entities().begin(), needs_entities ? block.entities().size() : 0,
                        &(has_keys ? handles : entities)[first]);
            if (has_keys) {
                block.copy_cells(keys, 0, reinterpret_cast<std::byte*>(&entities[first]));
            }
            if (const std::size_t here = BlockReader(*this, block, first).read_all(rules, part / 2, range); here != 0) {
                odd += here;
            }
        });
    }
    left_out = odd;
}

template <class Real, std::size_t Dim>
void MemberColumns<Real, Dim>::copy_from(const MemberColumns& other, std::size_t columns, const LoopRunner& runner) {
    resize(other.size(), columns);
    part_starts = other.part_starts;
    left_out = other.left_out;
    run_in_pieces(runner, size(), members_per_task, [&](std::size_t first, std::size_t last) {
        std::copy_n(&other.entities[first], last - first, &entities[first]);
        for (std::size_t index = 0; index < columns; ++index) {
            std::copy_n(other.column(index) + first, last - first, column(index) + first);
        }
    });
}

template <class Real, std::size_t Dim>
Real MemberColumns<Real, Dim>::moved_since(const MemberColumns& before, const PairRange<Real, Dim>& range,
                                           bool is_sized, const LoopRunner& runner) const {
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    if (size() != before.size() || part_starts != before.part_starts) {
        return infinity;
    }
    std::vector<Real> most(divide_up(size(), members_per_task) + 1);
    run_in_pieces(runner, size(), members_per_task, [&](std::size_t first, std::size_t last) {
        const bool are_same =
            std::memcmp(&entities[first], &before.entities[first], (last - first) * sizeof(Entity)) == 0;
        most[first / members_per_task] = !are_same ? infinity : on_best_simd([&] {
            return is_sized ? most_moved<true>(*this, before, range, first, last)
                            : most_moved<false>(*this, before, range, first, last);
        });
    });
    return std::ranges::max(most);
}

template struct MemberColumns<float, 2>;
template struct MemberColumns<float, 3>;
template struct MemberColumns<double, 2>;
template struct MemberColumns<double, 3>;

} // namespace shoal::detail
