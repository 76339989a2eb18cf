#pragma once

// The lanes form: a body gets one SIMD batch of rows at a time.

#include <shoal/kernel/detail/iteration/row_parameters.hpp>
#include <shoal/kernel/detail/support/simd.hpp>
#include <shoal/kernel/detail/types/mirror.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace shoal {
namespace detail {

template <StorableField Field>
constexpr auto lane_scalar() {
    if constexpr (std::same_as<Field, Entity>) {
        return std::uint64_t{};
    } else if constexpr (std::is_enum_v<Field>) {
        return lane_scalar<std::underlying_type_t<Field>>();
    } else if constexpr (std::same_as<Field, bool>) {
        return std::uint8_t{};
    } else {
        return Field{};
    }
}

} // namespace detail

inline namespace SHOAL_DETAIL_ISA {

/// The xsimd batch that holds a field of this type. An enum, a bool or an Entity is held as its integer.
template <class Field>
using Batch = xsimd::batch<decltype(detail::lane_scalar<Field>())>;

/// Several rows of a component with SHOAL_FIELDS: one `Batch` per field, under the members' own names. A split member
/// is the `Lanes` of its own type, and an array is a `std::array`.
template <detail::Split T>
struct Lanes : detail::MirrorBase<T, Batch, shoal::SHOAL_DETAIL_ISA::Lanes> {
    static_assert(!std::is_const_v<T>, "lanes are values, not views: write `const Lanes<T>&` to only read them");
};

} // namespace SHOAL_DETAIL_ISA

namespace detail {
inline namespace SHOAL_DETAIL_ISA {

// A batch that is not full is copied lane by lane. That is kept out of line, since inlining it for each field makes a
// type with many fields take minutes to compile.

/// Spare and filtered lanes repeat an active row, so a body never computes on garbage.
template <class Vector, class Scalar>
[[gnu::noinline, gnu::pure]] Vector load_some_lanes(const Scalar* cells, std::size_t count,
                                                    std::uint64_t skipped) noexcept {
    const RowRange rows{0, count, nullptr, skipped};
    LaneArray<Scalar> padded;
    for (std::size_t lane = 0; lane < Vector::size; ++lane) {
        std::memcpy(&padded[lane], cells + rows.row_in(lane), sizeof(Scalar));
    }
    return Vector::load_unaligned(padded.data());
}

template <class Vector, class Scalar>
[[gnu::noinline]] void store_some_lanes(Vector batch, Scalar* cells, std::uint64_t active) noexcept {
    const LaneArray<Scalar> lanes = lanes_of(batch);
    for_each_bit(active, 0, [&](std::size_t lane) { std::memcpy(cells + lane, &lanes[lane], sizeof(Scalar)); });
}

template <class Vector>
Vector load_lanes(const void* column, RowRange rows) noexcept {
    const auto* cells = static_cast<const typename Vector::value_type*>(column) + rows.first;
    return rows.count == Vector::size && rows.skipped == 0 ? Vector::load_aligned(cells)
                                                           : load_some_lanes<Vector>(cells, rows.count, rows.skipped);
}

/// Stores only the lanes that hold a visited row.
template <class Vector>
void store_lanes(const Vector& batch, void* column, RowRange rows) noexcept {
    auto* cells = static_cast<typename Vector::value_type*>(column) + rows.first;
    if (rows.count == Vector::size && rows.skipped == 0) {
        batch.store_aligned(cells);
    } else {
        store_some_lanes(batch, cells, low_bits(rows.count) & ~rows.skipped);
    }
}

/// A local copy of a batch of rows, stored back after the body's call.
template <Split T>
class StagedLanes {
public:
    explicit StagedLanes(RowRange rows) noexcept : rows_(rows) {
        visit_fields<T>(lanes_, [&]<class Vector>(Vector& batch, std::size_t index) {
            batch = load_lanes<Vector>(rows_.detail_columns[index], rows_);
        });
    }
    StagedLanes(const StagedLanes&) = delete;
    StagedLanes& operator=(const StagedLanes&) = delete;
    ~StagedLanes() {
        if constexpr (!std::is_const_v<T>) {
            visit_fields<T>(lanes_, [&]<class Vector>(const Vector& batch, std::size_t index) {
                // A bool is a byte in lanes, and must be stored as 0 or 1.
                const bool is_bool = field_infos<T>[index].type == FieldType::boolean;
                store_lanes(is_bool ? xsimd::min(batch, Vector(1)) : batch, rows_.detail_columns[index], rows_);
            });
        }
    }

    [[nodiscard]] Lanes<std::remove_const_t<T>>& staged_argument() noexcept { return lanes_; }

private:
    Lanes<std::remove_const_t<T>> lanes_;
    RowRange rows_;
};

/// How many rows a batch holds when each field is `Bytes` wide.
template <std::size_t Bytes>
inline constexpr std::size_t lane_count = vector_bytes / Bytes;

template <Split T>
struct LanesParameter : ColumnParameter<T, lanes_form> {
    static_assert(FieldsOf<T>::one_width, "the lanes form needs fields of one width: split the component, or write "
                                          "this system in row or chunk form");
    static constexpr std::size_t detail_lane_count = lane_count<sizeof(typename FieldsOf<T>::FirstField)>;

    static StagedLanes<T> fetch(ParameterBase::NoCursor /*cursor*/, RowRange rows) noexcept {
        return StagedLanes<T>(rows);
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

template <detail::Split T>
struct Parameter<Lanes<T>&> : detail::LanesParameter<T> {};

template <detail::Split T>
struct Parameter<Lanes<T>> : detail::LanesParameter<const T> {};

} // namespace shoal
