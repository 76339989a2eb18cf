#pragma once

// Tracks which entities are an index's members and where they are, and reports what has changed since its last update.

#include "hierarchy/hierarchy.hpp"

#include <shoal/spatial/detail/index/shapes.hpp>
#include <shoal/spatial/detail/upkeep/cores.hpp>
#include <shoal/spatial/upkeep.hpp>

#include <memory>

namespace shoal::detail {

/// Wraps state that is valid for one object in one world. A copy starts afresh, and so compares everything once.
template <std::default_initializable T>
struct ResetOnCopy : T {
    ResetOnCopy() = default;
    ResetOnCopy(const ResetOnCopy& /*other*/) noexcept : T() {}
    ResetOnCopy& operator=(const ResetOnCopy& /*other*/) noexcept { // NOLINT(bugprone-unhandled-self-assignment)
        static_cast<T&>(*this) = T();
        return *this;
    }
    ~ResetOnCopy() = default;
};

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class IndexUpdater {
public:
    struct Changes {
        /// The mirror started from nothing, so the table must be rebuilt.
        bool is_first;
        bool may_carry_new_values;
    };

    explicit IndexUpdater(MemberRules rules) : rules_(std::move(rules)) {}

    /// Catches up with the world, and calls `apply` if anything may have changed.
    void update(const Storage& storage, const LoopRunner& runner, FunctionRef<void(Changes)> apply);

    // These are valid from the start of `apply` until the world changes.
    [[nodiscard]] const Storage& storage() const noexcept { return *state_.storage; }
    [[nodiscard]] RowView rows() const noexcept { return RowView(storage()); }
    [[nodiscard]] const MemberRows& members() const noexcept { return state_.members; }
    [[nodiscard, gnu::always_inline]] Shape<Real, Dim> shape_at(Location location) const noexcept {
        const auto& rows = mirror_.rows_of(location.archetype);
        const std::size_t first_extent = rules_.position->fields.size();
        Shape<Real, Dim> shape{};
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            shape.centre[axis] = rows.columns[axis][location.row];
            if (rules_.extent != nullptr) {
                shape.half_sizes[axis] =
                    rows.columns[std::min(first_extent + axis, rows.columns.size() - 1)][location.row];
            }
        }
        if (const auto* world = rules_.is_nested ? hierarchy_.world_transform(rows.entities[location.row]) : nullptr) {
            shape.centre = world->translation();
        }
        return shape;
    }
    /// Throws unless the entity is a member.
    [[nodiscard]] LocalTransform<Real, Dim> world_transform(Entity entity) const;

    [[nodiscard]] const MemberRules& rules() const noexcept { return rules_; }
    [[nodiscard]] ExtentKind extent_kind() const noexcept;
    /// The mirror's columns are the position's fields, and then the extent's.
    [[nodiscard]] const RowMirror<Real>& mirror() const noexcept { return mirror_; }
    [[nodiscard]] const Hierarchy<Real, Dim>& hierarchy() const noexcept { return hierarchy_; }
    [[nodiscard]] UpkeepCounts counts() const noexcept {
        return {.lists_rebuilt = hierarchy_.tree().lists_rebuilt(), .members_placed = members_placed_};
    }

    /// False before the first update, and after one that threw.
    [[nodiscard]] bool is_intact() const noexcept { return is_intact_; }
    /// Saves or loads all that it knew at its last update.
    void serialize(Archive& archive);

private:
    /// While these stay the same, nothing that the index reads has changed.
    struct Versions {
        WorldVersion places;
        std::uint64_t links = 0;
        std::uint64_t carried = 0;

        friend bool operator==(const Versions&, const Versions&) = default;
    };

    struct State {
        const Storage* storage = nullptr;
        /// Tells that world from another at the same address, to which the index may have been moved.
        std::weak_ptr<const Storage> identity;
        MemberRows members;
        BlockTracker seen_by_mirror;
        BlockTracker seen_by_hierarchy;
        Versions versions;
        /// The version of the members' match that the mirror has seen.
        std::uint64_t match_version = 0;
    };

    [[nodiscard]] std::vector<const TypeInfo*> followed_types() const;
    [[nodiscard]] Versions versions_in(const Storage& storage) const;
    void catch_up(const Storage& storage, const LoopRunner& runner, const Versions& now);

    MemberRules rules_;
    RowMirror<Real> mirror_;
    Hierarchy<Real, Dim> hierarchy_;
    std::uint64_t members_placed_ = 0;
    /// The world's count at the last update.
    std::uint64_t trims_ = 0;
    bool is_intact_ = false;
    ResetOnCopy<State> state_;
};

} // namespace shoal::detail
