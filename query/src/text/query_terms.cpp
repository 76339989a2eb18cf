#include "parser.hpp"
#include "planning/compiled_query.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/query/query_terms.hpp>

#include <sstream>

namespace shoal {
namespace detail {

Term group_term(TermKind kind, std::vector<Terms> groups) {
    Term term{kind};
    for (Terms& group : groups) {
        if (group.empty()) {
            throw Error("a query has a group with no terms: add one, or leave the group out");
        }
        term.nesting = std::max(term.nesting, 1 + std::ranges::max(group, {}, &Term::nesting).nesting);
        term.groups.push_back(std::make_shared<const Terms>(std::move(group)));
    }
    if (term.nesting > most_nesting) {
        throw Error("a query's groups nest more than " + std::to_string(most_nesting) + " deep: flatten or split it");
    }
    return term;
}

Terms near_terms(std::shared_ptr<const Nearness> nearness, const std::string& centre, const std::string& member,
                 double radius) {
    std::ostringstream shown;
    shown << radius;
    if (!(radius >= 0)) {
        throw Error("a query's radius is " + shown.str() + ": it must be 0 or more");
    }
    const ComponentType position = nearness->position;
    const ComponentType index = nearness->index;
    return {{TermKind::has, {centre}, {position}},
            {.kind = TermKind::near,
             .sources = {centre, member},
             .types = {index, position},
             .label = "within " + shown.str(),
             .nearness = std::move(nearness),
             .radius = radius}};
}

} // namespace detail

using detail::Outcomes;
using detail::TermKind;

QueryTerms::QueryTerms() noexcept = default;
QueryTerms::QueryTerms(const QueryTerms& other) = default;
QueryTerms::QueryTerms(QueryTerms&& other) noexcept = default;
QueryTerms& QueryTerms::operator=(const QueryTerms& other) = default;
QueryTerms& QueryTerms::operator=(QueryTerms&& other) noexcept = default;
QueryTerms::~QueryTerms() = default;

QueryTerms QueryTerms::parse(std::string_view text, const QueryNames& names) {
    return QueryTerms().add_all(detail::parse_terms(text, names));
}

QueryTerms& QueryTerms::on_or_off(const std::string& source) { return add({TermKind::on_or_off, {source}}); }

QueryTerms& QueryTerms::pinned(const std::string& source) { return add({TermKind::pinned, {source}}); }

QueryTerms& QueryTerms::same(const std::string& a, const std::string& b) {
    return add({TermKind::order, {a, b}, {}, Outcomes::equal});
}

QueryTerms& QueryTerms::different(const std::string& a, const std::string& b) {
    return add({TermKind::order, {a, b}, {}, Outcomes::not_equal});
}

QueryTerms& QueryTerms::before(const std::string& a, const std::string& b) {
    return add({TermKind::order, {a, b}, {}, Outcomes::less});
}

QueryTerms& QueryTerms::unless(const QueryTerms& group) { return add(group_term(TermKind::none, {group.terms_})); }

QueryTerms& QueryTerms::optional(const QueryTerms& group) {
    return add(group_term(TermKind::optional, {group.terms_}));
}

QueryTerms& QueryTerms::any_of(const std::vector<QueryTerms>& alternatives) {
    if (alternatives.empty()) {
        throw Error("any_of has no alternatives, so nothing could match: give it some");
    }
    std::vector<detail::Terms> groups;
    std::ranges::transform(alternatives, std::back_inserter(groups), &QueryTerms::terms_);
    return groups.size() == 1 ? add_all(groups.front()) : add(group_term(TermKind::any, std::move(groups)));
}

QueryTerms& QueryTerms::add(detail::Term&& term) {
    constexpr std::size_t usual_count = 4;
    terms_.reserve(usual_count);
    terms_.push_back(std::move(term));
    return *this;
}

QueryTerms& QueryTerms::add_all(const detail::Terms& terms) {
    terms_.insert(terms_.end(), terms.begin(), terms.end());
    return *this;
}

void QueryTerms::add_component(TermKind kind, const ComponentType& type, const std::string& source) {
    detail::Term term;
    term.kind = kind;
    term.sources.push_back(source);
    term.types.push_back(type);
    add(std::move(term));
}

QueryTerms& QueryTerms::add_link(TermKind kind, const ComponentType& relation, const std::string& source,
                                 const std::string& target) {
    return add({kind, {source, target}, {relation}});
}

QueryTerms& QueryTerms::add_test(detail::RowTest test, const std::vector<ComponentType>& types,
                                 const std::vector<std::string>& sources) {
    detail::Term term{.kind = TermKind::test, .label = "where", .test = std::move(test)};
    term.sources.append(sources);
    term.types.append(types);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        add_component(TermKind::has, types[i], sources[i]);
        term.label.append(1, ' ').append(types[i].name());
    }
    return add(std::move(term));
}

QueryTerms& QueryTerms::add_payload_test(detail::RowTest test, const ComponentType& relation, const std::string& source,
                                         const std::string& target) {
    add_link(TermKind::link, relation, source, target);
    return add({.kind = TermKind::test,
                .sources = {source, target},
                .label = "where " + relation.name(),
                .test = std::move(test)});
}

QueryTerms& QueryTerms::add_near(std::shared_ptr<const detail::Nearness> nearness, const std::string& centre,
                                 const std::string& member, double radius) {
    return add_all(detail::near_terms(std::move(nearness), centre, member, radius));
}

Query<> QueryTerms::query() const { return Query<>(detail::compile(terms_, {})); }

} // namespace shoal
