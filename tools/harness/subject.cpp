#include "harness/subject.hpp"

#include "formats/tables/export.hpp"
#include "formats/tables/scene.hpp"
#include "formats/text/text.hpp"
#include "harness/parameters.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {

Subject::Subject(const Model& its_model, World& its_world, const Settings& its_settings, const Types& named,
                 SnapshotNotes resumed)
    : model(its_model), world(its_world), settings(its_settings), saved_notes(std::move(resumed)),
      lasting_notes(saved_notes) {
    steps = parse_count(saved_note("steps")).value_or(0);
    if (const auto saved = saved_notes.find("components"); saved != saved_notes.end()) {
        for (const std::string_view name : split(saved->second, ";")) {
            if (const std::optional<ComponentType> type = UntypedReader(world).find_type(name)) {
                types.push_back(*type);
            }
        }
    } else {
        types = stored_types(world);
    }
    add_types(types, named);
    add_types(types, model.types);
    add_types(types, types_named_by(world, model.view));
    types = components_among(std::move(types), world);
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
    for (const NamedText& parameter : parameters_in(world, model)) {
        more["parameter " + parameter.name] = parameter.text;
    }
    add_view_notes(world, model.view, more);
    more.insert(lasting_notes.begin(), lasting_notes.end());
    save_snapshot(world, path, more);
}

std::size_t Subject::threads() const { return Schedule(settings).threads(); }

Types components_among(Types types, const World& world) {
    std::erase_if(types, [&world, stored = stored_types(world)](const ComponentType& type) {
        return type == ComponentType::of<IsResource>() ||
               (UntypedReader(world).has_resource(type) && !contains(stored, type));
    });
    return types;
}

std::optional<std::uint64_t> hash_if_possible(const World& world) {
    try {
        return world.hash();
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool may_be_non_finite(const Model& model, const std::string& field) {
    return std::ranges::any_of(model.non_finite, [&field](const std::string& name) {
        return field.starts_with(name) &&
               (field.size() == name.size() || field[name.size()] == '.' || field[name.size()] == '[');
    });
}

} // namespace shoal::harness
