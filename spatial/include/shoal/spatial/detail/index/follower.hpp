#pragma once

// Keeps track of who an index's members are and where, and reports what has changed.

#include <shoal/spatial/detail/hierarchy/hierarchy.hpp>
#include <shoal/spatial/detail/index/shapes.hpp>
#include <shoal/spatial/upkeep.hpp>

namespace shoal::detail {

/// An index's declaration, without its types.
struct MemberRules {
    RowFilter filter;
    /// A `LocalTransform` if `is_nested`.
    const TypeInfo* position = nullptr;
    bool is_nested = false;
    const TypeInfo* extent = nullptr;
    std::vector<const TypeInfo*> carried{}; // NOLINT(readability-redundant-member-init): it may be left out.
};

/// What holds for one object in one world. A copy starts afresh, and so compares everything once.
template <std::default_initializable T>
struct Uncopied : T {
    Uncopied() = default;
    Uncopied(const Uncopied& /*other*/) noexcept : T() {}
    Uncopied& operator=(const Uncopied& /*other*/) noexcept { // NOLINT(bugprone-unhandled-self-assignment)
        static_cast<T&>(*this) = T();
        return *this;
    }
    ~Uncopied() = default;
};

[[noreturn]] void throw_not_refreshed(const char* what);

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class Follower {
public:
    struct Changes {
        /// Nothing that came before can be relied on.
        bool is_first;
        bool may_carry_new_values;
    };

    explicit Follower(MemberRules rules) : rules_(std::move(rules)) {}

    /// Catches up and calls `apply` if anything may have changed, unless it is held already: a visitor that asks again
    /// gets what its running lookup sees.
    void hold(const Storage& storage, const LoopRunner& runner, FunctionRef<void(Changes)> apply);
    void hold(const Storage& storage, const LoopRunner& runner) {
        hold(storage, runner, [](Changes) {});
    }
    void release() noexcept { --state_.holders; }
    [[nodiscard]] bool is_held() const noexcept { return state_.holders != 0; }

    // These need it to be held, or to be inside `apply`.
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
    /// Throws unless it is a member.
    [[nodiscard]] LocalTransform<Real, Dim> world_transform(Entity entity) const;

    [[nodiscard]] const MemberRules& rules() const noexcept { return rules_; }
    [[nodiscard]] ExtentKind extent_kind() const noexcept;
    /// Its columns are the position's fields, and then the extent's.
    [[nodiscard]] const RowMirror<Real>& mirror() const noexcept { return mirror_; }
    [[nodiscard]] const Hierarchy<Real, Dim>& hierarchy() const noexcept { return hierarchy_; }
    [[nodiscard]] UpkeepCounts counts() const noexcept {
        return {.lists_rebuilt = hierarchy_.tree().lists_rebuilt(), .members_placed = members_placed_};
    }

    /// False before the first update, and after one that threw.
    [[nodiscard]] bool is_intact() const noexcept { return is_intact_; }
    /// All that it knew at its last update.
    void serialize(Archive& archive);

private: /// While these stay the same, so does the world.
    struct Versions {
        Freshness places;
        std::uint64_t links = 0;
        std::uint64_t carried = 0;

        friend bool operator==(const Versions&, const Versions&) = default;
    };

    struct State {
        const Storage* storage = nullptr;
        MemberRows members;
        SeenBlocks seen_by_mirror;
        SeenBlocks seen_by_hierarchy;
        Versions versions;
        std::size_t holders = 0;
    };

    [[nodiscard]] std::vector<const TypeInfo*> followed_types() const;
    [[nodiscard]] Versions versions_in(const Storage& storage) const;
    void catch_up(const Storage& storage, const LoopRunner& runner, bool may_be_relinked);

    MemberRules rules_;
    RowMirror<Real> mirror_;
    Hierarchy<Real, Dim> hierarchy_;
    std::uint64_t members_placed_ = 0;
    /// The world's count at the last update.
    std::uint64_t trims_ = 0;
    bool is_intact_ = false;
    Uncopied<State> state_;
};

} // namespace shoal::detail
