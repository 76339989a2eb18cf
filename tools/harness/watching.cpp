#include "harness/watching.hpp"

#include "formats/text/text.hpp"

namespace shoal::harness {

Watched as_watched(const Subject& subject, const StatisticsSource& statistics) {
    const State& state = subject.state;
    Watched run;
    run.model = &subject.model;
    run.world = state.world();
    run.resources = [&state]() -> const World& { return state.resources(); };
    run.count = [&state] {
        const std::vector<std::uint64_t> on_and_off = state.counts(types<SwitchedOff>());
        return on_and_off[0] + on_and_off[1];
    };
    run.named = subject.types;
    run.stored = [&state] { return state.stored_types(); };
    run.statistics = [&state, &statistics] {
        Statistics numbers;
        for (const auto& [name, text, number] : statistics.of(state)) {
            if (number) {
                numbers.emplace_back(name, parse_real(text).value_or(NAN));
            }
        }
        return numbers;
    };
    if (TiledRun* const tiles = state.tiles()) {
        run.probe_tiles = [tiles](const Probe& probe) { return tiles->probe(probe); };
        run.loads = [tiles] { return tiles->loads(); };
    }
    return run;
}

} // namespace shoal::harness
