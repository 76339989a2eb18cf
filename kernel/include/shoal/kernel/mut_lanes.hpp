#pragma once

#include <shoal/kernel/lanes.hpp>

#include <bit>

namespace shoal {
namespace detail {
inline namespace SHOAL_DETAIL_ISA {

/// An unsigned integer as wide as T's fields.
template <Split T>
using LaneBits = UnsignedOfWidth<sizeof(typename FieldsOf<T>::FirstField)>;

/// Masks over lanes of one width have the same bits, whatever the lanes' type.
template <class To, class From>
xsimd::batch_bool<To> mask_as(const xsimd::batch_bool<From>& mask) noexcept {
    static_assert(sizeof(To) == sizeof(From), "a mask must come from comparing fields as wide as the component's");
    return std::bit_cast<xsimd::batch_bool<To>>(mask);
}

template <Split T>
class StagedMutLanes;

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

/// Lanes of which only those that are written count as changed. A mask is what comparing two batches gives.
template <detail::Split T>
class Mut<Lanes<T>> {
    using Bits = detail::LaneBits<T>;
    using Mask = xsimd::batch_bool<Bits>;

public:
    const Lanes<T>* operator->() const noexcept { return lanes_; }
    const Lanes<T>& operator*() const noexcept { return *lanes_; }

    /// Marks every lane as changed, and gives them to be written.
    [[nodiscard]] Lanes<T>& write() const noexcept {
        *written_ = xsimd::batch<Bits>(0) == xsimd::batch<Bits>(0);
        return *lanes_;
    }
    /// Writes and marks the lanes in which `mask` is true.
    template <class Scalar>
    void set_where(const xsimd::batch_bool<Scalar>& mask, const Lanes<T>& values) const noexcept {
        detail::visit_fields<T>(*lanes_, values, [&]<class Vector>(Vector& field, const Vector& value, std::size_t) {
            field = xsimd::select(detail::mask_as<typename Vector::value_type>(mask), value, field);
        });
        *written_ = *written_ | detail::mask_as<Bits>(mask);
    }
    /// Writes and marks the lanes in which `values` is different.
    void set_if_different(const Lanes<T>& values) const noexcept {
        using Vector = xsimd::batch<Bits>;
        Vector difference(0);
        detail::visit_fields<T>(*lanes_, values, [&](const auto& field, const auto& value, std::size_t) {
            difference = difference | (std::bit_cast<Vector>(field) ^ std::bit_cast<Vector>(value));
        });
        *written_ = *written_ | (difference != Vector(0));
        *lanes_ = values;
    }
    /// Gives them to be written without any reader of changes finding out.
    [[nodiscard]] Lanes<T>& unmarked() const noexcept { return *lanes_; }

private:
    friend detail::StagedMutLanes<T>;

    Mut(Lanes<T>& lanes, Mask& written) noexcept : lanes_(&lanes), written_(&written) {}

    Lanes<T>* lanes_;
    Mask* written_;
};

namespace detail {
inline namespace SHOAL_DETAIL_ISA {

template <Split T>
class StagedMutLanes {
    using Bits = LaneBits<T>;
    using Vector = xsimd::batch<Bits>;

public:
    StagedMutLanes(Stamp now, RowRange rows) noexcept : lanes_(rows), rows_(rows), now_(now) {}
    StagedMutLanes(const StagedMutLanes&) = delete;
    StagedMutLanes& operator=(const StagedMutLanes&) = delete;
    ~StagedMutLanes() {
        Stamp* stamps = stamps_of<T>(rows_);
        if (rows_.count == Vector::size && rows_.skipped == 0) {
            stamp_all_lanes(stamps);
            return;
        }
        const LaneArray<Bits> written = lanes_of(xsimd::select(written_, Vector(1), Vector(0)));
        for_each_bit(low_bits(rows_.count) & ~rows_.skipped, 0,
                     [&](std::size_t lane) { stamps[lane] = written[lane] != 0 ? now_ : stamps[lane]; });
    }

    [[nodiscard]] Mut<Lanes<T>>& staged_argument() noexcept { return argument_; }

private:
    /// One masked vector store. Lanes of another width than a stamp's are left for the compiler to convert.
    void stamp_all_lanes(Stamp* stamps) const noexcept {
        if constexpr (sizeof(Bits) == sizeof(Stamp)) {
            auto* cells = reinterpret_cast<Bits*>(stamps);
            xsimd::select(written_, Vector(static_cast<Bits>(now_)), Vector::load_aligned(cells)).store_aligned(cells);
        } else {
            const LaneArray<Bits> written = lanes_of(xsimd::select(written_, Vector(1), Vector(0)));
            for (std::size_t lane = 0; lane < Vector::size; ++lane) {
                stamps[lane] = written[lane] != 0 ? now_ : stamps[lane];
            }
        }
    }

    StagedLanes<T> lanes_;
    xsimd::batch_bool<Bits> written_ = Vector(0) != Vector(0);
    Mut<Lanes<T>> argument_{lanes_.staged_argument(), written_};
    RowRange rows_;
    Stamp now_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

template <detail::Split T>
struct Parameter<Mut<Lanes<T>>> : detail::StampingParameter<T, detail::lanes_form> {
    static constexpr std::size_t detail_lane_count = detail::LanesParameter<T>::detail_lane_count;

    static detail::StagedMutLanes<T> fetch(detail::Stamp now, RowRange rows) noexcept { return {now, rows}; }
};

} // namespace shoal
