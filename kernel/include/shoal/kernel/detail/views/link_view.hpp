#pragma once

// Read access to the links of one relation. Each link is a node in two doubly linked lists, its source's and its
// target's, and each list is in the order in which its links were made.

#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/support/paged_array.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/entity.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace shoal {

class LoopRunner;

namespace detail {

class LinkTable;
class SortedLinkView;
class Storage;

using LinkId = std::uint32_t;

/// Which end of its links an entity is.
enum LinkEnd : std::uint8_t { as_source, as_target };

constexpr LinkEnd opposite(LinkEnd end) noexcept { return end == as_source ? as_target : as_source; }

/// One link. Its arrays are indexed by `LinkEnd`.
struct LinkNode {
    std::array<Entity, 2> ends;
    std::array<LinkId, 2> next;
    std::array<LinkId, 2> previous;
    /// The next link in its hash bucket, or the next free node.
    LinkId next_in_chain;
    bool is_attached;
};

/// One entity's links at one end.
struct LinkList {
    LinkId first = not_found;
    LinkId last = not_found;
    std::uint32_t size = 0;

    friend bool operator==(const LinkList&, const LinkList&) = default;
};

inline constexpr std::size_t payloads_per_page = 256;

/// Valid until a link of the relation changes. A relation that the world has not met looks like one with no links.
class LinkView {
public:
    LinkView() = default;
    LinkView(const Storage& storage, const TypeInfo& relation);

    /// Whether the relation has been declared or used.
    [[nodiscard]] bool exists() const noexcept { return table_ != nullptr; }
    [[nodiscard]] bool is_exclusive() const noexcept;
    [[nodiscard]] std::size_t size() const noexcept;
    /// Counts the entities that have a link at this end.
    [[nodiscard]] std::size_t linked_count(LinkEnd end) const noexcept;

    /// The entity must be alive.
    [[nodiscard]] LinkList list_of(Entity entity, LinkEnd end) const noexcept {
        return exists() ? lists_[end].get(entity.index) : LinkList{};
    }
    [[nodiscard]] LinkId next(LinkId link, LinkEnd end) const noexcept { return nodes_[link].next[end]; }
    [[nodiscard]] Entity entity(LinkId link, LinkEnd end) const noexcept { return nodes_[link].ends[end]; }
    /// The target of a live entity's oldest link, or null if it has none.
    [[nodiscard]] Entity first_target(Entity source) const noexcept {
        const LinkId link = list_of(source, as_source).first;
        return link != not_found ? entity(link, as_target) : Entity{};
    }
    /// R must be the relation's type. All links of a tag share one address.
    template <Value R>
    [[nodiscard]] const R& payload(LinkId link) const noexcept {
        const std::size_t position = Tag<R> ? 0 : link;
        return reinterpret_cast<const R*>(pages_[position / payloads_per_page].get())[position % payloads_per_page];
    }
    /// Returns the payload of the link between two entities, or null if there is no such link.
    [[nodiscard]] const void* find_payload(Entity source, Entity target) const noexcept;

    /// Returns the links in the form that joins read. Any number of threads may call it at once.
    [[nodiscard]] SortedLinkView sorted(LinkEnd end, const LoopRunner& runner) const;

private:
    const LinkTable* table_ = nullptr;
    const LinkNode* nodes_ = nullptr;
    const PagedArray<LinkList>* lists_ = nullptr;
    const Allocation* pages_ = nullptr;
};

} // namespace detail
} // namespace shoal
