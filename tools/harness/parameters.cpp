#include "harness/parameters.hpp"

#include "formats/tables/columns.hpp"
#include "formats/text/text.hpp"
#include "harness/subject.hpp"

#include <shoal/kernel/untyped.hpp>

#include <set>

namespace shoal::harness {
namespace {

std::vector<FlatField> plain_fields(const ComponentType& type) {
    std::vector<FlatField> fields = detail::flat_layout_of(type.detail_info()).fields;
    std::erase_if(fields, [](const FlatField& field) { return field.number == FieldType::entity; });
    return fields;
}

const UntypedValue& defaults_of(const Model& model) {
    if (!model.parameters.defaults) {
        throw Error(model.name + " has no parameters");
    }
    return *model.parameters.defaults;
}

/// Returns the assignment as the field now spells it.
Assignment assign(const Model& model, const UntypedValue& parameters, const Assignment& assignment) {
    const std::string type = short_name(parameters.type().name());
    const std::vector<FlatField> fields = plain_fields(parameters.type());
    const auto field = std::ranges::find_if(fields, [&](const FlatField& each) {
        return each.path == assignment.name || detail::path_of_member(type, each.path) == assignment.name;
    });
    if (field == fields.end()) {
        std::vector<std::string> names(fields.size());
        std::ranges::transform(fields, names.begin(), &FlatField::path);
        throw Error(excerpt(assignment.name) + " is no parameter" + suggestion(assignment.name, names));
    }
    auto* const value = static_cast<std::byte*>(parameters.detail_address());
    try {
        parse_field(*field, field->number ? trimmed(assignment.value) : assignment.value, value,
                    may_be_non_finite(model, detail::path_of_member(type, field->path)));
    } catch (const Error& error) {
        throw Error("for " + field->path + ", " + error.what());
    }
    return {field->path, field_text(*field, value)};
}

UntypedValue value_in(const World& world, const ComponentType& type) {
    const UntypedReader reader(world);
    return reader.get(reader.resource_entity(type), type);
}

} // namespace

std::vector<NamedText> fields_of(const UntypedValue& value) {
    std::vector<NamedText> texts;
    for (const FlatField& field : plain_fields(value.type())) {
        texts.push_back(
            {field.path, field_text(field, static_cast<const std::byte*>(value.detail_address())), field.number});
    }
    return texts;
}

std::vector<NamedText> parameters_in(const World& world, const Model& model) {
    const std::optional<UntypedValue>& defaults = model.parameters.defaults;
    return defaults ? fields_of(value_in(world, defaults->type())) : std::vector<NamedText>();
}

std::vector<Assignment> canonical(const Model& model, const std::vector<Assignment>& assignments) {
    std::vector<Assignment> spelled;
    for (const Assignment& assignment : assignments) {
        Assignment next = assign(model, UntypedValue(defaults_of(model)), assignment);
        if (std::ranges::count(spelled, next.name, &Assignment::name) != 0) {
            throw Error(next.name + " is given twice: keep one");
        }
        spelled.push_back(std::move(next));
    }
    return spelled;
}

std::vector<Sweep> canonical(const Model& model, const std::vector<Sweep>& given, std::vector<Assignment> fixed) {
    std::vector<Sweep> sweeps;
    for (const auto& [name, values] : given) {
        if (values.empty()) {
            throw Error("the sweep of " + excerpt(name) + " has no values");
        }
        Sweep& sweep = sweeps.emplace_back();
        std::set<std::string> seen;
        for (const std::string& value : values) {
            const Assignment spelled = canonical(model, std::vector<Assignment>{{name, value}}).front();
            if (!seen.insert(spelled.value).second) {
                throw Error("the sweep of " + spelled.name + " has " + excerpt(spelled.value) + " twice: keep one");
            }
            sweep.name = spelled.name;
            sweep.values.push_back(spelled.value);
        }
        fixed.push_back({name, values.front()});
    }
    static_cast<void>(canonical(model, fixed));
    return sweeps;
}

void set_parameters(World& world, const Model& model, const std::vector<Assignment>& assignments) {
    if (assignments.empty() && !model.parameters.defaults) {
        return;
    }
    const UntypedValue& defaults = defaults_of(model);
    const bool is_there = UntypedReader(world).has_resource(defaults.type());
    if (is_there && assignments.empty()) {
        return; // An insert would count as a change.
    }
    UntypedValue parameters = is_there ? value_in(world, defaults.type()) : defaults;
    for (const Assignment& assignment : assignments) {
        assign(model, parameters, assignment);
    }
    Untyped(world).insert_resource(std::move(parameters));
}

} // namespace shoal::harness
