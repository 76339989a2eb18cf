#pragma once

// The candidates that a group of slots shares in a sweep over all pairs.

#include <shoal/spatial/detail/index/scan.hpp>
#include <shoal/spatial/detail/pairs/hit_packer.hpp>
#include <shoal/spatial/detail/pairs/slot_group.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// Holds a group's members and then the points around them, contiguously, so that each member tests them in one loop.
/// Each has a tag that identifies it.
template <class Real, std::size_t Dim>
class Candidates {
    using Point = std::array<Real, Dim>;

public:
    static constexpr std::size_t most = 1024;

    void clear() noexcept { count_ = 0; }

    void add_member(const Point& point, std::uint32_t tag) noexcept {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            coordinates_[axis][count_] = point[axis];
        }
        tags_[count_++] = tag;
    }

    /// Adds those of a list that pass a test, or returns false if they are too many. `pack_tags(lanes, step, tags)`
    /// writes the tags of a step's set lanes.
    bool add_passing(const NearBoxTest<Real, Dim> test, const TileList& list, const auto& pack_tags) noexcept {
        constexpr std::size_t tiles = tiles_per_step<NearBoxTest<Real, Dim>>;
        const PassedLanes passed = test_tiles(test, list);
        std::size_t count = count_;
        for (std::size_t i = 0; i < list.size; i += tiles) {
            if (count > most) [[unlikely]] {
                return false;
            }
            const unsigned lanes = passed[i];
            const TileStep<tiles> taken = list.step<tiles>(i);
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                pack_column(lanes, test.tiles, taken, axis, &coordinates_[axis][count]);
            }
            pack_tags(lanes, taken, &tags_[count]);
            count += static_cast<std::size_t>(std::popcount(lanes));
        }
        count_ = std::min(count, most);
        return count <= most;
    }

    /// Pads the arrays, once the last candidate has been added.
    void close() noexcept {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            std::fill_n(&coordinates_[axis][count_], padding, std::numeric_limits<Real>::quiet_NaN());
        }
        std::fill_n(&tags_[count_], padding, 0);
    }

    [[nodiscard]] std::span<std::uint32_t> tags() noexcept { return {tags_.data(), count_}; }
    [[nodiscard]] std::uint32_t tag(std::size_t member) const noexcept { return tags_[member]; }

    /// Calls `visit(tag, offset)` for those within `radius` of a member, until it returns false. `skipped` has a bit
    /// for each member to leave out.
    [[nodiscard]] bool visit_near(std::size_t member, std::uint32_t skipped, Real radius,
                                  const std::predicate<std::uint32_t, const Point&> auto& visit) const {
        Point centre;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            centre[axis] = coordinates_[axis][member];
        }
        HitPacker::Numbers<most + padding> hits;
        HitPacker::Tags<most + padding> hit_tags;
        HitPacker packer(tags_.data(), hits.data(), hit_tags.data());
        // Hits are stored a step late. Some machines let no load overtake a store until it is known where that goes.
        HitPacker::Masks masks = test_step(centre, radius, 0, skipped);
        for (std::size_t first = step; first < largest_group; first += step) {
            packer.add(std::exchange(masks, test_step(centre, radius, first, skipped >> first)));
        }
        for (std::size_t first = largest_group, end = count_; first < end; first += step) {
            packer.add(std::exchange(masks, test_step(centre, radius, first, 0)));
        }
        packer.add(masks);
        for (std::size_t i = 0; i < packer.size(); ++i) {
            Point offset;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                offset[axis] = coordinates_[axis][hits[i]] - centre[axis];
            }
            if (!visit(packer.tag(i), offset)) {
                return false;
            }
        }
        return true;
    }

private:
    static constexpr std::size_t step = HitPacker::step;
    static constexpr std::size_t padding = largest_group;
    static_assert(largest_group % step == 0);

    [[nodiscard]] HitPacker::Masks test_step(const Point& centre, Real radius, std::size_t first,
                                             std::uint32_t skipped) const noexcept {
        using Vector = xsimd::batch<Real>;
        HitPacker::Masks masks{};
#pragma GCC unroll 16
        for (std::uint32_t lane = 0; lane < step; lane += Vector::size) {
            const Vector sum = sum_of_squares<Dim>([&](std::size_t axis) {
                return Vector(centre[axis]) - Vector::load_aligned(&coordinates_[axis][first + lane]);
            });
            const unsigned passed = lane_bits(sum <= Vector(radius * radius)) & ~(skipped >> lane);
            masks[lane / HitPacker::lanes_per_mask] |=
                static_cast<HitPacker::Mask>(passed << (lane % HitPacker::lanes_per_mask));
        }
        return masks;
    }

    alignas(cache_line) std::array<std::array<Real, most + padding>, Dim> coordinates_;
    std::array<std::uint32_t, most + padding> tags_;
    std::size_t count_ = 0;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
