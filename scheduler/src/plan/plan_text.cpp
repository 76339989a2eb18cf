#include "plan_text.hpp"

#include "profile/quoting.hpp"

#include <ranges>

namespace shoal::detail {
namespace {

/// Names its nodes by number, so that users' names stand in labels alone.
class DotGraph {
public:
    explicit DotGraph(const std::string& schedule)
        : text_("digraph {\n    label=" + dot_string(schedule) + "\n    labelloc=t\n    node [shape=box]\n") {}

    void add_stage(const StagePlan& stage) {
        const std::size_t first = node_count_;
        std::vector<bool> is_awaited(stage.groups.size());
        for (std::size_t group = 0; group < stage.groups.size(); ++group) {
            std::vector<std::size_t> earlier = stage.predecessors[group];
            for (std::size_t& predecessor : earlier) {
                is_awaited[predecessor] = true;
                predecessor += first;
            }
            add_node("label=" + dot_string(joined_names(stage.groups[group], "\n")), earlier.empty() ? ends_ : earlier);
        }
        ends_.clear();
        for (std::size_t group = 0; group < is_awaited.size(); ++group) {
            if (!is_awaited[group]) {
                ends_.push_back(first + group);
            }
        }
    }

    void add_sync() { ends_ = {add_node(R"(label="apply commands" shape=ellipse)", ends_)}; }

    [[nodiscard]] std::string text() const { return text_ + "}\n"; }

private:
    std::size_t add_node(const std::string& attributes, std::span<const std::size_t> earlier) {
        const std::string node = std::to_string(node_count_);
        text_.append("    ").append(node).append(" [").append(attributes).append("]\n");
        for (const std::size_t predecessor : earlier) {
            text_.append("    ").append(std::to_string(predecessor)).append(" -> ").append(node).append("\n");
        }
        return node_count_++;
    }

    std::string text_;
    std::size_t node_count_ = 0;
    /// What the next stage waits for.
    std::vector<std::size_t> ends_;
};

} // namespace

std::vector<bool> applies_commands(std::span<const StagePlan> stages) {
    std::vector<bool> applies;
    bool are_queued = false;
    for (const StagePlan& stage : stages) {
        for (const std::vector<System*>& group : stage.groups) {
            are_queued = are_queued || std::ranges::any_of(group, [](const System* system) {
                             return system->routine->uses().takes_commands;
                         });
        }
        applies.push_back(stage.ends_in_sync && std::exchange(are_queued, false));
    }
    return applies;
}

std::string explain_plan(std::span<const StagePlan> stages) {
    const std::vector<bool> applies = applies_commands(stages);
    std::string text;
    std::size_t first = 1;
    for (std::size_t index = 0; index < stages.size(); first += stages[index++].groups.size()) {
        const StagePlan& stage = stages[index];
        text.append("stage ").append(std::to_string(index + 1)).append("\n");
        for (std::size_t group = 0; group < stage.groups.size(); ++group) {
            text.append("  group ").append(std::to_string(first + group));
            const char* lead = ", after ";
            for (const std::size_t earlier : std::views::reverse(stage.predecessors[group])) {
                text.append(std::exchange(lead, " and ")).append(std::to_string(first + earlier));
            }
            text.append(": ").append(joined_names(stage.groups[group], " + ")).append("\n");
            if (first + group != 1) {
                text.append("    not fused with group ").append(std::to_string(first + group - 1)).append(": ");
                text.append(stage.obstacles[group]).append("\n");
            }
        }
        text += applies[index] ? "  apply commands\n" : "";
    }
    return text;
}

std::string plan_as_dot(const std::string& schedule, std::span<const StagePlan> stages) {
    const std::vector<bool> applies = applies_commands(stages);
    DotGraph graph(schedule);
    for (std::size_t index = 0; index < stages.size(); ++index) {
        graph.add_stage(stages[index]);
        if (applies[index]) {
            graph.add_sync();
        }
    }
    return graph.text();
}

} // namespace shoal::detail
