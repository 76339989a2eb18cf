#pragma once

// The entities that an index or a neighbour list holds, numbered in storage order.

#include <shoal/kernel/detail/iteration/row_selector.hpp>
#include <shoal/kernel/detail/iteration/signature.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>

#include <optional>

namespace shoal::detail {

/// Changes whenever the rows or values that a list was built from may have. The default value matches no world.
struct WorldVersion {
    std::uint64_t structure = 0;
    std::uint64_t writes = 0;
    const Storage* world = nullptr;

    friend bool operator==(const WorldVersion&, const WorldVersion&) = default;
};

/// The members in one block of rows.
struct MemberBlock {
    const Storage& storage;
    const Archetype& archetype;
    std::size_t block;
    std::size_t first_member;
    /// Null if every row is a member.
    const RowMask* selection;
    std::span<const Entity> member_entities;

    [[nodiscard]] std::span<const Entity> entities() const noexcept { return member_entities; }

    /// Copies one of a plain component's columns, a cell for each member.
    void copy_cells(ComponentView component, std::size_t field, std::byte* cells) const noexcept;
};

class MemberRows {
public:
    /// Numbers one block's members.
    struct Numbering {
        std::size_t first_member;
        const RowMask* selection;

        [[nodiscard]] bool has(std::size_t row) const noexcept { return selection == nullptr || selection->has(row); }
        [[nodiscard]] std::size_t member_in(std::size_t row) const noexcept {
            return first_member + (selection != nullptr ? selection->count(row) : row);
        }
    };

    /// Does nothing if the world's structure is unchanged.
    void update(const Storage& storage, const RowFilter& filter, const LoopRunner& runner);

    [[nodiscard]] std::size_t size() const noexcept {
        return selector_.is_needed() ? first_members_.back() : match_.row_count();
    }
    /// Returns the numbering of a block of another match, unless its archetype is not in this one.
    [[nodiscard]] std::optional<Numbering> numbering(const MatchedArchetype& other, std::size_t block) const noexcept;
    /// Calls `task` in parallel for each block that has members.
    void for_each_block(FunctionRef<void(const MemberBlock&)> task) const;

    [[nodiscard]] const Match& match() const noexcept { return match_; }
    [[nodiscard]] Numbering own_numbering(const MatchedArchetype& matched, std::size_t block) const noexcept;
    [[nodiscard]] const Storage& storage() const noexcept { return *storage_; }
    [[nodiscard]] const LoopRunner& runner() const noexcept { return *runner_; }

private:
    void visit_in_parallel(FunctionRef<void(const MatchedArchetype&, std::size_t)> task) const;

    const Storage* storage_ = nullptr;
    const LoopRunner* runner_ = nullptr;
    std::uint64_t version_ = 0;
    Match match_;
    RowSelector selector_;
    /// These two are by block, and are used only if a sparse component decides who is a member.
    std::vector<RowMask> selections_;
    std::vector<std::size_t> first_members_;
};

} // namespace shoal::detail
