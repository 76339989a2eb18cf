#pragma once

// Builds half lists, a group of slots at a time. A list may hold a pair that is slightly too far apart, since each
// force measures its pair again. So a group's candidates can be floats whatever the positions' type is. They are
// measured from the group's corner in units of the reach, and are already at their nearest images.

#include <shoal/spatial/detail/index/scan.hpp>
#include <shoal/spatial/detail/pairs/candidates.hpp>
#include <shoal/spatial/detail/pairs/list_buffer.hpp>
#include <shoal/spatial/detail/pairs/tile_numbers.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// Lists, for each of some slots, the places of the later slots within reach of it.
template <class Real, std::size_t Dim>
class HalfLister {
    using Point = std::array<Real, Dim>;
    using Group = SlotGroup<Real, Dim>;

public:
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): each group fills the candidates.
    HalfLister(const PointTable<Real, Dim>& table, Real reach, TileNumbers& numbers,
               Buffer<std::uint32_t>& lists) noexcept
        : table_(table), numbers_(numbers), lists_(lists), reach_(reach), per_reach_(1 / reach) {}

    /// `ends` gets where each slot's list ends.
    SHOAL_DETAIL_FLATTEN void list(SlotRun slots, std::size_t* ends) {
        // In a smaller box, two members may see different images of one candidate.
        const bool can_share = std::ranges::min(table_.half_box()) > 2 * Group::longest_side * reach_;
        while (slots.first < slots.end) {
            const Group group(table_, slots, reach_);
            const bool shares = can_share && group.is_worth_sharing() && gather(group);
            for (; slots.first < group.slots.end; ++slots.first) {
                shares ? list_shared(slots.first - group.slots.first) : list_alone(slots.first);
                *ends++ = end_;
            }
        }
        pad_after(lists_, end_);
    }

private:
    /// Many times what floats round off the offsets, which are at most a few reaches.
    static constexpr float generous_reach = 1 + 0x1p-16F;

    [[nodiscard]] std::array<float, Dim> in_reaches(const Point& point, const Point& from) const noexcept {
        std::array<float, Dim> offset;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            offset[axis] = static_cast<float>((point[axis] - from[axis]) * per_reach_);
        }
        return offset;
    }

    /// False if there are too many.
    bool gather(const Group& group) {
        candidates_.clear();
        for (std::uint32_t slot = group.slots.first; slot < group.slots.end; ++slot) {
            candidates_.add_member(in_reaches(table_.point(slot), group.box.low), slot);
        }
        const Region region = group.box.region();
        const unsigned edges = edges_reached(table_, region);
        if (!Scan(table_, {.skipped = {0, group.slots.end}, .is_in_sweep = true})
                 .visit_tiles(region, [&](const TileList& list) { return copy_passing(group.box, edges, list); })) {
            return false;
        }
        numbers_.turn_into_places(candidates_.tags());
        candidates_.close();
        make_room_after(lists_, end_, group.slots.size() * candidates_.tags().size());
        return true;
    }

    bool copy_passing(const NearBoxTest<Real, Dim>& around, unsigned edges, const TileList& list) noexcept {
        constexpr std::size_t tile_size = Dim * tile_slots;
        alignas(cache_line) std::array<float, TileList::most_tiles * tile_size> offsets;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            write_offsets(list, axis, around.low[axis], ((edges >> axis) & 1U) != 0, &offsets[axis * tile_slots]);
        }
        const NearBoxTest<float, Dim> box{
            {offsets.data(), Dim}, {}, in_reaches(around.high, around.low), generous_reach};
        return candidates_.add_passing(box, list.renumbered(), [&](unsigned lanes, auto step, std::uint32_t* slots) {
            std::ranges::for_each(step, [&](std::size_t& tile) { tile = list.tiles[tile]; });
            pack_slots(lanes, step, slots);
        });
    }

    /// One axis of each listed tile, in reaches.
    void write_offsets(const TileList& list, std::size_t axis, Real from, bool is_at_edge,
                       float* __restrict offsets) const noexcept {
        using Vector = TileVector<Real>;
        using Floats [[gnu::vector_size(Vector::size * sizeof(float))]] = float;
        const Tiles<const Real, Dim> tiles = table_.tiles();
        const Real half_side = table_.half_box()[axis];
        for (std::size_t i = 0; i < list.size; ++i, offsets += Dim * tile_slots) {
            for (std::uint32_t lane = 0; lane < tile_slots; lane += Vector::size) {
                const Vector x = load_axis(tiles, TilePart{list.tiles[i], lane}, axis);
                const typename Vector::register_type gaps =
                    (is_at_edge ? nearest_gaps(from, x, half_side) : x - Vector(from)) * Vector(per_reach_);
                const Floats narrow = __builtin_convertvector(gaps, Floats);
                std::memcpy(offsets + lane, &narrow, sizeof(narrow));
            }
        }
    }

    void list_shared(std::uint32_t member) noexcept {
        std::uint32_t* end = lists_.data() + end_;
        static_cast<void>(candidates_.visit_near(member, (2U << member) - 1, generous_reach,
                                                 [&](std::uint32_t place, const auto& /*offset*/) {
                                                     *end++ = place;
                                                     return true;
                                                 }));
        end_ = static_cast<std::size_t>(end - lists_.data());
    }

    void list_alone(std::uint32_t slot) {
        const BallTest test(table_, table_.point(slot), reach_);
        Scan(table_, {.skipped = {0, slot + 1}, .is_in_sweep = true}).run(test, test.region(), [this](Slots slots) {
            make_room_after(lists_, end_, slots.size());
            const std::span<std::uint32_t> added(lists_.data() + end_, slots.size());
            std::ranges::copy(slots, added.begin());
            numbers_.turn_into_places(added);
            end_ += slots.size();
            return true;
        });
    }

    Candidates<float, Dim> candidates_;
    const PointTable<Real, Dim>& table_;
    TileNumbers& numbers_;
    Buffer<std::uint32_t>& lists_;
    std::size_t end_ = 0;
    Real reach_;
    Real per_reach_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
