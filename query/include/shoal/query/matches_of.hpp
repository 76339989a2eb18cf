#pragma once

// A query as a system's parameter.

#include <shoal/query/query.hpp>

#include <memory>

namespace shoal {
namespace detail {

template <class... Selected>
Matches<Selected...> matches_for(const Query<Selected...>&);

template <auto Make>
concept QueryMaker = requires { matches_for(Make()); };

template <auto Make>
using MatchesFor = decltype(matches_for(Make()));

} // namespace detail

/// As a system's parameter, the matches of the query that the function `Make` returns, which must be the same one each
/// time. They are searched for on the schedule's threads. A system whose query writes visits its own rows serially.
template <auto Make>
    requires detail::QueryMaker<Make>
struct MatchesOf : detail::MatchesFor<Make> {
    explicit MatchesOf(detail::Request request) noexcept : detail::MatchesFor<Make>(std::move(request)) {}
};

template <auto Make>
struct Parameter<MatchesOf<Make>> : ParameterBase {
    static constexpr bool writes = MatchesOf<Make>::detail_writes;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static void declare(SystemAccess access) { detail::declare_query(Make().detail_compiled(), access); }
    void attach(SystemContext context) {
        detail::attach_query(query_.detail_compiled(), context);
        world_ = &context.world();
        runner_ = &context.runner();
    }
    void begin(SystemContext context) { search_ = detail::open_search(query_.detail_compiled(), context); }
    [[nodiscard]] MatchesOf<Make> open(BlockContext block) const noexcept {
        // The pointer owns nothing, so that threads don't contend for a reference count.
        const detail::SharedQuery borrowed(detail::SharedQuery(), &query_.detail_compiled());
        return MatchesOf<Make>({.query = borrowed,
                                .world = world_,
                                .runner = runner_,
                                .open_search = search_.get(),
                                .block = &block.detail_state()});
    }
    static MatchesOf<Make>& fetch(MatchesOf<Make>& matches, RowRange /*rows*/) noexcept { return matches; }
    void end(SystemContext /*context*/) noexcept { search_.reset(); }
    void finish_step(bool /*succeeded*/) noexcept { search_.reset(); }

private:
    decltype(Make()) query_ = Make();
    const World* world_ = nullptr;
    const LoopRunner* runner_ = nullptr;
    std::shared_ptr<const detail::Search> search_;
};

} // namespace shoal
