#pragma once

// A copy of the members' handles, positions and extents, row for row as in the world. Comparing it with the blocks that
// were written tells exactly who has arrived, moved or left, at a cost in proportion to the rows that writers visited.

#include "block_tracker.hpp"

#include <shoal/kernel/archive.hpp>
#include <shoal/spatial/detail/upkeep/member_rows.hpp>

namespace shoal::detail {

/// One column of a split component.
struct FieldId {
    ComponentView component;
    std::uint32_t field;
};

template <std::floating_point Real>
class RowMirror {
public:
    /// The copy of one archetype's rows. The handle is null in a row that is no member.
    struct Rows {
        std::vector<Entity> entities;
        std::vector<Buffer<Real>> columns;
        /// The archetype's place in storage order.
        std::size_t rank = 0;
        /// Set only during `resize`, if the archetype still has members.
        bool is_matched = false;
    };

    /// A block that was compared.
    struct Block {
        std::uint32_t archetype;
        std::uint32_t block;
        /// Members that are new to their row, or whose numbers differ.
        RowMask changed{};
        /// Rows that held another member.
        RowMask displaced{};
    };

    /// What may have happened to the members since the last update.
    enum class News : std::uint8_t { nothing, writes, moved_rows };

    void update(const Storage& storage, const MemberRows& members, BlockTracker& seen, std::span<const FieldId> fields,
                News news);

    [[nodiscard]] const Rows& rows_of(std::uint32_t archetype) const noexcept { return archetypes_[archetype]; }
    [[nodiscard]] bool is_member(Location location) const noexcept {
        return location.archetype < archetypes_.size() && location.row < rows_of(location.archetype).entities.size() &&
               rows_of(location.archetype).entities[location.row];
    }
    [[nodiscard]] bool is_member(const EntityTable& entities, Entity entity) const noexcept {
        const Location location = entities.find(entity);
        return location && is_member(location);
    }

    [[nodiscard]] RowMask members_in(std::uint32_t archetype, std::size_t block) const noexcept;

    // These describe the last update.
    [[nodiscard]] std::span<const Block> blocks() const noexcept { return blocks_; }
    /// Counts the rows that changed or that no longer hold a member.
    [[nodiscard]] std::size_t change_count() const noexcept { return change_count_; }
    /// Lists the entities that are no longer members. They are sorted, so the order doesn't depend on archetypes'
    /// numbers.
    [[nodiscard]] std::vector<Entity> departed(const EntityTable& table, const LoopRunner& runner) const;

    /// Lists all members, sorted.
    [[nodiscard]] std::vector<Entity> members() const;
    void serialize(Archive& archive, std::size_t column_count);

private:
    void resize(const MemberRows& members, std::size_t archetypes, std::size_t columns);
    void compare(RowView world, const RowMask* selection, std::span<const FieldId> fields, std::size_t index) noexcept;

    void resize_rows(Rows& rows, std::size_t size, std::size_t columns);

    std::vector<Rows> archetypes_;
    /// The archetypes that had members at the last update, so that the next need not look at any other.
    std::vector<std::uint32_t> occupied_;
    std::vector<Block> blocks_;
    /// The members that were displaced from their rows, with room for `block_rows` for each of `blocks_`.
    Buffer<Entity> displaced_;
    /// The members of rows that an archetype has lost at its end.
    std::vector<Entity> dropped_;
    std::size_t change_count_ = 0;
};

} // namespace shoal::detail
