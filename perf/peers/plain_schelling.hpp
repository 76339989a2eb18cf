#pragma once

// Schelling's model in plain C++. The tests compare its statistics with the scenario's.

#include "peers/plain_random.hpp"

#include <numeric>

namespace shoal::bench {

class PlainSchelling {
public:
    PlainSchelling(int side, std::size_t count, std::uint64_t seed)
        : side_(side), cells_(static_cast<std::size_t>(side) * side), random_(seed) {
        std::vector<int> homes(cells_.size());
        std::iota(homes.begin(), homes.end(), 0);
        random_.shuffle(homes);
        for (std::size_t i = 0; i < count; ++i) {
            agents_.push_back({homes[i] % side, homes[i] / side, static_cast<std::uint8_t>(1 + (i % 2))});
            cells_[homes[i]] = agents_.back().group;
        }
    }

    void step() {
        random_.shuffle(agents_);
        for (Agent& agent : agents_) {
            if (alike_nearby(agent) < 8) {
                int cell = 0;
                do {
                    cell = random_.below(side_ * side_);
                } while (cells_[cell] != 0);
                cells_[cell] = std::exchange(cells_[(agent.y * side_) + agent.x], 0);
                agent = {cell % side_, cell / side_, agent.group};
            }
        }
    }

    /// The mean number of its own group around an agent.
    [[nodiscard]] double mean_alike() const {
        double sum = 0;
        for (const Agent& agent : agents_) {
            sum += alike_nearby(agent);
        }
        return sum / static_cast<double>(agents_.size());
    }

private:
    struct Agent {
        int x, y;
        std::uint8_t group;
    };

    [[nodiscard]] int alike_nearby(const Agent& agent) const {
        int alike = -1;
        for (int y = std::max(agent.y - 2, 0); y <= std::min(agent.y + 2, side_ - 1); ++y) {
            for (int x = std::max(agent.x - 2, 0); x <= std::min(agent.x + 2, side_ - 1); ++x) {
                alike += cells_[(y * side_) + x] == agent.group ? 1 : 0;
            }
        }
        return alike;
    }

    int side_;
    /// Each holds its agent's group, or 0.
    std::vector<std::uint8_t> cells_;
    std::vector<Agent> agents_;
    PlainRandom random_;
};

} // namespace shoal::bench
