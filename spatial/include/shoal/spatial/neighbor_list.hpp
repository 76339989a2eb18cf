#pragma once

#include <shoal/spatial/detail/member_rows.hpp>
#include <shoal/spatial/detail/members.hpp>
#include <shoal/spatial/detail/scan.hpp>
#include <shoal/spatial/detail/seen_blocks.hpp>
#include <shoal/spatial/options.hpp>

#include <atomic>
#include <vector>

namespace shoal {
namespace detail {

/// Checks the options, and gives those of the hash that builds the lists.
[[nodiscard]] SpatialOptions hash_options_for(const NeighborListOptions& options);

template <class List>
class NeighborRow;

struct ListAccess;

} // namespace detail

/// Verlet lists: for each entity that has a `Position` and passes the filters, those within the cutoff and the skin.
/// Insert it as a resource and take `Neighbors<List>` in a system. It is rebuilt before any pair could be missed.
template <detail::PositionComponent Position, detail::Filter... Filters>
class NeighborList {
public:
    NeighborList() : NeighborList(NeighborListOptions{}) {}
    explicit NeighborList(const NeighborListOptions& options)
        : options_(options), table_(detail::hash_options_for(options)) {}

    /// How many times the lists were built. If that is nearly every step, widen the skin.
    [[nodiscard]] std::uint64_t builds() const noexcept { return builds_; }

    /// The contents are no part of a world's hash. A snapshot has the positions that they were built from.
    friend void shoal_serialize(Archive& archive, NeighborList& list) { list.serialize(archive); }

private:
    friend detail::ListAccess;
    friend detail::NeighborRow<NeighborList>;

    using Real = detail::RealOf<Position>;
    using Point = detail::PointOf<Position>;

    static constexpr std::size_t members_per_piece = 256;

    /// The lists of consecutive members, end to end. Each is built by one task.
    struct Piece {
        detail::Buffer<std::uint32_t> others;
        std::array<std::size_t, members_per_piece + 1> starts{};
    };

    [[nodiscard]] std::span<const std::uint32_t> list_of(std::size_t member) const noexcept {
        const Piece& piece = pieces_[member / members_per_piece];
        const std::size_t* start = &piece.starts[member % members_per_piece];
        return {piece.others.data() + start[0], start[1] - start[0]};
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
            table_ = decltype(table_)(detail::hash_options_for(options_));
            table_.rebuild({built_at_}, LoopRunner{});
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
            detail::resize_for_overwrite(built_at_, points_.size());
            detail::run_in_pieces(members.runner(), points_.size(), detail::points_per_task,
                                  [this](std::size_t first, std::size_t last) {
                                      std::copy_n(&points_[first], last - first, &built_at_[first]);
                                  });
            table_.rebuild({built_at_}, members.runner());
            ++builds_;
        }
        // A list that was loaded gets its pieces here, so that they come from the same instructions as before.
        if (!lasts || pieces_.empty()) {
            build_pieces<Isa>(members.runner());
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

    template <class Isa>
    void build_pieces(const LoopRunner& runner) {
        pieces_.resize(detail::divide_up(points_.size(), members_per_piece));
        detail::run_in_pieces(runner, points_.size(), members_per_piece,
                              [this](std::size_t first, std::size_t last) { build_piece<Isa>(first, last); });
    }

    template <class Isa>
    SHOAL_DETAIL_FLATTEN void build_piece(std::size_t first, std::size_t last) {
        Piece& piece = pieces_[first / members_per_piece];
        const std::uint32_t* members = table_.indices().data();
        const auto reach = static_cast<Real>(options_.cutoff + options_.skin);
        std::size_t end = 0;
        const auto make_room = [&](std::size_t more) {
            if (piece.others.size() < end + more) {
                piece.others.resize(end + more + (end / 2));
            }
        };
        for (std::size_t member = first; member < last; ++member) {

            const auto append = [&](detail::Slots slots) {
                make_room(slots.size());
                std::uint32_t* others = piece.others.data();
                std::size_t count = end;
                for (const std::uint32_t slot : slots) {
                    others[count] = members[slot];
                    count += members[slot] != member ? 1 : 0;
                }
                end = count;
                return true;
            };
            if (detail::is_finite(built_at_[member])) {
                const detail::BallTest test(table_, built_at_[member], reach);
                detail::Scan(table_, members).run(test, test.region(), append);
            }
            piece.starts[member - first + 1] = end;
        }
        // The last list's last vector reads on into here.
        make_room(detail::load_slack);
        std::fill_n(&piece.others[end], detail::load_slack, 0);
    }

    NeighborListOptions options_;
    detail::PointTable<Real, std::tuple_size_v<Point>> table_;
    detail::Buffer<Entity> entities_;
    /// Wrapped into the box. Whole points, so that reaching a neighbour costs one cache line.
    detail::Buffer<Point> points_;
    detail::Buffer<Point> built_at_;
    std::vector<Piece> pieces_;
    detail::Freshness freshness_;
    std::uint64_t builds_ = 0;
    bool is_built_ = false;
};

} // namespace shoal
