#pragma once

// Runs a query on a world.

#include <shoal/kernel/detail/support/wide_sum.hpp>
#include <shoal/kernel/world.hpp>
#include <shoal/query/detail/results.hpp>

#include <optional>
#include <string>

namespace shoal {

/// A query on one world. It holds no tuples: each call searches the world as it is then, and the world's structure is
/// frozen meanwhile. Tuples come in the same order on any number of threads.
template <class... Selected>
class Matches {
    using Results = detail::ResultsOf<Selected...>;

public:
    static constexpr bool detail_writes = (detail::Result<Selected>::writes || ...);

    explicit Matches(detail::Request request) noexcept : request_(std::move(request)) {}

    /// Only the tuples in which `source` is this entity.
    [[nodiscard]] Matches pin(std::string_view source, Entity entity) const {
        Matches pinned = *this;
        detail::pin(pinned.request_, source, entity);
        return pinned;
    }
    /// Outside a system, `added` and `changed` need this: changes later than `tick` are new.
    [[nodiscard]] Matches since(ChangeTick tick) const {
        Matches later = *this;
        detail::set_since(later.request_, tick);
        return later;
    }

    /// Calls `visit` for each tuple, one at a time and on this thread, until it returns false.
    template <class Visit, class = detail::Isa>
        requires detail::TupleVisitor<Visit&, Results>
    void each(Visit visit) const {
        const detail::ResultReader<Selected...> reader = make_reader();
        detail::visit_tuples(request_, [&](detail::Tuples tuples) { return reader.visit(tuples, visit); });
    }

    /// As `each` for a query that writes to one source, but on several threads. The tuples that share that source's
    /// entity come in the same order and one at a time, so the world ends the same.
    template <class Visit, class = detail::Isa>
        requires detail::TupleVisitor<const Visit&, Results>
    void update(const Visit& visit) const {
        static_assert(detail_writes, "`update` is for a query that writes: select a `T&`, or use `each` or `sum`");
        static_assert(std::is_void_v<decltype(detail::returned_by<const Visit&>(typename Results::Arguments{}))>,
                      "`update` can't stop early, so its visitor returns nothing: use `each`");
        const detail::ResultReader<Selected...> reader = make_reader();
        detail::update_tuples(request_, [&](detail::Tuples tuples) {
            reader.prefetch(tuples);
            static_cast<void>(reader.visit(tuples, visit));
        });
    }

    /// The sum of `term` over all tuples. It is called from several threads, and the bits don't depend on how many.
    /// Throws if the term's type is an integer that can't hold the sum.
    template <class Term, class = detail::Isa>
        requires detail::TupleVisitor<const Term&, Results>
    [[nodiscard]] auto sum(const Term& term) const {
        static_assert(!detail_writes, "threads would race on a source that several tuples share: select `const T&` "
                                      "for a sum, or write in `each` or `update`");
        using Sum = std::remove_cvref_t<decltype(detail::returned_by<const Term&>(typename Results::Arguments{}))>;
        static_assert(
            !std::same_as<Sum, bool> && requires(Sum sum) { sum += sum; },
            "a sum's term returns a number, or a type with `+=`");
        detail::WideSum<Sum> total{};
        const detail::ResultReader<Selected...> reader = make_reader();
        detail::collect_tuples(request_, [&]() -> detail::OwningPointer<detail::TupleSink> {
            return detail::make_owned<PartialSum<Term, Sum, detail::Isa>>(reader, term, total);
        });
        return detail::checked_result(total, [] { return "a query's sum"; });
    }

    /// It multiplies where it can, and so may be far quicker than a visit.
    [[nodiscard]] std::uint64_t count() const { return detail::count_tuples(request_); }
    [[nodiscard]] bool exists() const { return detail::any_tuple(request_); }

    /// A copy of what `each` would visit first: a std::tuple, in which a pointer has become a std::optional.
    [[nodiscard]] std::optional<typename Results::Copy> first() const {
        static_assert(!detail_writes, "`first` gives copies, so writes would be lost: return false from `each`");
        std::optional<typename Results::Copy> found;
        each([&](auto&... arguments) {
            found.emplace(Results::copy(arguments...));
            return false;
        });
        return found;
    }

    /// Runs the plan of `each`, or of `count`, and shows its steps with their estimated and actual rows.
    [[nodiscard]] std::string explain() const { return detail::explain(request_, false); }
    [[nodiscard]] std::string explain_count() const { return detail::explain(request_, true); }

private:
    template <class Term, class Sum, class Isa>
    class PartialSum final : public detail::TupleSink {
    public:
        PartialSum(const detail::ResultReader<Selected...>& reader, const Term& term, detail::WideSum<Sum>& total)
            : reader_(reader), term_(term), total_(total) {}

        bool take(detail::Tuples tuples) override {
            detail::WideSum<Sum> sum{};
            const auto add = [&](auto&... arguments) { sum.add(term_(arguments...)); };
            const bool goes_on = reader_.visit(tuples, add);
            part_.add_sum(sum);
            return goes_on;
        }
        bool commit() override {
            total_.add_sum(part_);
            return true;
        }

    private:
        const detail::ResultReader<Selected...>& reader_;
        const Term& term_;
        detail::WideSum<Sum>& total_;
        detail::WideSum<Sum> part_{};
    };

    [[nodiscard]] detail::ResultReader<Selected...> make_reader() const {
        return {detail::storage_of(*request_.world), *request_.query};
    }

    detail::Request request_;
};

} // namespace shoal
