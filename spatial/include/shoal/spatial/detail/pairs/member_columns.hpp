#pragma once

// A copy of all that a law may read of the members, in storage order and in the position's number type.

#include <shoal/spatial/detail/pairs/pair_rules.hpp>
#include <shoal/spatial/detail/upkeep/member_rows.hpp>

namespace shoal::detail {

/// The members are numbered part by part. After all comes one more, which stands for padding.
/// Positions are wrapped into the box. That of the padding, and of a member that is left out, is NaN, and so is in
/// nobody's range.
template <class Real, std::size_t Dim>
struct MemberColumns {
    /// Throws if an integer has no exact value in `Real`, or if a member would reach around the box.
    /// The entities are only counted, unless it `needs_entities`.
    void read(const PairRules& rules, std::span<const MemberRows> parts, const PairRange<Real, Dim>& range,
              bool needs_entities);
    /// Leaves the values as they come, but for the padding's.
    void resize(std::size_t members, std::size_t columns);
    /// Copies who the members are, and their first columns.
    void copy_from(const MemberColumns& other, std::size_t columns, const LoopRunner& runner);

    /// Returns the most that any member has moved since `before`, plus how much further its radius now reaches. That
    /// is infinite if the members aren't the same.
    [[nodiscard]] Real moved_since(const MemberColumns& before, const PairRange<Real, Dim>& range, bool is_sized,
                                   const LoopRunner& runner) const;

    [[nodiscard]] std::size_t size() const noexcept { return entities.size(); }
    [[nodiscard]] std::span<const Entity> in_world() const noexcept { return handles.empty() ? entities : handles; }
    [[nodiscard]] Real* column(std::size_t index) noexcept { return numbers.data() + (index * (size() + 1)); }
    [[nodiscard]] const Real* column(std::size_t index) const noexcept {
        return numbers.data() + (index * (size() + 1));
    }

    /// Their keys, by which contacts and random numbers know them. `handles` is empty if those are the same.
    Buffer<Entity> entities;
    Buffer<Entity> handles;
    Buffer<Real> numbers;
    std::array<std::size_t, member_parts + 1> part_starts{};
    std::size_t left_out = 0;
};

} // namespace shoal::detail
