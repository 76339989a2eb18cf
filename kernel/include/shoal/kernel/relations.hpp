#pragma once

// Relations as parameters of a body in row form.

#include <shoal/kernel/detail/iteration/row_parameters.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>

#include <iterator>
#include <utility>

namespace shoal {
namespace detail {

/// A forward range over one entity's links at one end. It yields the far entities, or pairs of those and payloads.
template <Value R, LinkEnd End, class Item>
class LinkRange {
public:
    class iterator { // NOLINT(readability-identifier-naming): the standard's name.
    public:
        using iterator_concept = std::forward_iterator_tag;
        using iterator_category = std::input_iterator_tag;
        using value_type = Item;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = Item;

        iterator() = default;
        iterator(LinkView links, LinkId link) noexcept : links_(links), link_(link) {}

        Item operator*() const noexcept {
            if constexpr (std::same_as<Item, Entity>) {
                return links_.entity(link_, opposite(End));
            } else {
                return {links_.entity(link_, opposite(End)), links_.payload<R>(link_)};
            }
        }
        iterator& operator++() noexcept { return *this = iterator(links_, links_.next(link_, End)); }
        iterator operator++(int) noexcept { return std::exchange(*this, iterator(links_, links_.next(link_, End))); }
        friend bool operator==(iterator a, iterator b) noexcept { return a.link_ == b.link_; }

    private:
        LinkView links_;
        LinkId link_ = not_found;
    };

    LinkRange(LinkView links, Entity entity) noexcept : links_(links), list_(links.list_of(entity, End)) {}

    [[nodiscard]] iterator begin() const noexcept { return {links_, list_.first}; }
    [[nodiscard]] iterator end() const noexcept { return {links_, not_found}; }
    [[nodiscard]] std::size_t size() const noexcept { return list_.size; }
    [[nodiscard]] bool empty() const noexcept { return list_.size == 0; }

protected:
    [[nodiscard]] LinkView links() const noexcept { return links_; }

private:
    LinkView links_;
    LinkList list_;
};

/// What `TargetsOf` and `SourcesOf` have in common.
template <class Self, Value R, LinkEnd End>
class RowLinks : public LinkRange<R, End, Entity> {
public:
    // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): Self inherits it.
    RowLinks(RowView rows, LinkView links, Entity entity) noexcept
        : LinkRange<R, End, Entity>(links, entity), rows_(rows), entity_(entity) {}

    /// The oldest link's, or null if there is none.
    [[nodiscard]] Entity first() const noexcept { return this->empty() ? Entity{} : *this->begin(); }
    [[nodiscard]] bool contains(Entity other) const {
        refuse_placeholder(other);
        return (End == as_source ? this->links().find_payload(entity_, other)
                                 : this->links().find_payload(other, entity_)) != nullptr;
    }
    /// The same links as pairs of an entity and a `const R&`.
    [[nodiscard]] LinkRange<R, End, std::pair<Entity, const R&>> with_payloads() const noexcept {
        return {this->links(), entity_};
    }
    /// Another entity's links, in the same direction. Throws if it is dead.
    [[nodiscard]] Self of(Entity other) const {
        rows_.require_alive(other, "follow", &type_info_of<R>);
        return {rows_, this->links(), other};
    }

private:
    RowView rows_;
    Entity entity_;
};

/// Links change only between systems, so reading them conflicts with nothing.
template <class Links, Value R>
class LinksParameter : public EntityParameter<row_form> {
public:
    static void declare(SystemAccess access) {
        EntityParameter::declare(access);
        access.detail_uses().relations.push_back(&component_info<R>());
    }
    void begin(SystemContext context) {
        rows_ = RowView(*context.detail_state().storage);
        links_ = LinkView(*context.detail_state().storage, component_info<R>());
    }
    [[nodiscard]] Links fetch(const Entity* entities, RowRange rows) const noexcept {
        return {rows_, links_, entities[rows.first]};
    }

private:
    RowView rows_;
    LinkView links_;
};

} // namespace detail

/// The entities that the row's entity is related to by R, oldest link first. For `ChildOf`, its parent.
template <detail::Value R>
struct TargetsOf : detail::RowLinks<TargetsOf<R>, R, detail::as_source> {
    using detail::RowLinks<TargetsOf, R, detail::as_source>::RowLinks;
};

/// The entities that are related to the row's entity by R, oldest link first. For `ChildOf`, its children.
template <detail::Value R>
struct SourcesOf : detail::RowLinks<SourcesOf<R>, R, detail::as_target> {
    using detail::RowLinks<SourcesOf, R, detail::as_target>::RowLinks;
};

template <detail::Value R>
struct Parameter<TargetsOf<R>> : detail::LinksParameter<TargetsOf<R>, R> {};

template <detail::Value R>
struct Parameter<SourcesOf<R>> : detail::LinksParameter<SourcesOf<R>, R> {};

} // namespace shoal
