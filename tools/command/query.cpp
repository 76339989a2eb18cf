#include "command/query.hpp"
#include "harness/thread_limit.hpp"

#include <shoal/query.hpp>
#include <shoal/scheduler/executor.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shoal::harness::command {
namespace {

void print_tuples(const Query<>& query, const Matches<>& matches, const Graph& graph, std::ostream& out) {
    constexpr std::size_t bytes_per_write = 65'536;
    fmt::memory_buffer lines;
    const auto flush = [&] {
        out.write(lines.data(), static_cast<std::streamsize>(lines.size()));
        lines.clear();
        return out.good();
    };
    fmt::format_to(std::back_inserter(lines), "{}\n", fmt::join(query.sources(), ","));
    matches.each([&](std::span<const Entity> tuple) {
        for (const Entity& entity : tuple) {
            if (entity) {
                const std::string& id = graph.ids[entity.index];
                lines.append(id.data(), id.data() + id.size());
            }
            if (&entity != &tuple.back()) {
                lines.push_back(',');
            }
        }
        lines.push_back('\n');
        return lines.size() < bytes_per_write || flush();
    });
    flush();
}

} // namespace

void query(const QueryOptions& options, std::ostream& out, std::ostream& notes) {
    const ThreadLimit limit(options.threads);
    const Graph graph = load_graph(options.files, options.text, notes);
    const Query<> parsed = QueryTerms::parse(options.text, graph.world).query();
    const Executor executor(Settings{.threads = options.threads});
    const Matches<> matches = parsed.on(graph.world, executor);
    if (options.explains) {
        out << (options.counts ? matches.explain_count() : matches.explain());
    } else if (options.counts) {
        out << matches.count() << '\n';
    } else {
        print_tuples(parsed, matches, graph, out);
    }
}

} // namespace shoal::harness::command
