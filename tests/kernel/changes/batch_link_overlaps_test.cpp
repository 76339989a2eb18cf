// Large batches of links in which sources come again and again, and are each other's targets.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

#include <shoal/scheduler.hpp>

#include <map>
#include <random>

using namespace shoal;
using namespace test;

namespace overlaps {
namespace {

struct Edit {
    Entity child;
    Entity parent;
    bool relates;
};

/// ChildOf, as plain lists.
struct Forest {
    std::map<Entity, Entity> parents;
    std::map<Entity, Entities> children;

    [[nodiscard]] bool closes_loop(const Edit& edit) {
        Entity above = edit.parent;
        while (above && above != edit.child) {
            above = parents[above];
        }
        return edit.relates && above;
    }

    void apply(const Edit& edit) {
        const Entity old = parents[edit.child];
        if (edit.relates != (old == edit.parent)) {
            std::erase(children[old], edit.child);
            parents[edit.child] = edit.relates ? edit.parent : Entity{};
            children[parents[edit.child]].push_back(edit.child);
        }
    }

    [[nodiscard]] bool agrees(const World& world, Entity entity) {
        return world.sources<ChildOf>(entity) == children[entity] &&
               world.targets<ChildOf>(entity) == (parents[entity] ? Entities{parents[entity]} : Entities{});
    }
};

/// Children pick parents from the level above, so no order of these edits closes a loop.
class Levels {
public:
    explicit Levels(unsigned seed) : random_(seed) {}

    World world;
    Entities all = spawn_all(world, 4 + 40 + 400, numbered);
    Forest forest;

    [[nodiscard]] std::vector<Edit> any_edits() {
        std::vector<Edit> edits;
        for (std::size_t count = 100 + (random_() % 500); edits.size() < count;) {
            const bool is_leaf = random_() % 16 != 0;
            const Entity child = is_leaf ? all[44 + (random_() % 400)] : all[4 + (random_() % 40)];
            for (std::size_t repeats = random_() % 8 == 0 ? 3 : 1; repeats != 0; --repeats) {
                const Entity old = forest.parents[child];
                const Entity other = is_leaf ? all[4 + (random_() % 40)] : all[random_() % 4];
                edits.push_back({child, old && random_() % 2 == 0 ? old : other, random_() % 4 != 0});
            }
        }
        std::ranges::shuffle(edits, random_);
        return edits;
    }

    void play(const std::vector<Edit>& edits, std::size_t threads) {
        Schedule schedule(Settings{.threads = threads});
        schedule.add("move", [&](Commands& commands) {
            for (const auto& [child, parent, relates] : edits) {
                relates ? commands.relate<ChildOf>(child, parent) : commands.unrelate<ChildOf>(child, parent);
                if (child.index % 8 == 0) {
                    relates ? commands.insert(child, Marked{}) : commands.remove<Marked>(child);
                }
            }
        });
        schedule.run(world);
        std::ranges::for_each(edits, [this](const Edit& edit) { forest.apply(edit); });
    }

    void check() {
        world.validate();
        CHECK(std::ranges::all_of(all, [this](Entity entity) { return forest.agrees(world, entity); }));
    }

private:
    std::mt19937 random_;
};

} // namespace

TEST_CASE("a large batch whose links overlap gives the lists that one command at a time would") {
    const unsigned seed = GENERATE(1U, 2U, 3U);
    Levels levels(seed);
    for (int round = 0; round < 40; ++round) {
        CAPTURE(seed, round);
        levels.play(levels.any_edits(), seed);
        levels.check();
    }
}

TEST_CASE("a large batch is refused exactly if one of its links closes a loop at its moment") {
    const unsigned seed = GENERATE(1U, 2U, 3U);
    Levels levels(seed);
    std::mt19937 random(seed);
    std::array<int, 2> outcomes{};
    for (int round = 0; round < 150; ++round) {
        CAPTURE(seed, round);
        // For a while, a root hangs below a leaf. The loop that this may close need not outlast the batch.
        std::vector<Edit> edits = levels.any_edits();
        const Edit upward{levels.all[random() % 4], levels.all[44 + (random() % 400)], true};
        const auto place = edits.begin() + static_cast<std::ptrdiff_t>(random() % (edits.size() - 40));
        const auto start = edits.insert(place, upward);
        edits.insert(start + 40, {upward.child, upward.parent, false});

        Forest trial = levels.forest;
        const bool loops = std::ranges::any_of(
            edits, [&](const Edit& edit) { return trial.closes_loop(edit) || (trial.apply(edit), false); });
        ++outcomes.at(loops ? 1 : 0);
        if (loops) {
            CHECK_REFUSED(levels.play(edits, seed), "cycle");
        } else {
            levels.play(edits, seed);
        }
        levels.check();
    }
    CHECK(std::ranges::min(outcomes) > 5);
}

} // namespace overlaps
