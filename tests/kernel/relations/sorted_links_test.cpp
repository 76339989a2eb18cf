// The sorted form of an exclusive relation, which joins follow, keeps up with every way of changing its links.

#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>
#include <shoal/scheduler.hpp>

#include <map>
#include <numeric>
#include <random>

using namespace shoal;
using namespace test;

namespace sorted_links {
namespace {

struct PlaysFor {};

/// A world's links beside a plain map of them.
class League {
public:
    explicit League(std::uint32_t seed) : random_(seed) {
        world_.declare_relation<PlaysFor>({.exclusive = true});
        world_.spawn_many(teams_.size(), numbered, teams_);
        add_players(3000, 5);
    }

    void add_players(std::size_t count, std::size_t teams) {
        for (std::size_t i = 0; i < count; ++i) {
            players_.push_back(world_.spawn());
            world_.relate<PlaysFor>(players_.back(), sign(players_.back(), teams));
        }
    }

    /// They stay in the league, with no team.
    void release(std::size_t count) {
        for (; count > 0; --count) {
            world_.unrelate<PlaysFor>(players_.back(), teams_[team_of_.at(players_.back().index)]);
            team_of_.erase(players_.back().index);
            players_.pop_back();
        }
    }

    /// In one batch, which threads share if it is large.
    void transfer(std::size_t count, std::size_t teams, std::size_t threads) {
        std::ranges::shuffle(players_, random_);
        Schedule schedule(Settings{.threads = threads});
        schedule.add("transfer", [&](Commands& commands) {
            for (const Entity player : std::span(players_).first(count)) {
                commands.relate<PlaysFor>(player, sign(player, teams));
            }
        });
        schedule.run(world_);
    }

    void trim() { world_.trim(); }

    void check() {
        std::vector<std::uint32_t> indices(world_.count() + 600);
        std::iota(indices.begin(), indices.end(), 0);
        check_following(indices, false);
        std::ranges::shuffle(indices, random_);
        check_following(indices, true);
        std::erase_if(indices, [this](std::uint32_t index) { return !team_of_.contains(index); });
        check_following(indices, true);
    }

private:
    Entity sign(Entity player, std::size_t teams) { return teams_[team_of_[player.index] = random_() % teams]; }

    void check_following(const std::vector<std::uint32_t>& indices, bool are_scattered) const {
        std::vector<std::uint32_t> expected;
        std::ranges::transform(indices, std::back_inserter(expected), [this](std::uint32_t index) {
            return team_of_.contains(index) ? teams_[team_of_.at(index)].index : detail::not_found;
        });
        const detail::LinkView links(detail::storage_of(world_), detail::type_info_of<PlaysFor>);
        std::vector<std::uint32_t> found(indices.size());
        const bool all_play =
            links.sorted(detail::as_source, LoopRunner{}).follow(indices, are_scattered, found.data());
        REQUIRE((found == expected));
        REQUIRE(all_play == (std::ranges::count(expected, detail::not_found) == 0));
    }

    std::mt19937 random_;
    World world_;
    std::vector<Entity> teams_ = std::vector<Entity>(600);
    std::vector<Entity> players_;
    std::map<std::uint32_t, std::size_t> team_of_;
};

} // namespace

TEST_CASE("following an exclusive link finds its target while the targets grow from few to many, and back") {
    const std::uint32_t seed = GENERATE(1, 2, 3);
    // Few edits are caught up with one by one, and many by sorting afresh.
    const std::size_t transfers = GENERATE(50, 1500);
    League league(seed);
    league.check();
    for (std::size_t teams = 10; teams <= 600; teams += 20) {
        CAPTURE(seed, transfers, teams);
        league.transfer(transfers, teams, seed);
        league.check();
        league.add_players(20, teams);
        league.release(10);
        league.check();
    }
    league.transfer(3300, 3, seed);
    league.check();
    league.trim();
    league.check();
}

} // namespace sorted_links
