#include "features/serial_share.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <vector>

namespace shoal::bench::features {
namespace {

struct TracedLoop {
    double start = 0;
    double work = 0;
    /// The time between the loop's recorded spans, which is the cost of recording them.
    double gaps = 0;
    std::size_t tasks = 0;
};

struct Stretch {
    double serial = 0;
    double work = 0;
};

/// The loops that have several tasks and are not nested in another loop.
std::vector<TracedLoop> outer_loops(const std::multimap<double, const nlohmann::json*>& shares_by_start) {
    std::map<std::size_t, TracedLoop> by_number;
    double end = 0;
    for (const auto& [start, share] : shares_by_start) {
        const nlohmann::json& args = share->at("args");
        if (start >= end) {
            TracedLoop& loop = by_number.try_emplace(args.at("loop"), TracedLoop{start}).first->second;
            loop.work += share->at("dur").get<double>();
            loop.gaps += loop.tasks != 0 ? start - end : 0;
            loop.tasks += args.at("tasks").get<std::size_t>();
            end = start + share->at("dur").get<double>();
        }
    }
    std::vector<TracedLoop> loops;
    for (const auto& [number, loop] : by_number) {
        if (loop.tasks > 1) {
            loops.push_back(loop);
        }
    }
    return loops;
}

Stretch stretch_of(const nlohmann::json& span, const std::vector<TracedLoop>& loops) {
    const double start = span.at("ts");
    const double length = span.at("dur");
    Stretch stretch{length, length};
    for (const TracedLoop& loop : loops) {
        if (loop.start >= start && loop.start < start + length) {
            stretch.serial -= loop.gaps + loop.work;
            stretch.work -= loop.gaps;
        }
    }
    return stretch;
}

} // namespace

SerialShare serial_share_of(const std::string& trace, std::chrono::duration<double, std::micro> untraced) {
    const nlohmann::json events = nlohmann::json::parse(trace).at("traceEvents");
    std::vector<const nlohmann::json*> steps;
    std::map<std::size_t, std::vector<const nlohmann::json*>> side_by_side;
    std::multimap<double, const nlohmann::json*> shares_by_start;
    for (const nlohmann::json& event : events) {
        if (const std::string category = event.value("cat", ""); category == "step") {
            steps.push_back(&event);
        } else if (category == "upkeep") {
            side_by_side[event.at("args").at("loop")].push_back(&event);
        } else if (event.contains("dur") && event.contains("args")) {
            shares_by_start.emplace(event.at("ts"), &event);
        }
    }
    const std::vector<TracedLoop> loops = outer_loops(shares_by_start);
    Stretch whole;
    for (const nlohmann::json* step : steps) {
        const Stretch stretch = stretch_of(*step, loops);
        whole.work += stretch.work;
        whole.serial += stretch.serial;
    }
    // Where indices are brought up to date at once, the slowest one's serial work hides that of the others.
    double hidden = 0;
    for (const auto& [number, upkeeps] : side_by_side) {
        double slowest = 0;
        for (const nlohmann::json* upkeep : upkeeps) {
            const double serial = stretch_of(*upkeep, loops).serial;
            hidden += serial;
            slowest = std::max(slowest, serial);
        }
        hidden -= slowest;
    }
    const double work = std::min(whole.work, untraced.count());
    return {(whole.serial - hidden) / work, whole.serial / work};
}

} // namespace shoal::bench::features
