#pragma once

#include <shoal/harness/input.hpp>
#include <shoal/harness/survey.hpp>
#include <shoal/harness/view.hpp>
#include <shoal/kernel/snapshot.hpp>
#include <shoal/scheduler/schedule.hpp>

#include <optional>

namespace shoal::harness {

/// Each is a name and a value.
using Statistics = std::vector<std::pair<std::string, double>>;
/// Takes a remark for the user, of one line.
using NoteSink = std::function<void(std::string_view)>;

template <detail::Value... Types>
[[nodiscard]] std::vector<ComponentType> types() {
    return {ComponentType::of<Types>()...};
}

/// The default value of the resource that holds a model's parameters.
struct Parameters {
    Parameters() = default;
    template <class T>
        requires std::is_aggregate_v<T> || detail::Split<T>
    Parameters(T value) : defaults(UntypedValue::of(std::move(value))) {}

    std::optional<UntypedValue> defaults;
};

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
/// A model in two halves, so that a new schedule can carry on from any copy of its world. The first three are enough.
struct Model {
    std::string name;
    /// It finds the parameters in the world. Its random choices should follow the world's seed.
    std::function<void(World& world, std::size_t entities)> populate{};
    std::function<void(Schedule& schedule)> add_systems{};

    std::string summary{};
    /// The default of `--entities`.
    std::size_t entities = 10'000;
    Parameters parameters{};
    /// Resources whose fields are logged.
    std::vector<ComponentType> statistics{};
    /// Components for tables, beyond those that `populate` makes and the systems name.
    std::vector<ComponentType> types{};
    View view{};
    /// The fields that may be infinite or NaN. In any other, that ends the run.
    std::vector<std::string> non_finite{};
    SnapshotMigration migration{};

    /// Statistics of its own, which take the place of the counts. The names must be the same at each step.
    Inquiry<Statistics> measure{};
    /// More keys for the report at the end.
    Inquiry<Statistics> results{};
    /// Returns what shows that the state has blown up, or nothing. What it puts in the notes is kept across resumes.
    Inquiry<std::string, SnapshotNotes&> check{};
    /// Takes the place of `populate` for an `--input` that is no CSV table. Returns false if it is one.
    std::function<bool(World& world, const Input& input, const NoteSink& note)> read_input{};
    /// Takes the place of `populate` and `load_snapshot` in a resume.
    SnapshotInfo (*load)(World& world, const std::string& path) = nullptr;

    /// As in `TileOptions`.
    std::optional<ComponentType> tile_position{};
    std::function<TileExtent(const World& world)> tile_extent{};
};

/// Gives a parameter the value that this text spells.
struct Assignment {
    std::string name;
    std::string value;
};

/// How a run begins.
struct Start {
    std::optional<std::uint64_t> entities{};
    std::uint64_t seed = 1;
    std::vector<Assignment> set{};
    std::optional<std::string> input{};
    std::optional<std::string> resume{};
    Settings settings{};
    /// If set, the run is a `TiledWorld` with these counts. So is one that resumes a checkpoint of tiles.
    std::optional<std::array<std::uint32_t, 3>> tiles{};
    bool balances = true;
    /// An ensemble deals its runs out to these, and only the first writes its table.
    Ranks ranks{};
};
// NOLINTEND(readability-redundant-member-init)

/// Changes the parameters in `world`, which first gets the defaults if it has none. Throws, and changes nothing, if a
/// name is unknown or a value doesn't fit.
void set_parameters(World& world, const Model& model, const std::vector<Assignment>& assignments);

} // namespace shoal::harness
