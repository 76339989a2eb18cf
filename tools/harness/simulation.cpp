#include "harness/simulation.hpp"

#include "formats/tables/csv_table.hpp"
#include "harness/parameters.hpp"
#include "job.hpp"
#include "snapshot/tiled_file.hpp"
#include "storage/storage.hpp"
#include "tiles/staging.hpp"

#include <shoal/kernel/untyped.hpp>

#include <set>
#include <unistd.h>

namespace shoal::harness {
namespace {

void populate(World& world, const Model& model, std::uint64_t entities) {
    refuse_beyond_memory(entities, 2 * sizeof(Entity));
    model.populate(world, entities);
}

/// The table's rows get the handles of the entities that they replace, and so their random numbers. That isn't safe if
/// a resource may hold one of those handles.
void remove_population(World& world) {
    world.clear();
    if (std::ranges::none_of(UntypedReader(world).resources(),
                             [](const ComponentType& type) { return type.detail_info().has_entity_fields; })) {
        detail::renew_ids(detail::storage_of(world));
    }
}

/// `populate` makes the resources for a population of the table's size. Returns that size.
std::size_t populate_from_table(World& world, const Model& model, Types types, const Input& input) {
    add_types(types, model.types);
    add_types(types, {ComponentType::of<SwitchedOff>()});
    const CsvTable table(input, types);
    populate(world, model, table.size());
    detail::forget_shared_rows(detail::storage_of(world));
    types = components_among(std::move(types), State(world));
    add_types(types, populated_types(world));
    remove_population(world);
    table.spawn(world, types, [&model](const Column& column) { return may_be_non_finite(model, column.name); });
    return table.size();
}

std::optional<Input> open_input(const Start& start, const Ranks& ranks) {
    return start.input ? std::optional<Input>(std::in_place, *start.input, ranks.rank(), ranks.size()) : std::nullopt;
}

/// Returns the number of entities that `populate` was asked for.
std::uint64_t start_afresh(World& world, const Model& model, const Start& start, const std::optional<Input>& input,
                           const Types& named, const NoteSink& note) {
    set_parameters(world, model, start.set);
    std::uint64_t entities = start.entities.value_or(model.entities);
    if (!input) {
        populate(world, model, entities);
    } else if (!model.read_input || !model.read_input(world, *input, note)) {
        entities = populate_from_table(world, model, named, *input);
    }
    const std::vector<NamedText> now = parameters_in(world, model);
    for (const auto& [name, value] : canonical(model, start.set)) {
        if (std::ranges::find(now, name, &NamedText::name)->text != value) {
            throw Error("populate has overwritten the parameter " + name +
                        ": have it read the parameters from the world, and not insert them");
        }
    }
    return entities;
}

/// Gives the world what a snapshot lacks.
SnapshotInfo prepare_to_resume(World& world, const Model& model, const std::string& path) {
    SnapshotInfo info = detail::inspect_head(path);
    if (!parse_count(info.notes["steps"]) || !info.notes.contains("scenario")) {
        throw Error(path + " was not saved by `shoal run` or --save: load it in the program that saved it");
    }
    if (info.notes["scenario"] != model.name) {
        throw Error(
            fmt::format("{} holds the model {}, not {}", path, excerpt(info.notes["scenario"]), excerpt(model.name)));
    }
    // A snapshot holds no code, so the hooks and observers are set up as they were at the start.
    if (model.load == nullptr) {
        world.reseed(info.seed);
        std::vector<Assignment> saved;
        set_parameters(world, model, {});
        for (const NamedText& parameter : parameters_in(world, model)) {
            if (const auto note = info.notes.find("parameter " + parameter.name); note != info.notes.end()) {
                saved.push_back({parameter.name, note->second});
            }
        }
        set_parameters(world, model, saved);
        const std::optional<std::uint64_t> entities = parse_count(info.notes["entities"]);
        populate(world, model, entities.value_or(info.entities));
    }
    std::ranges::for_each(model.types, [&](const ComponentType& type) { Untyped(world).add_type(type); });
    return info;
}

SnapshotNotes resume(World& world, Schedule& schedule, const Model& model, const std::string& path) {
    const SnapshotInfo info = prepare_to_resume(world, model, path);
    schedule.attach(world);
    const Untyped untyped(world);
    for (const SnapshotInfo::Type& saved : info.types) {
        const auto renamed = model.migration.renamed.find(saved.layout.name);
        const std::string& name = renamed != model.migration.renamed.end() ? renamed->second : saved.layout.name;
        if (const detail::TypeInfo* type = untyped.find_type(name) ? nullptr : detail::ProgramType::find(name)) {
            untyped.add_type(ComponentType(*type));
        }
    }
    return (model.load != nullptr ? model.load(world, path) : load_snapshot<>(world, path, model.migration)).notes;
}

void check_start(const Model& model, const Start& start) {
    if (!model.populate || !model.add_systems) {
        throw Error("the model " + model.name + " needs both populate and add_systems");
    }
    if (start.resume && (start.input || start.entities)) {
        throw Error("a resumed run has its entities: give it no input and no count");
    }
}

/// What the start of a run finds out.
struct Beginning {
    SnapshotNotes resumed;
    std::optional<std::uint64_t> entities;
};

std::unique_ptr<TiledRun> start_tiles(const Model& model, const Start& start, const Types& named, const NoteSink& note,
                                      Beginning& beginning) {
    std::set<std::string> said;
    const NoteSink note_once = [&](std::string_view text) { said.emplace(text).second ? note(text) : void(); };
    // `fill` may run again, and a pipe can be read only once.
    std::optional<Input> input;
    const auto fill = [&](World& world) {
        world.set_warning_handler(note);
        if (start.resume) {
            beginning.resumed = prepare_to_resume(world, model, *start.resume).notes;
        } else {
            if (!input) {
                input = open_input(start, start.ranks);
            }
            beginning.entities = start_afresh(world, model, start, input, named, note_once);
        }
    };
    return std::make_unique<TiledRun>(model, start, fill, [&](World& tile) { set_parameters(tile, model, start.set); });
}

} // namespace

void serve_simulation(const Model& model, const Start& start) {
    Schedule schedule({.threads = 1});
    model.add_systems(schedule);
    Beginning unused;
    start_tiles(model, start, schedule.components(), [](std::string_view /*text*/) {}, unused)->serve();
}

Simulation::Simulation(const Model& model, const Start& start, const NoteSink& note)
    : world(start.seed), schedule(start.settings), subject(begin(model, start, note)) {}

Subject Simulation::begin(const Model& model, const Start& start, const NoteSink& note) {
    check_start(model, start);
    world.set_warning_handler(note);
    model.add_systems(schedule);
    const Types named = schedule.components();
    Beginning beginning;
    if (start.tiles || (start.resume && holds_tiles(*start.resume))) {
        tiles = start_tiles(model, start, named, note, beginning);
    } else {
        if (start.resume) {
            beginning.resumed = resume(world, schedule, model, *start.resume);
            set_parameters(world, model, start.set);
        } else {
            beginning.entities = start_afresh(world, model, start, open_input(start, {}), named, note);
        }
        schedule.attach(world);
    }
    Subject made(model, tiles ? State(*tiles) : State(world), start.settings, named, std::move(beginning.resumed));
    if (beginning.entities) {
        made.lasting_notes["entities"] = std::to_string(*beginning.entities);
    }
    return made;
}

void Simulation::step(Profile* profile) {
    try {
        if (tiles) {
            tiles->step(profile);
        } else {
            profile != nullptr ? schedule.run(world, *profile) : schedule.run(world);
        }
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& error) {
        throw Error(fmt::format("in step {}: {}", subject.steps + 1, error.what()));
    }
    ++subject.steps;
}

void refuse_beyond_memory(std::uint64_t entities, double fewest_bytes_each) {
    const double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    const double needed = static_cast<double>(entities) * fewest_bytes_each / static_cast<double>(ranks_in_job());
    if (memory > 0 && needed > memory) {
        throw Error(fmt::format("--entities {} needs at least {:.0f} GiB of memory, and this machine has {:.0f}",
                                entities, needed / 0x1p30, memory / 0x1p30));
    }
}

} // namespace shoal::harness
