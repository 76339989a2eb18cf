#include "harness/watching.hpp"

#include "formats/text/text.hpp"

namespace shoal::harness {

Watched as_watched(const Subject& subject, const StatisticsSource& statistics) {
    const State& state = subject.state;
    Watched run;
    run.model = &subject.model;
    run.world = state.world();
    run.resources = [&state]() -> const World& { return state.resources(); };
    run.count = [&state] { return state.count(); };
    run.components = [&subject] {
        Types types = subject.types;
        add_types(types, subject.state.stored_types());
        return types;
    };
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
