#pragma once

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/kernel/detail/support/owning_pointer.hpp>
#include <shoal/kernel/entity.hpp>

#include <optional>

namespace shoal::detail {

class LinkTable;
class LinkCutForest;
class TopologicalOrder;

/// Tells the entities that a batch of commands has despawned so far. They keep their links until it ends.
class DyingTest {
public:
    /// None is dying.
    DyingTest() = default;
    explicit DyingTest(FunctionRef<bool(Entity)> test) noexcept : test_(test) {}

    [[nodiscard]] bool may_pass() const noexcept { return test_.has_value(); }
    bool operator()(Entity entity) const { return test_ && (*test_)(entity); }

private:
    std::optional<FunctionRef<bool(Entity)>> test_;
};

/// Finds out whether a new link of an acyclic relation would close a loop. A plain search does for most worlds. Once
/// long searches have cost as much as an index would, it builds one: link-cut trees for an exclusive relation, and a
/// topological order for any other. The answers are the same either way, so no copy or snapshot has the index.
class CycleCheck {
public:
    CycleCheck() noexcept;
    CycleCheck(const CycleCheck&) = delete;
    CycleCheck& operator=(const CycleCheck&) = delete;
    ~CycleCheck();

    /// No loop leads through the dying. Each new link must have been asked about, just before it is attached.
    [[nodiscard]] bool closes_loop(const LinkTable& table, Entity source, Entity target, const DyingTest& is_dying);

    void note(Entity source, Entity target, bool is_attached) noexcept {
        if (forest_) [[unlikely]] {
            edit_forest(source, target, is_attached);
        }
    }
    /// For when links come that it wasn't asked about.
    void drop_index() noexcept;

private:
    /// Empty if `most_steps` did not settle it.
    [[nodiscard]] std::optional<bool> search(const LinkTable& table, Entity source, Entity target,
                                             const DyingTest& is_dying, std::size_t most_steps);
    [[nodiscard]] bool ask_forest(const LinkTable& table, Entity source, Entity target, const DyingTest& is_dying);
    void build_index(const LinkTable& table, const DyingTest& is_dying);
    void edit_forest(Entity source, Entity target, bool is_attached) noexcept;

    OwningPointer<LinkCutForest> forest_;
    OwningPointer<TopologicalOrder> order_;
    /// What long searches have cost since there last was an index.
    std::size_t searched_ = 0;
    /// How many more edits the forest is kept up for, unless it is needed meanwhile.
    std::size_t edits_left_ = 0;
};

} // namespace shoal::detail
