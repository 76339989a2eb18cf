#pragma once

// The builder of queries.

#include <shoal/query/detail/terms.hpp>
#include <shoal/query/query.hpp>
#include <shoal/query/query_names.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace shoal {

/// Conditions that must all hold, in no order. Each names its sources, and one name is one entity throughout.
class QueryTerms {
public:
    QueryTerms() noexcept;
    QueryTerms(const QueryTerms& other);
    QueryTerms(QueryTerms&& other) noexcept;
    QueryTerms& operator=(const QueryTerms& other);
    QueryTerms& operator=(QueryTerms&& other) noexcept;
    ~QueryTerms();

    /// Throws if the text is not a query. The message shows the column.
    [[nodiscard]] static QueryTerms parse(std::string_view text, const QueryNames& names);

    template <detail::Value First, detail::Value... Rest>
    QueryTerms& with(const std::string& source) {
        return add_each<First, Rest...>(detail::TermKind::has, source);
    }
    template <detail::Value First, detail::Value... Rest>
    QueryTerms& without(const std::string& source) {
        return add_each<First, Rest...>(detail::TermKind::lacks, source);
    }
    template <detail::Value T>
    QueryTerms& added(const std::string& source) {
        return add_each<T>(detail::TermKind::added, source);
    }
    template <detail::Value T>
    QueryTerms& changed(const std::string& source) {
        return add_each<T>(detail::TermKind::changed, source);
    }
    /// The source may be `SwitchedOff`.
    QueryTerms& on_or_off(const std::string& source);
    /// Every run pins the source, so it needs no other term to say what it can be.
    QueryTerms& pinned(const std::string& source);

    /// `predicate` takes one component of each source, which must have it. It may be called from several threads, and
    /// on tuples that other terms then rule out.
    template <std::copy_constructible Predicate, std::convertible_to<std::string>... Names, class Isa = detail::Isa>
    QueryTerms& where(Predicate predicate, const Names&... sources) {
        using Arguments = decltype(detail::arguments_of<Predicate>());
        static_assert(Arguments::size == sizeof...(Names) && Arguments::size != 0,
                      "`where` needs the name of a source for each of its predicate's parameters");
        return add_test(detail::component_test<Predicate, Isa>(std::move(predicate), Arguments{},
                                                               std::make_index_sequence<Arguments::size>{}),
                        detail::types_taken(Arguments{}), {std::string(sources)...});
    }

    /// Either end may be "_", for any entity.
    template <detail::Value R>
    QueryTerms& related(const std::string& source, const std::string& target) {
        return add_link(detail::TermKind::link, ComponentType::of<R>(), source, target);
    }
    /// By a link whose payload passes, as in `where`.
    template <detail::Value R, std::predicate<const R&> Predicate, class Isa = detail::Isa>
    QueryTerms& related(const std::string& source, const std::string& target, Predicate predicate) {
        return add_payload_test(detail::payload_test<R, Isa>(std::move(predicate)), ComponentType::of<R>(), source,
                                target);
    }
    /// By one link or more.
    template <detail::Value R>
    QueryTerms& reaches(const std::string& source, const std::string& target) {
        return add_link(detail::TermKind::path, ComponentType::of<R>(), source, target);
    }
    template <detail::Value R>
    QueryTerms& is_or_reaches(const std::string& source, const std::string& target) {
        return add_link(detail::TermKind::path_or_same, ComponentType::of<R>(), source, target);
    }

    /// `member` is in the index, and at most `radius` from `centre`, which has the index's position component.
    template <detail::AnyIndex Index, class Isa = detail::Isa>
    QueryTerms& near(const std::string& centre, const std::string& member, double radius) {
        return add_near(detail::nearness_of<Index, Isa>(), centre, member, radius);
    }

    QueryTerms& same(const std::string& a, const std::string& b);
    QueryTerms& different(const std::string& a, const std::string& b);
    /// `a` has the lower index, which keeps one of each unordered pair.
    QueryTerms& before(const std::string& a, const std::string& b);

    /// The group has no match.
    QueryTerms& unless(const QueryTerms& group);
    /// Where the group has no match, the sources that only it names are null.
    QueryTerms& optional(const QueryTerms& group);
    /// A tuple that fits several comes once.
    QueryTerms& any_of(const std::vector<QueryTerms>& alternatives);

    /// A query whose results are all its sources. Throws if the terms can't be answered.
    [[nodiscard]] Query<> query() const;

private:
    template <detail::Value... Types>
    QueryTerms& add_each(detail::TermKind kind, const std::string& source) {
        (add_component(kind, ComponentType::of<Types>(), source), ...);
        return *this;
    }
    void add_component(detail::TermKind kind, const ComponentType& type, const std::string& source);
    QueryTerms& add_link(detail::TermKind kind, const ComponentType& relation, const std::string& source,
                         const std::string& target);
    QueryTerms& add_test(detail::RowTest test, const std::vector<ComponentType>& types,
                         const std::vector<std::string>& sources);
    QueryTerms& add_payload_test(detail::RowTest test, const ComponentType& relation, const std::string& source,
                                 const std::string& target);
    QueryTerms& add_near(std::shared_ptr<const detail::Nearness> nearness, const std::string& centre,
                         const std::string& member, double radius);
    QueryTerms& add(detail::Term&& term);
    QueryTerms& add_all(const std::vector<detail::Term>& terms);

    std::vector<detail::Term> terms_;
};

} // namespace shoal
