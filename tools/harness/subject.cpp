#include "harness/subject.hpp"

#include "formats/tables/export.hpp"
#include "formats/tables/scene.hpp"
#include "formats/text/text.hpp"
#include "harness/parameters.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {

Subject::Subject(const Model& its_model, State its_state, const Settings& its_settings, const Types& named,
                 SnapshotNotes resumed)
    : model(its_model), state(its_state), settings(its_settings), saved_notes(std::move(resumed)),
      lasting_notes(saved_notes) {
    steps = parse_count(saved_note("steps")).value_or(0);
    if (const auto saved = saved_notes.find("components"); saved != saved_notes.end()) {
        for (const std::string_view name : split(saved->second, ";")) {
            if (const std::optional<ComponentType> type = UntypedReader(state.resources()).find_type(name)) {
                types.push_back(*type);
            }
        }
    } else {
        types = state.stored_types();
    }
    add_types(types, named);
    add_types(types, model.types);
    add_types(types, types_named_by(state.resources(), model.view));
    types = components_among(std::move(types), state);
    // These describe files, which this run may not carry on.
    lasting_notes.erase("stats");
    lasting_notes.erase("trajectory");
}

std::string Subject::saved_note(const std::string& name) const {
    const auto note = saved_notes.find(name);
    return note != saved_notes.end() ? note->second : "";
}

void Subject::save(const std::string& path, SnapshotNotes more) const {
    more["scenario"] = model.name;
    more["steps"] = std::to_string(steps);
    std::string& names = more["components"];
    for (const ComponentColumns& component : columns_of(types)) {
        names += (names.empty() ? "" : ";") + component.type.name();
    }
    for (const NamedText& parameter : parameters_in(state.resources(), model)) {
        more["parameter " + parameter.name] = parameter.text;
    }
    add_view_notes(state.resources(), model.view, more);
    more.insert(lasting_notes.begin(), lasting_notes.end());
    state.save(path, more);
}

std::size_t Subject::threads() const {
    return state.tiles() != nullptr ? state.tiles()->tiles().schedule().threads() : Schedule(settings).threads();
}

ExportSource Subject::as_export() const {
    return {[this](RowOrder order, const Types& columns) { return state.table(order, columns); }, model.view, types,
            threads()};
}

Types named_by_systems(const Model& model) {
    Schedule schedule({.threads = 1});
    if (model.add_systems) {
        model.add_systems(schedule);
    }
    return schedule.components();
}

Types components_among(Types types, const State& state) {
    std::erase_if(types, [&world = state.resources(), stored = state.stored_types()](const ComponentType& type) {
        return type == ComponentType::of<IsResource>() ||
               (UntypedReader(world).has_resource(type) && !contains(stored, type));
    });
    return types;
}

bool may_be_non_finite(const Model& model, const std::string& field) {
    return std::ranges::any_of(model.non_finite, [&field](const std::string& name) {
        return field.starts_with(name) &&
               (field.size() == name.size() || field[name.size()] == '.' || field[name.size()] == '[');
    });
}

} // namespace shoal::harness
