// Every kind of value through the hash and a snapshot, and those that can't go.

#include "snapshot/format_1_values.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>

#include <any>
#include <bitset>
#include <chrono>
#include <complex>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <variant>

using namespace shoal;
using namespace test;

// NOLINTBEGIN(modernize-avoid-c-arrays,misc-no-recursion): users have arrays, and types that hold themselves.

namespace {

enum class Colour : std::uint8_t { red, green };
struct Stats {
    char grade;
    double score;
    bool is_fit;
    friend bool operator==(const Stats&, const Stats&) = default;
};
struct Renamed : Stats {};
struct Branch {
    std::string label;
    std::vector<Branch> twigs;
    friend bool operator==(const Branch&, const Branch&) = default;
};
struct Creature : Marked {
    Colour colour;
    Stats stats;
    Renamed derived;
    Marked tag;
    std::int16_t grid[2][3];
    std::string words[2];
    std::array<Stats, 2> history;
    std::vector<bool> flags;
    std::list<Position> path;
    std::map<std::string, std::vector<Stats>> rivals;
    std::set<Entity> friends;
    std::optional<Name> nickname;
    std::variant<std::monostate, int, Stats, int> task;
    std::tuple<char, std::string, double> triple;
    Branch tree;
    std::chrono::milliseconds age;
    std::chrono::system_clock::time_point birth;
    std::complex<double> phase;
    std::bitset<70> genes;
    friend bool operator==(const Creature&, const Creature&) = default;
};

Stats any_stats(Random& random) {
    return {static_cast<char>(random.bits()), random.normal<double>(), random.chance(0.5)};
}
std::string any_text(Random& random) {
    std::string text(random.below(40U), 'x');
    std::ranges::generate(text, [&] { return static_cast<char>(random.bits()); });
    return text;
}

Creature any_creature(Random& random) {
    Creature creature{};
    creature.colour = random.chance(0.5) ? Colour::red : Colour::green;
    creature.stats = any_stats(random);
    creature.derived = {any_stats(random)};
    creature.grid[random.below(2)][random.below(3)] = static_cast<std::int16_t>(random.bits());
    creature.words[random.below(2)] = any_text(random);
    creature.history = {any_stats(random), any_stats(random)};
    Branch* branch = &creature.tree;
    while (random.chance(0.7)) {
        creature.flags.push_back(random.chance(0.5));
        creature.path.push_back({random.uniform(), 0, 1});
        creature.rivals[any_text(random)].resize(random.below(3U), any_stats(random));
        creature.friends.insert({random.below(9U), 1});
        branch = &branch->twigs.emplace_back(Branch{any_text(random), {}});
    }
    creature.nickname = random.chance(0.5) ? std::optional(Name{any_text(random)}) : std::nullopt;
    random.chance(0.5) ? static_cast<void>(creature.task.emplace<3>(random.below(9)))
                       : static_cast<void>(creature.task = any_stats(random));
    creature.triple = {'\xE9', any_text(random), random.uniform<double>()};
    creature.age = std::chrono::milliseconds(random.below(1000));
    creature.birth += creature.age;
    creature.phase = {random.uniform<double>(), 1};
    creature.genes.set(random.below(70U));
    return creature;
}

struct Owning {
    std::unique_ptr<int> owned;
    friend void shoal_serialize(Archive& archive, Owning& value) {
        if (archive.is_loading()) {
            value.owned = std::make_unique<int>();
        }
        archive(*value.owned);
    }
};
struct Large {
    std::string name;
    float cells[20'000];
};

struct Pointing {
    std::vector<const int*> targets;
};
struct Unordered {
    std::unordered_map<std::uint32_t, std::string> map;
    std::unordered_multiset<std::uint32_t> bag{1, 2};
};
struct Viewing {
    std::string_view text;
};
struct Extended : std::vector<int> {
    bool is_closed;
};
struct Unmakeable {
    explicit Unmakeable(std::string given) : text(std::move(given)) {}
    std::string text;
    friend void shoal_serialize(Archive& archive, Unmakeable& value) { archive(value.text); }
};
struct Constant {
    int number;
    friend void shoal_serialize(Archive& archive, Constant& value) { archive(std::as_const(value.number)); }
};
struct LateVersion {
    int number;
    friend void shoal_serialize(Archive& archive, LateVersion& value) {
        archive(value.number);
        archive.version(1);
    }
};

// No structured binding can name the members of these, and each must still be good as a component.
struct Bits {
    int low : 3;
    int rest;
};
struct [[gnu::packed]] Packed {
    char letter;
    int numbers[2];
};
struct Either {
    int kind;
    union {
        int whole;
        float real;
    };
};
struct Referring {
    int number;
    int& target;
};
struct Mixed : Stats {
    int more;
};
/// Its constructor takes anything, and so any probe.
class Greedy {
public:
    Greedy() = default;
    template <class Anything>
    Greedy(Anything&& /*value*/) {} // NOLINT(bugprone-forwarding-reference-overload,*-explicit-constructor)

private:
    [[maybe_unused]] void* hidden_ = nullptr;
};
struct AnyFirst {
    std::any value;
    Entity owner;
};
struct GreedyFirst {
    Greedy value;
    Entity owner;
};
struct GreedyBase : Greedy {};
struct OptionalBase : std::optional<Entity> {};
struct VariantBase : std::variant<int, float> {};
struct MarkedWithin : Marked {
    Creature creature;
    int number;
};
struct Opaque {
    std::function<void()> action;
    std::any anything;
    std::unique_ptr<int> owned;
};

} // namespace

// NOLINTEND(modernize-avoid-c-arrays,misc-no-recursion)

TEST_CASE("a struct of any members is hashed, saved and loaded with no serialiser") {
    Random random(GENERATE(1U, 2U), "creatures");
    World world;
    std::map<Entity, Creature> expected;
    std::set<std::uint64_t> hashes;
    for (int i = 0; i < 300; ++i) {
        const Creature creature = any_creature(random);
        expected.emplace(world.spawn(creature), creature);
        hashes.insert(world_with(creature).hash());
    }
    CHECK(hashes.size() == expected.size());
    const std::uint64_t hash = world.hash();
    reload(world);
    CHECK(world.hash() == hash);
    for (const auto& [entity, creature] : expected) {
        REQUIRE((world.get<Creature>(entity) == creature));
    }
}

TEST_CASE("an unordered container comes back in its order, and goes on as it would have") {
    Random random(GENERATE(range(0U, 10U)), "tables");
    Unordered unbroken;
    World world = world_with(Unordered{});
    for (int round = 0; round < 12; ++round) {
        reload(world);
        world.modify<Unordered>({0, 1}, [&](Unordered& resumed) {
            for (std::uint32_t left = round == 0 ? 0 : random.below(40U); left > 0; --left) {
                const std::uint32_t key = random.below(300U);
                const bool adds = random.chance(0.8);
                for (Unordered* each : {&unbroken, &resumed}) {
                    adds ? static_cast<void>(each->map[key] += 'x') : static_cast<void>(each->map.erase(key));
                    each->bag.insert(key);
                }
            }
            REQUIRE(std::ranges::equal(resumed.map, unbroken.map));
            REQUIRE(std::ranges::equal(resumed.bag, unbroken.bag));
        });
    }
}

TEST_CASE("a struct and its first member may have the same empty base") {
    World world = world_with(MarkedWithin{{}, {}, 7});
    reload(world);
    CHECK(world.get<MarkedWithin>({0, 1}).number == 7);
}

TEST_CASE("padding reaches neither the hash nor the file") {
    const auto world_over = [](int filler) {
        World world = world_with(Stats{});
        world.modify<Stats>({0, 1}, [filler](Stats& stats) {
            std::memset(static_cast<void*>(&stats), filler, sizeof(stats));
            stats.grade = 'a';
            stats.score = 1;
            stats.is_fit = true;
        });
        return world;
    };
    CHECK(world_over(0).hash() == world_over(0xFF).hash());
    CHECK((snapshot_bytes(world_over(0)) == snapshot_bytes(world_over(0xFF))));
}

TEST_CASE("a serialiser can make room for a part, and an array can be of any size") {
    World world;
    const Entity entity = world.spawn(Owning{std::make_unique<int>(6)}, Large{"large", {}});
    world.modify<Large>(entity, [](Large& large) { large.cells[19'999] = 2; });
    reload(world);
    CHECK(*world.get<Owning>(entity).owned == 6);
    CHECK(world.get<Large>(entity).cells[19'999] == 2);
}

TEST_CASE("every kind of value opens from format 1, and is saved again in format 2") {
    const auto check_all = []<class... Values>(const std::tuple<Values...>& expected) {
        const std::string path = SHOAL_TESTS_DIR "/snapshot/samples/v1-values.shoal";
        World world;
        CHECK(load_snapshot<Values...>(world, path).format_version == 1);
        const Entity entity{0, 1};
        CHECK((std::tuple{world.get<Values>(entity)...} == expected));
        reload(world);
        CHECK((std::tuple{world.get<Values>(entity)...} == expected));
        world.remove<format_1::Ring>(entity);
        CHECK(world.hash() == 2183602067084201616U);
    };
    check_all(format_1::values());
}

TEST_CASE("what could not be loaded is not saved, and the old file stays") {
    const Scratch scratch;
    const std::string path = scratch / "world";
    write_file(path, "old");
    const auto save = [&](auto value) { save_snapshot(world_with(std::move(value)), path); };
    CHECK_REFUSED(save(Pointing{}), "can't save", "Pointing::targets", "int const*", "shoal_serialize");
    CHECK_REFUSED(save(Viewing{"text"}), "Viewing::text", "owns no elements");
    CHECK_REFUSED(save(Extended{}), "Extended", "shoal_serialize");
    CHECK_REFUSED(save(Unmakeable("text")), "Unmakeable", "default constructor");
    CHECK_REFUSED(save(Constant{}), "Constant", "const");
    CHECK_REFUSED(save(LateVersion{}), "LateVersion", "first");
    int target = 0;
    CHECK_REFUSED(save(Bits{}), "Bits", "can't see");
    CHECK_REFUSED(save(Referring{0, target}), "Referring", "can't see");
    CHECK_REFUSED(save(Mixed{}), "Mixed", "can't see");
    CHECK_REFUSED(save(Opaque{}), "Opaque::action");
    CHECK_REFUSED(save(AnyFirst{}), "AnyFirst::value");
    CHECK_REFUSED(save(GreedyFirst{}), "GreedyFirst::value");
    CHECK_REFUSED(save(GreedyBase{}), "GreedyBase", "can't see");
    CHECK_REFUSED(save(OptionalBase{}), "OptionalBase", "can't see");
    CHECK_REFUSED(save(VariantBase{}), "VariantBase", "can't see");
    Branch tree;
    Branch* end = &tree;
    for (int depth = 0; depth < 600; ++depth) {
        end = &end->twigs.emplace_back();
    }
    CHECK_REFUSED(save(tree), "Branch", "1024 deep");
    CHECK(read_file(path) == "old");

    World emptied = world_with(Opaque{});
    emptied.clear();
    CHECK_NOTHROW(reload(emptied));
}

TEST_CASE("a struct of numbers whose members have no names to be seen goes as its bytes") {
    World world;
    const Entity entity = world.spawn(Packed{'a', {1, 2}});
    reload(world);
    CHECK((world.get<Packed>(entity).numbers[1] == 2));
    CHECK(world_with(Either{}).has<Either>(entity));
}
