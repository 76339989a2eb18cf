#pragma once

// The links of one relation. Each is a node in two doubly linked lists, its source's and its target's, in the order
// in which they were made, and a hash finds it from its two ends. So linking, testing and unlinking cost the same at
// any fan-out, and no archetype knows of them. A detached node remembers its neighbours, which makes undoing exact.

#include "link_cycles.hpp"
#include "sorted_links.hpp"
#include "types/type_registry.hpp"

#include <shoal/kernel/detail/storage/content_tag.hpp>
#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/support/paged_array.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/relation_rules.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace shoal::detail {

inline constexpr std::array both_ends{as_source, as_target};

inline constexpr RelationRules child_of_rules{
    .exclusive = true, .acyclic = true, .on_target_death = OnTargetDeath::despawn_source};

/// The rules of a relation that was never declared.
inline RelationRules built_in_rules(const TypeInfo& relation) {
    return same_type(relation, type_info_of<ChildOf>) ? child_of_rules : RelationRules{};
}

/// The links that one `relate` or `unrelate` attached and detached, or `not_found`.
struct LinkEdit {
    LinkId added = not_found;
    LinkId removed = not_found;
};

class LinkTable {
public:
    using List = LinkList;

    LinkTable(const TypeInfo& type, const RelationRules& rules);
    LinkTable(const LinkTable& other);
    LinkTable& operator=(const LinkTable&) = delete;
    ~LinkTable();

    [[nodiscard]] const TypeInfo& type() const noexcept { return *type_; }
    [[nodiscard]] const RelationRules& rules() const noexcept { return rules_; }
    /// Throws if there are links under other rules.
    void set_rules(const RelationRules& rules);
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    /// How many links its memory has room for.
    [[nodiscard]] std::size_t capacity() const noexcept { return links_.capacity(); }

    /// How many entities have a link at this end.
    [[nodiscard]] std::size_t linked_count(LinkEnd end) const noexcept { return linked_counts_[end]; }
    /// Every id is below this.
    [[nodiscard]] std::size_t id_count() const noexcept { return links_.size(); }
    [[nodiscard]] bool is_attached(LinkId link) const noexcept { return links_[link].is_attached; }

    /// Any number of threads may call it at once, while no link changes.
    [[nodiscard]] const SortedLinks& sorted(LinkEnd end, const LoopRunner& runner) const {
        sorted_[end].catch_up(*this, end, runner);
        return sorted_[end];
    }

    /// The entity must be alive.
    [[nodiscard]] List list_of(Entity entity, LinkEnd end) const noexcept { return lists_[end].get(entity.index); }
    [[nodiscard]] LinkId next(LinkId link, LinkEnd end) const noexcept { return links_[link].next[end]; }
    [[nodiscard]] LinkId previous(LinkId link, LinkEnd end) const noexcept { return links_[link].previous[end]; }
    [[nodiscard]] Entity entity(LinkId link, LinkEnd end) const noexcept { return links_[link].ends[end]; }
    /// A payload stays where it is until its link is released. For a tag, the address has nothing behind it.
    [[nodiscard]] void* payload(LinkId link) const noexcept {
        return payloads_[type_->is_tag ? 0 : link / payloads_per_page].get() +
               (type_->is_tag ? 0 : (link % payloads_per_page) * type_->size);
    }
    /// `not_found` if there is no such link, as with a dead entity.
    [[nodiscard]] LinkId find(Entity source, Entity target) const noexcept;

    /// Prefetches what a `relate` will read. That lies three dependent loads away, so call it for levels 0 to 2, each
    /// some time after the one before.
    void prefetch(Entity source, Entity target, unsigned level) const noexcept;
    void prefetch_list(Entity entity, LinkEnd end) const noexcept { lists_[end].prefetch(entity.index); }
    /// It may be `not_found`.
    void prefetch_link(LinkId link) const noexcept {
        if (link != not_found) {
            fetch_whole(links_[link]);
        }
    }

    /// Moves from `payload`. Each edit must be followed by `commit`, or by `undo` in reverse order. Throws if the
    /// relation is acyclic and this link would close a loop.
    [[nodiscard]] LinkEdit relate(Entity source, Entity target, void* payload, const DyingTest& is_dying = {});
    [[nodiscard]] LinkEdit unrelate(Entity source, Entity target) noexcept;
    void commit(LinkEdit edit) noexcept;
    void undo(LinkEdit edit) noexcept;
    void unlink_all(Entity entity) noexcept;

    /// Visits every link, in no order that a result may depend on.
    void for_each(FunctionRef<void(LinkId)> visit) const;
    /// It moves with every change.
    [[nodiscard]] std::uint64_t version() const noexcept { return version_; }
    [[nodiscard]] ContentTag& tag() const noexcept { return tag_; }
    void trim();
    void validate() const;

private:
    friend LinkView;

    using Link = LinkNode;

    [[nodiscard]] std::size_t bucket_of(Entity source, Entity target) const noexcept;
    /// What the search for a cycle reads first, by the levels of `prefetch`.
    void prefetch_climb(Entity target, unsigned level) const noexcept;
    void make_room(Entity source, Entity target);
    void refuse_cycle(Entity source, Entity target, const DyingTest& is_dying);
    void add_free_link();
    void chain(LinkId link) noexcept;
    /// Points a detached link at the end of an entity's list.
    void place_last(LinkId link, LinkEnd end, Entity entity) noexcept;
    /// Puts a link between the neighbours that it points at. True if the list was empty.
    [[nodiscard]] bool enlist(LinkId link, LinkEnd end) noexcept;
    /// True if the list is now empty.
    [[nodiscard]] bool delist(LinkId link, LinkEnd end) noexcept;
    void attach(LinkId link) noexcept;
    void detach(LinkId link) noexcept;
    void release(LinkId link) noexcept;

    const TypeInfo* type_;
    RelationRules rules_;
    Buffer<Link> links_;
    std::array<PagedArray<List>, 2> lists_;
    /// The hash table from two ends to their link. An exclusive relation needs none, since a source has one link.
    std::vector<LinkId> buckets_;
    std::vector<Allocation> payloads_;
    LinkId first_free_ = not_found;
    std::size_t size_ = 0;
    std::array<std::size_t, 2> linked_counts_{};
    mutable std::array<SortedLinks, 2> sorted_;
    CycleCheck cycle_check_;
    std::uint64_t version_ = 0;
    mutable ContentTag tag_;
};

} // namespace shoal::detail
