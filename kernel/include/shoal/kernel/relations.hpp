#pragma once

// Relations as parameters of a body in row form.

#include <shoal/kernel/detail/changes/structure.hpp>
#include <shoal/kernel/detail/iteration/row_parameters.hpp>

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
        iterator(const LinkTable* table, LinkId link) noexcept : table_(table), link_(link) {}

        Item operator*() const noexcept {
            if constexpr (std::same_as<Item, Entity>) {
                return table_->entity(link_, opposite(End));
            } else {
                return {table_->entity(link_, opposite(End)), *static_cast<const R*>(table_->payload(link_))};
            }
        }
        iterator& operator++() noexcept { return *this = iterator(table_, table_->next(link_, End)); }
        iterator operator++(int) noexcept { return std::exchange(*this, iterator(table_, table_->next(link_, End))); }
        friend bool operator==(iterator a, iterator b) noexcept { return a.link_ == b.link_; }

    private:
        const LinkTable* table_ = nullptr;
        LinkId link_ = not_found;
    };

    /// `table` is null if the world has never had such a link.
    LinkRange(const LinkTable* table, Entity entity) noexcept
        : table_(table), list_(table != nullptr ? table->list_of(entity, End) : LinkTable::List{}) {}

    [[nodiscard]] iterator begin() const noexcept { return {table_, list_.first}; }
    [[nodiscard]] iterator end() const noexcept { return {table_, not_found}; }
    [[nodiscard]] std::size_t size() const noexcept { return list_.size; }
    [[nodiscard]] bool empty() const noexcept { return list_.size == 0; }

private:
    const LinkTable* table_;
    LinkTable::List list_;
};

/// What `TargetsOf` and `SourcesOf` have in common.
template <class Self, Value R, LinkEnd End>
class RowLinks : public LinkRange<R, End, Entity> {
public:
    // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): Self inherits it.
    RowLinks(const Storage& storage, const LinkTable* table, Entity entity) noexcept
        : LinkRange<R, End, Entity>(table, entity), storage_(&storage), links_(table), entity_(entity) {}

    /// The oldest link's, or null if there is none.
    [[nodiscard]] Entity first() const noexcept { return this->empty() ? Entity{} : *this->begin(); }
    [[nodiscard]] bool contains(Entity other) const {
        refuse_placeholder(other);
        return links_ != nullptr &&
               (End == as_source ? links_->find(entity_, other) : links_->find(other, entity_)) != not_found;
    }
    /// The same links as pairs of an entity and a `const R&`.
    [[nodiscard]] LinkRange<R, End, std::pair<Entity, const R&>> with_payloads() const noexcept {
        return {links_, entity_};
    }
    /// Another entity's links, in the same direction. Throws if it is dead.
    [[nodiscard]] Self of(Entity other) const {
        locate(*storage_, other, "follow", &type_info_of<R>);
        return {*storage_, links_, other};
    }

private:
    const Storage* storage_;
    const LinkTable* links_;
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
        storage_ = context.detail_state().storage;
        table_ = storage_->relations.find(storage_->types.find(component_info<R>()));
    }
    [[nodiscard]] Links fetch(const Entity* entities, RowRange rows) const noexcept {
        return {*storage_, table_, entities[rows.first]};
    }

private:
    const Storage* storage_ = nullptr;
    const LinkTable* table_ = nullptr;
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
