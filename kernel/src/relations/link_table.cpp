#include "link_table.hpp"
#include "storage/invariant.hpp"
#include "storage/rows.hpp"

#include <algorithm>

namespace shoal::detail {

// Delegating makes the destructor run if a payload's copy throws, and only finished links are attached by then.
LinkTable::LinkTable(const TypeInfo& type, const RelationRules& rules) : type_(&type), rules_(rules) {}

LinkTable::LinkTable(const LinkTable& other) : LinkTable(*other.type_, other.rules_) {
    lists_ = other.lists_;
    buckets_ = other.buckets_;
    size_ = other.size_;
    linked_counts_ = other.linked_counts_;
    links_.reserve(other.links_.size());
    while (payloads_.size() < other.payloads_.size()) {
        payloads_.push_back(allocate_owned(payloads_per_page * type_->size, type_->alignment));
    }
    for (LinkId id = 0; id < other.links_.size(); ++id) {
        Link link = other.links_[id];
        if (!link.is_attached) {
            link.next_in_chain = std::exchange(first_free_, id);
        } else if (!type_->is_tag) {
            copy_value(*type_, payload(id), other.payload(id));
        }
        links_.push_back(link);
    }
}

LinkTable::~LinkTable() {
    if (!type_->is_trivial) {
        for_each([this](LinkId link) { type_->destroy(payload(link)); });
    }
}

void LinkTable::set_rules(const RelationRules& rules) {
    if (size_ != 0 && rules != rules_) {
        throw Error("relation " + name_of(*type_) +
                    " already has links under other rules: declare it before the first `relate`");
    }
    if (rules.exclusive) {
        buckets_.clear();
        sorted_[as_source].drop(); // Its notes may be of several links from one source.
    }
    cycle_check_.drop_index();
    ++version_;
    rules_ = rules;
}

std::size_t LinkTable::bucket_of(Entity source, Entity target) const noexcept {
    const std::uint64_t mixed = ((std::uint64_t{source.index} << 32U) | target.index) * 0x9E37'79B9'7F4A'7C15ULL;
    return mixed >> (64 - std::countr_zero(buckets_.size()));
}

LinkId LinkTable::find(Entity source, Entity target) const noexcept {
    LinkId link = buckets_.empty() ? list_of(source, as_source).first : buckets_[bucket_of(source, target)];
    while (link != not_found && links_[link].ends != std::array{source, target}) {
        link = links_[link].next_in_chain;
    }
    return link;
}

void LinkTable::prefetch(Entity source, Entity target, unsigned level) const noexcept {
    if (level == 0) {
        prefetch_list(source, as_source);
        prefetch_list(target, as_target);
    } else if (const LinkId link = list_of(source, as_source).last; level == 1) {
        prefetch_link(link);
        prefetch_link(list_of(target, as_target).last);
    } else if (link != not_found) {
        prefetch_list(links_[link].ends[as_target], as_target);
        prefetch_link(links_[link].previous[as_target]);
        prefetch_link(links_[link].next[as_target]);
    }
    if (rules_.acyclic) {
        prefetch_climb(target, level);
    }
}

void LinkTable::make_room(Entity source, Entity target) {
    lists_[as_source].reserve(source.index);
    lists_[as_target].reserve(target.index);
    if (!rules_.exclusive && size_ >= buckets_.size()) {
        buckets_ = std::vector<LinkId>(std::max<std::size_t>(16, 2 * buckets_.size()), not_found);
        for_each([this](LinkId link) { chain(link); });
    }
    if (first_free_ == not_found) {
        add_free_link();
    }
}

void LinkTable::add_free_link() {
    if (links_.size() == not_found) {
        throw Error("relation " + name_of(*type_) +
                    " has four billion links, which is its limit: use a second relation");
    }
    if (payloads_.empty() || (!type_->is_tag && links_.size() == payloads_.size() * payloads_per_page)) {
        payloads_.push_back(allocate_owned(payloads_per_page * type_->size, type_->alignment));
    }
    links_.push_back({.ends = {}, .next = {}, .previous = {}, .next_in_chain = first_free_, .is_attached = false});
    first_free_ = static_cast<LinkId>(links_.size() - 1);
}

LinkEdit LinkTable::relate(Entity source, Entity target, void* payload_value, const DyingTest& is_dying) {
    const LinkId same = find(source, target);
    if (same != not_found && type_->is_tag) {
        return {};
    }
    make_room(source, target);
    if (rules_.acyclic) {
        refuse_cycle(source, target, is_dying);
    }
    const LinkEdit edit{first_free_, rules_.exclusive ? list_of(source, as_source).first : same};
    Link& link = links_[edit.added];
    first_free_ = link.next_in_chain;
    prefetch_link(first_free_);
    move_value(*type_, payload(edit.added), payload_value);
    if (edit.removed != not_found) {
        detach(edit.removed);
    }
    if (same != not_found) {
        link = links_[same]; // A new payload keeps the link's place in both lists.
    } else {
        place_last(edit.added, as_source, source);
        place_last(edit.added, as_target, target);
    }
    attach(edit.added);
    return edit;
}

LinkEdit LinkTable::unrelate(Entity source, Entity target) noexcept {
    const LinkId link = find(source, target);
    if (link != not_found) {
        detach(link);
    }
    return {.removed = link};
}

void LinkTable::commit(LinkEdit edit) noexcept {
    if (edit.removed != not_found) {
        release(edit.removed);
    }
}

void LinkTable::undo(LinkEdit edit) noexcept {
    cycle_check_.drop_index();
    if (edit.added != not_found) {
        detach(edit.added);
        release(edit.added);
    }
    if (edit.removed != not_found) {
        attach(edit.removed);
    }
}

void LinkTable::unlink_all(Entity entity) noexcept {
    for (const LinkEnd end : both_ends) {
        for (LinkId link = list_of(entity, end).first; link != not_found; link = list_of(entity, end).first) {
            detach(link);
            release(link);
        }
    }
}

void LinkTable::chain(LinkId link) noexcept {
    Link& node = links_[link];
    node.next_in_chain = buckets_.empty()
                             ? not_found
                             : std::exchange(buckets_[bucket_of(node.ends[as_source], node.ends[as_target])], link);
}

void LinkTable::place_last(LinkId link, LinkEnd end, Entity entity) noexcept {
    Link& node = links_[link];
    node.ends[end] = entity;
    node.next[end] = not_found;
    node.previous[end] = lists_[end][entity.index].last;
}

bool LinkTable::enlist(LinkId link, LinkEnd end) noexcept {
    const Link& node = links_[link];
    List& list = lists_[end][node.ends[end].index];
    (node.previous[end] == not_found ? list.first : links_[node.previous[end]].next[end]) = link;
    (node.next[end] == not_found ? list.last : links_[node.next[end]].previous[end]) = link;
    return list.size++ == 0;
}

bool LinkTable::delist(LinkId link, LinkEnd end) noexcept {
    const Link& node = links_[link];
    List& list = lists_[end][node.ends[end].index];
    (node.previous[end] == not_found ? list.first : links_[node.previous[end]].next[end]) = node.next[end];
    (node.next[end] == not_found ? list.last : links_[node.next[end]].previous[end]) = node.previous[end];
    return --list.size == 0;
}

void LinkTable::attach(LinkId link) noexcept {
    ++version_;
    Link& node = links_[link];
    for (const LinkEnd end : both_ends) {
        linked_counts_[end] += enlist(link, end) ? 1 : 0;
        sorted_[end].note(node.ends[end].index, node.ends[opposite(end)].index, true);
    }
    cycle_check_.note(node.ends[as_source], node.ends[as_target], true);
    chain(link);
    node.is_attached = true;
    ++size_;
}

void LinkTable::detach(LinkId link) noexcept {
    ++version_;
    Link& node = links_[link];
    for (const LinkEnd end : both_ends) {
        linked_counts_[end] -= delist(link, end) ? 1 : 0;
        sorted_[end].note(node.ends[end].index, node.ends[opposite(end)].index, false);
    }
    if (!buckets_.empty()) {
        LinkId* place = &buckets_[bucket_of(node.ends[as_source], node.ends[as_target])];
        while (*place != link) {
            place = &links_[*place].next_in_chain;
        }
        *place = node.next_in_chain;
    }
    cycle_check_.note(node.ends[as_source], node.ends[as_target], false);
    node.is_attached = false;
    --size_;
}

void LinkTable::release(LinkId link) noexcept {
    if (!type_->is_trivial) {
        type_->destroy(payload(link));
    }
    links_[link].next_in_chain = std::exchange(first_free_, link);
}

void LinkTable::for_each(FunctionRef<void(LinkId)> visit) const {
    for (LinkId link = 0; link < links_.size(); ++link) {
        if (links_[link].is_attached) {
            visit(link);
        }
    }
}

void LinkTable::trim() {
    ++version_;
    cycle_check_.drop_index();
    for (const LinkEnd end : both_ends) {
        lists_[end].trim();
        sorted_[end].drop();
    }
    if (size_ == 0) {
        links_ = Buffer<Link>();
        buckets_ = std::vector<LinkId>();
        payloads_ = std::vector<Allocation>();
        first_free_ = not_found;
    }
}

void LinkTable::validate() const {
    std::array<std::size_t, 2> listed{};
    std::array<std::size_t, 2> lists{};
    for_each([&](LinkId link) {
        const Link& node = links_[link];
        check_invariant(find(node.ends[as_source], node.ends[as_target]) == link, "each link is found from its ends");
        for (const LinkEnd end : both_ends) {
            const List list = list_of(node.ends[end], end);
            const LinkId before = node.previous[end];
            const LinkId after = node.next[end];
            check_invariant((before == not_found ? list.first : links_[before].next[end]) == link &&
                                (after == not_found ? list.last : links_[after].previous[end]) == link,
                            "each link's neighbours point back at it");
            listed[end] += before == not_found ? list.size : 0;
            lists[end] += before == not_found ? 1 : 0;
        }
    });
    check_invariant(listed == std::array{size_, size_}, "the lists hold every link once at each end");
    check_invariant(lists == linked_counts_, "the entities with links are counted");
}

} // namespace shoal::detail
