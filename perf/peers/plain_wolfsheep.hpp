#pragma once

// Wolves and sheep in plain C++. The tests compare its statistics with the scenario's.

#include "peers/plain_random.hpp"

#include <numeric>

namespace shoal::bench {

class PlainWolfSheep {
public:
    PlainWolfSheep(int side, int sheep, int wolves, std::uint64_t seed)
        : side_(side), waits_(static_cast<std::size_t>(side) * side), sheep_in_(waits_.size()), random_(seed) {
        for (std::uint8_t& wait : waits_) {
            wait = static_cast<std::uint8_t>(random_.chance(0.5) ? 0 : 1 + random_.below(10));
        }
        for (int i = 0; i < sheep + wolves; ++i) {
            const bool is_wolf = i >= sheep;
            add({random_.below(side), random_.below(side), static_cast<float>(1 + random_.below(is_wolf ? 26 : 10)),
                 is_wolf});
        }
    }

    void step() {
        random_.shuffle(order_);
        // NOLINTNEXTLINE(modernize-loop-convert): births lengthen the list.
        for (std::size_t turn = 0, count = order_.size(); turn < count; ++turn) {
            if (animals_[order_[turn]].is_alive) {
                act(order_[turn]);
            }
        }
        std::erase_if(order_, [this](int id) { return !animals_[id].is_alive; });
        free_.insert(free_.end(), dead_.begin(), dead_.end());
        dead_.clear();
        for (std::uint8_t& wait : waits_) {
            wait = static_cast<std::uint8_t>(std::max<int>(wait, 1) - 1);
        }
    }

    [[nodiscard]] double count(bool wolves) const {
        return static_cast<double>(std::ranges::count(order_, wolves, [this](int id) { return animals_[id].is_wolf; }));
    }
    [[nodiscard]] double grown() const { return static_cast<double>(std::ranges::count(waits_, 0)); }

private:
    struct Animal {
        int x, y;
        float energy;
        bool is_wolf;
        bool is_alive = true;
    };

    std::vector<int>& flock_at(const Animal& animal) { return sheep_in_[(animal.y * side_) + animal.x]; }

    void add(Animal animal) {
        if (free_.empty()) {
            free_.push_back(static_cast<int>(animals_.size()));
            animals_.emplace_back();
        }
        const int id = free_.back();
        free_.pop_back();
        animals_[id] = animal;
        order_.push_back(id);
        if (!animal.is_wolf) {
            flock_at(animal).push_back(id);
        }
    }
    void leave_cell(int id) {
        if (!animals_[id].is_wolf) {
            std::vector<int>& flock = flock_at(animals_[id]);
            *std::ranges::find(flock, id) = flock.back();
            flock.pop_back();
        }
    }
    void kill(int id) {
        leave_cell(id);
        animals_[id].is_alive = false;
        dead_.push_back(id);
    }

    void act(int id) {
        Animal& animal = animals_[id];
        leave_cell(id);
        int x = 0;
        int y = 0;
        do {
            int way = random_.below(8);
            way += way >= 4 ? 1 : 0;
            x = animal.x + (way % 3) - 1;
            y = animal.y + (way / 3) - 1;
        } while (x < 0 || y < 0 || x >= side_ || y >= side_);
        animal = {x, y, animal.energy - 1, animal.is_wolf};
        std::vector<int>& flock = flock_at(animal);
        if (!animal.is_wolf) {
            flock.push_back(id);
            if (std::uint8_t& wait = waits_[(y * side_) + x]; wait == 0) {
                wait = 10;
                animal.energy += 5;
            }
        } else if (!flock.empty()) {
            kill(flock[random_.below(static_cast<int>(flock.size()))]);
            animal.energy += 13;
        }
        if (animal.energy < 0) {
            kill(id);
        } else if (random_.chance(animal.is_wolf ? 0.2 : 0.4)) {
            animal.energy /= 2;
            add(animal);
        }
    }

    int side_;
    std::vector<std::uint8_t> waits_;
    std::vector<std::vector<int>> sheep_in_;
    std::vector<Animal> animals_;
    std::vector<int> order_;
    std::vector<int> dead_;
    std::vector<int> free_;
    PlainRandom random_;
};

} // namespace shoal::bench
