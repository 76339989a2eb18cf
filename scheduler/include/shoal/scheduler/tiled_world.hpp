#pragma once

// One model, cut into tiles that any number of processes run.

#include <shoal/kernel/snapshot.hpp>
#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/ranks.hpp>
#include <shoal/scheduler/schedule.hpp>

#include <functional>
#include <optional>
#include <string>

namespace shoal {
namespace detail {

class TileSet;

template <class Part>
concept Summable = std::is_arithmetic_v<Part> || requires(Part& total, const Part& part) { total.merge(part); } ||
                   std::same_as<Part, std::array<typename Part::value_type, std::tuple_size<Part>::value>>;

template <Summable Part>
void add_part(Part& total, const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
        total += part;
    } else if constexpr (requires { total.merge(part); }) {
        total.merge(part);
    } else {
        for (std::size_t i = 0; i < total.size(); ++i) {
            add_part(total[i], part[i]);
        }
    }
}

} // namespace detail

/// The box that is cut into tiles. Those at an open side also take all that lies beyond it.
struct TileExtent {
    std::array<double, 3> low{};
    std::array<double, 3> high{};
};

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
struct TileOptions {
    /// Along each axis. Like the seed, they decide the result. With none, they follow from the model's size.
    std::array<std::uint32_t, 3> counts{};
    std::uint64_t seed = 0;
    /// The component that says which tile an entity is in. By default, the position of an index or a list, or else the
    /// one named Position.
    std::optional<ComponentType> position{};
    /// It gets the populated world. By default, a periodic box, a field's grid, or the box around the first population.
    std::function<TileExtent(const World&)> extent{};

    /// A checkpoint to go on from, which has all of the above. `populate` then only sets up hooks and observers.
    std::optional<std::string> resume{};
    SnapshotMigration migration{};

    // These change how fast it runs, and never its result.
    Ranks ranks{};
    Settings settings{};
    /// Tiles move between ranks when some have more to do than others.
    bool balances = true;
};
// NOLINTEND(readability-redundant-member-init)

/// What one rank has, and has done in all steps so far.
struct RankLoad {
    std::uint64_t tiles = 0;
    std::uint64_t entities = 0;
    double busy_seconds = 0;
    /// For the network, and for ranks that had more to do.
    double wait_seconds = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t messages_sent = 0;
    /// The times that all ranks have had to meet.
    std::uint64_t rounds = 0;
    /// How many tiles balancing has brought to it.
    std::uint64_t tiles_gained = 0;
    /// Of its process.
    std::uint64_t peak_memory = 0;
};

/// A world and its schedule, with the same bits on any number of ranks. Unless it says otherwise, all ranks make each
/// call together, and get the same result or the same exception. After a step that throws, every call does.
class TiledWorld {
public:
    using Populate = std::function<void(World&)>;
    using AddSystems = std::function<void(Schedule&)>;

    /// Each rank calls `populate`, perhaps more than once, and `add_systems` for each of its tiles. Throws if the model
    /// needs anything that can't be right across tiles.
    TiledWorld(const Populate& populate, AddSystems add_systems, const TileOptions& options = {});
    /// A copy of the state, with other systems.
    TiledWorld(const TiledWorld& other, AddSystems add_systems);
    TiledWorld(TiledWorld&& other) noexcept;
    TiledWorld& operator=(TiledWorld&& other) noexcept;
    ~TiledWorld();

    void step();
    /// The profile has this rank's times.
    void step(Profile& profile);

    /// Calls `measure` with each tile, in which `each` and `count` see its own entities, and adds up the results. They
    /// are numbers, arrays of numbers, or of a type with a member `void merge(const T&)`.
    template <std::invocable<const World&> Measure,
              detail::Summable Total = std::invoke_result_t<const Measure&, const World&>>
    [[nodiscard]] Total sum(const Measure& measure) const {
        const auto merge = [](detail::Bytes& total, detail::ByteSpan part) {
            auto both = detail::unpacked<Total>(total);
            detail::add_part(both, detail::unpacked<Total>(part));
            total = detail::packed(both);
        };
        return detail::unpacked<Total>(fold([&](const World& tile) { return detail::packed(measure(tile)); }, merge));
    }

    template <detail::Value... Components>
    [[nodiscard]] std::uint64_t count() const {
        return sum([](const World& tile) -> std::uint64_t { return tile.count<Components...>(); });
    }

    /// As `each` on a const world, for the entities of this rank alone. It needs no other.
    template <std::copy_constructible Body, class = detail::Isa>
    void each_local(const Body& body) const {
        visit_local([&](const World& tile) { tile.each(body); });
    }

    // These two need no other rank.
    template <detail::Value T>
    [[nodiscard]] bool has_resource() const {
        return first_tile().has_resource<T>();
    }

    template <detail::Value T>
    [[nodiscard]] detail::ReadOnly<T> resource() const {
        return first_tile().resource<T>();
    }

    /// All ranks must give the same value.
    template <std::copy_constructible T>
    void insert_resource(const T& value) {
        edit_resources([&](World& tile) { tile.insert_resource(value); });
    }

    /// Of all ids, links and values, and of the grid of tiles.
    [[nodiscard]] std::uint64_t hash() const;

    /// All ranks write one file, which takes the place of an old one only once it is whole and on the disk.
    void save(const std::string& path, const SnapshotNotes& notes = {}) const;

    /// Deals the tiles out anew, by the time that each has taken since that was last done.
    void rebalance();
    /// By rank.
    [[nodiscard]] std::vector<RankLoad> loads() const;

    // These need no other rank.
    [[nodiscard]] std::array<std::uint32_t, 3> tiles() const;
    /// That of one tile, for its plan.
    [[nodiscard]] const Schedule& schedule() const;

    [[nodiscard]] detail::TileSet& detail_tiles() const;

private:
    [[nodiscard]] detail::Bytes fold(detail::FunctionRef<detail::Bytes(const World&)> measure,
                                     detail::MergeBytes merge) const;
    void visit_local(detail::FunctionRef<void(const World&)> visit) const;
    void edit_resources(detail::FunctionRef<void(World&)> edit);
    [[nodiscard]] const World& first_tile() const;

    std::unique_ptr<detail::TileSet> tiles_;
};

} // namespace shoal
