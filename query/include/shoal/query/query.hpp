#pragma once

// A checked query, and the selection of its results.

#include <shoal/query/matches.hpp>

#include <string>
#include <vector>

namespace shoal {

/// Checked terms, and what a visitor gets from each tuple: one argument per `select`, or with none a span of every
/// source's entity. It keeps its plans, is cheap to copy, serves any world, and may be run from several threads.
template <class... Selected>
class Query {
public:
    explicit Query(detail::SharedQuery compiled) noexcept : compiled_(std::move(compiled)) {}
    // It has no moved-from state to guard against.
    Query(const Query&) = default;
    Query& operator=(const Query&) = default;
    ~Query() = default;

    /// `Argument` is `Entity`; or `const T&`, `T&` or `Mut<T>`, which the source must then have; or `const T*` or `T*`.
    template <class Argument>
    [[nodiscard]] Query<Selected..., Argument> select(const std::string& source) const {
        return with<Argument>(detail::Result<Argument>::selection(source));
    }
    /// A link's payload: as `const R&` if a term requires that link, or as `const R*`.
    template <class Argument>
    [[nodiscard]] Query<Selected..., PayloadOf<Argument>> select(const std::string& source,
                                                                 const std::string& target) const {
        using Payload = PayloadOf<Argument>;
        return with<Payload>(detail::Result<Payload>::selection(source, target));
    }

    /// Those that make up a tuple, in the order of their first mention.
    [[nodiscard]] std::vector<std::string> sources() const { return detail::source_names(*compiled_); }

    /// The world and the runner must outlive the result.
    [[nodiscard]] Matches<Selected...> on(World& world, const LoopRunner& runner = detail::serial_runner()) const {
        return Matches<Selected...>({compiled_, &world, &runner, true});
    }
    [[nodiscard]] Matches<Selected...> on(const World& world,
                                          const LoopRunner& runner = detail::serial_runner()) const {
        static_assert(!Matches<Selected...>::detail_writes,
                      "a query on a const world can only read: select `const T&`");
        return Matches<Selected...>({compiled_, &world, &runner});
    }

    [[nodiscard]] const detail::CompiledQuery& detail_compiled() const noexcept { return *compiled_; }

private:
    template <class Next>
    [[nodiscard]] Query<Selected..., Next> with(detail::Selection selection) const {
        return Query<Selected..., Next>(detail::compile_with(*compiled_, std::move(selection)));
    }

    detail::SharedQuery compiled_;
};

} // namespace shoal
