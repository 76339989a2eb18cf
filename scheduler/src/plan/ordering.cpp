#include "ordering.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace shoal::detail {
namespace {

constexpr std::size_t unplaced = SIZE_MAX;

struct Node {
    std::vector<std::size_t> follows;
    std::vector<std::size_t> leads;
    /// The systems that named this one in `before`.
    std::vector<std::size_t> pulled_ahead;
    /// The index in `add` order at which it wants to run.
    std::size_t wanted = unplaced;
    std::size_t waiting_for = 0;
    std::size_t position = unplaced;
};

std::vector<Node> link(std::span<const std::unique_ptr<System>> added) {
    std::map<std::string_view, std::size_t> indices;
    for (std::size_t i = 0; i < added.size(); ++i) {
        if (!added[i]->is_sync()) {
            indices.emplace(added[i]->name, i);
        }
    }
    std::vector<Node> nodes(added.size());
    const auto add_edge = [&](std::size_t earlier, std::size_t later) {
        nodes[earlier].leads.push_back(later);
        nodes[later].follows.push_back(earlier);
        ++nodes[later].waiting_for;
    };
    for (std::size_t i = 0; i < added.size(); ++i) {
        const auto index_of = [&](const std::string& name) {
            const auto found = indices.find(name);
            if (found == indices.end()) {
                throw Error("system \"" + added[i]->name + "\" is ordered against \"" + name +
                            "\", which is not in its schedule: add that system, or correct the name");
            }
            return found->second;
        };
        for (const std::string& name : added[i]->after) {
            add_edge(index_of(name), i);
        }
        for (const std::string& name : added[i]->before) {
            add_edge(i, index_of(name));
            nodes[index_of(name)].pulled_ahead.push_back(i);
        }
    }
    return nodes;
}

/// A system that says `before` wants its target's place, and so do the systems that it must follow.
void choose_places(std::vector<Node>& nodes) {
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        if (nodes[place].wanted != unplaced) {
            continue;
        }
        nodes[place].wanted = place;
        std::vector<std::size_t> pulled = nodes[place].pulled_ahead;
        while (!pulled.empty()) {
            Node& node = nodes[pulled.back()];
            pulled.pop_back();
            if (node.wanted == unplaced) {
                node.wanted = place;
                pulled.insert(pulled.end(), node.follows.begin(), node.follows.end());
            }
        }
    }
}

[[noreturn]] void throw_cycle(std::span<const std::unique_ptr<System>> added, const std::vector<Node>& nodes) {
    const auto is_stuck = [&](std::size_t index) { return nodes[index].position == unplaced; };
    std::size_t current = 0;
    while (!is_stuck(current)) {
        ++current;
    }
    std::vector<std::size_t> path;
    while (std::ranges::find(path, current) == path.end()) {
        path.push_back(current);
        current = *std::ranges::find_if(nodes[current].follows, is_stuck);
    }
    std::string cycle;
    for (auto step = std::ranges::find(path, current); step != path.end(); ++step) {
        cycle += '"' + added[*step]->name + "\" after ";
    }
    throw Error("`before` and `after` form a cycle, " + cycle + '"' + added[current]->name + "\": drop one of them");
}

} // namespace

std::vector<OrderedSystem> schedule_order(std::span<const std::unique_ptr<System>> added) {
    std::vector<Node> nodes = link(added);
    choose_places(nodes);

    std::set<std::pair<std::size_t, std::size_t>> ready;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (nodes[i].waiting_for == 0) {
            ready.emplace(nodes[i].wanted, i);
        }
    }
    std::vector<OrderedSystem> order;
    while (!ready.empty()) {
        const std::size_t index = ready.extract(ready.begin()).value().second;
        nodes[index].position = order.size();
        order.push_back({added[index].get(), {}});
        for (const std::size_t earlier : nodes[index].follows) {
            order.back().follows.push_back(nodes[earlier].position);
        }
        for (const std::size_t later : nodes[index].leads) {
            if (--nodes[later].waiting_for == 0) {
                ready.emplace(nodes[later].wanted, later);
            }
        }
    }
    if (order.size() != added.size()) {
        throw_cycle(added, nodes);
    }
    return order;
}

} // namespace shoal::detail
