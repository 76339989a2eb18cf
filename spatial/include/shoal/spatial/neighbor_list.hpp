#pragma once

// Verlet lists over a world's entities.

#include <shoal/kernel/archive.hpp>
#include <shoal/spatial/detail/index/members.hpp>
#include <shoal/spatial/detail/pairs/full_lists.hpp>
#include <shoal/spatial/detail/pairs/half_lists.hpp>
#include <shoal/spatial/detail/pairs/lazy_cache.hpp>
#include <shoal/spatial/detail/upkeep/member_rows.hpp>
#include <shoal/spatial/options.hpp>

#include <atomic>

namespace shoal {
namespace detail {

/// Checks the options, and gives those of the hash that builds the lists.
template <std::floating_point Real>
[[nodiscard]] SpatialOptions hash_options_for(const NeighborListOptions& options, std::size_t axes);

template <class List>
class NeighborRow;

struct ListAccess;

} // namespace detail

/// Verlet lists: for each entity that has a `Position` and passes the filters, those within the cutoff and the skin.
/// Insert it as a resource and take `Neighbors` or `NeighborForce` in a system. No pair is ever missed.
template <detail::PositionComponent Position, detail::Filter... Filters>
class NeighborList {
public:
    NeighborList() : NeighborList(NeighborListOptions{}) {}
    explicit NeighborList(const NeighborListOptions& options) : options_(options), table_(hash_options()) {}

    /// How many times the lists were built. If that is nearly every step, widen the skin.
    [[nodiscard]] std::uint64_t builds() const noexcept { return builds_; }

    /// The contents are no part of a world's hash. A snapshot has the positions that they were built from.
    friend void shoal_serialize(Archive& archive, NeighborList& list) { list.serialize(archive); }

private:
    friend detail::ListAccess;
    friend detail::NeighborRow<NeighborList>;

    using Real = detail::RealOf<Position>;
    using Point = detail::PointOf<Position>;

    struct Halves {
        detail::HalfLists lists;
        /// Here, so that the systems that take turns at the lists share it.
        detail::Buffer<Real> partial_sums;
    };

    [[nodiscard]] SpatialOptions hash_options() const {
        return detail::hash_options_for<Real>(options_, std::tuple_size_v<Point>);
    }

    void serialize(Archive& archive) {
        archive(options_.cutoff, options_.skin, options_.box);
        if (archive.is_hashing()) {
            return;
        }
        archive(builds_, is_built_);
        if (is_built_) {
            archive(entities_, built_at_);
        }
        if (archive.is_loading()) {
            detail::require_length(entities_.size(), built_at_.size());
            table_ = decltype(table_)(hash_options());
            table_.rebuild({built_at_}, LoopRunner{});
            outdate_lists();
        }
    }

    template <class Isa>
    void refresh(const detail::MemberRows& members) {
        const bool can_last = std::exchange(is_built_, false) && members.size() == entities_.size();
        detail::resize_for_overwrite(entities_, members.size());
        detail::resize_for_overwrite(points_, members.size());
        std::atomic<bool> lasts = can_last;
        members.for_each_block([&](const detail::MemberBlock& block) {
            block.read<Position>([&](std::size_t member, const Position& position) {
                points_[member] = detail::wrap_into(detail::to_point(position), table_.half_box());
            });
            if (lasts.load(std::memory_order_relaxed) && !still_covers(block)) {
                lasts.store(false, std::memory_order_relaxed);
            }
            std::ranges::copy(block.entities(), &entities_[block.first_member]);
        });
        if (!lasts) {
            outdate_lists();
            detail::resize_for_overwrite(built_at_, points_.size());
            detail::run_in_pieces(members.runner(), points_.size(), detail::points_per_task,
                                  [this](std::size_t first, std::size_t last) {
                                      std::copy_n(&points_[first], last - first, &built_at_[first]);
                                  });
            table_.rebuild({built_at_}, members.runner());
            ++builds_;
        }
        is_built_ = true;
    }

    /// Two entities that have each moved at most half the skin can't have come from outside it to inside the cutoff.
    [[nodiscard]] bool still_covers(const detail::MemberBlock& block) const noexcept {
        const auto limit = static_cast<Real>(options_.skin * options_.skin / 4);
        bool covers = true;
        std::size_t member = block.first_member;
        for (const Entity entity : block.entities()) {
            const Point moved = detail::nearest_offset(built_at_[member], points_[member], table_.half_box());
            covers = covers && entity == entities_[member] && detail::length_squared(moved) <= limit;
            ++member;
        }
        return covers;
    }

    void outdate_lists() noexcept {
        full_.outdate();
        halves_.outdate();
    }

    // The system that first needs the lists builds them, after a load too, so they come from the same instructions.
    template <class Isa>
    const detail::FullLists& full_lists(const LoopRunner& runner) {
        return full_.get([&](detail::FullLists& lists) { lists.build<Isa>(table_, built_at_, reach(), runner); });
    }
    template <class Isa>
    Halves& halves(const LoopRunner& runner) {
        return halves_.get([&](Halves& stale) { stale.lists.template build<Isa>(table_, reach(), runner); });
    }
    [[nodiscard]] Real reach() const noexcept { return static_cast<Real>(options_.cutoff + options_.skin); }

    NeighborListOptions options_;
    detail::PointTable<Real, std::tuple_size_v<Point>> table_;
    detail::Buffer<Entity> entities_;
    /// The present positions, wrapped into the box. They are whole points, so that reading a neighbour costs one cache
    /// line.
    detail::Buffer<Point> points_;
    detail::Buffer<Point> built_at_;
    detail::LazyCache<detail::FullLists> full_;
    detail::LazyCache<Halves> halves_;
    detail::WorldVersion version_;
    std::uint64_t builds_ = 0;
    bool is_built_ = false;
};

} // namespace shoal
