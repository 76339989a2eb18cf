#pragma once

// Area-of-interest management: who has come into an observer's range, and who has left it.

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/detail/support/isa.hpp>
#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/kernel/entity.hpp>

#include <span>
#include <vector>

namespace shoal {

/// A component for an observer: the entities in its range, and those that came and went at the last `update`. Each
/// list is sorted by handle. It allocates only to hold more than it ever has.
class InterestSet {
public:
    /// The range is what `index.within(centre, radius, ...)` finds. If given, `accept(neighbor)` narrows it.
    template <class Index, std::predicate<const typename Index::Neighbor&> Accept, class = detail::Isa>
    void update(const Index& index, const typename Index::Point& centre, typename Index::Real radius, Accept accept) {
        found_.clear();
        index.within(centre, radius, [&](const typename Index::Neighbor& neighbor) {
            if (accept(neighbor)) {
                found_.push_back(neighbor.entity);
            }
        });
        take_found();
    }
    template <class Index, class = detail::Isa>
    void update(const Index& index, const typename Index::Point& centre, typename Index::Real radius) {
        update(index, centre, radius, [](const typename Index::Neighbor&) { return true; });
    }

    [[nodiscard]] std::span<const Entity> members() const noexcept { return {members_.data(), members_.size()}; }
    [[nodiscard]] std::span<const Entity> entered() const noexcept { return {entered_.data(), entered_.size()}; }
    /// Those that have died or left the index are among them.
    [[nodiscard]] std::span<const Entity> left() const noexcept { return {left_.data(), left_.size()}; }

    friend void shoal_serialize(Archive& archive, InterestSet& set) { set.serialize(archive); }

    [[nodiscard]] static const detail::Tiling& detail_tiling() noexcept {
        static constexpr detail::Tiling tiling{.refusal =
                                                   "it keeps handles, which mean nothing in another tile: "
                                                   "keep the GlobalId of each neighbour in a component of your own"};
        return tiling;
    }

private:
    void take_found();
    void serialize(Archive& archive);

    std::vector<Entity> members_;
    std::vector<Entity> entered_;
    std::vector<Entity> left_;
    std::vector<Entity> found_;
};

} // namespace shoal
