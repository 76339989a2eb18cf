#include "harness/statistics.hpp"

#include "formats/text/csv.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {

StatisticsSource::StatisticsSource(const Subject& subject)
    : subject_(subject), counted_(columns_of(subject.model.measure ? Types{} : subject.types)),
      resources_(columns_of(subject.model.statistics)) {
    for (const ComponentColumns& resource : resources_) {
        if (resource.fields.empty() || (contains(subject.types, resource.type) &&
                                        !UntypedReader(subject.state.resources()).has_resource(resource.type))) {
            throw Error(resource.name() + " is among the model's statistics, and is no resource with numbers: name one "
                                          "that a Reduce fills, for example");
        }
    }
}

std::vector<NamedText> StatisticsSource::of(const State& state) const {
    Types types;
    std::ranges::transform(counted_, std::back_inserter(types), &ComponentColumns::type);
    const std::vector<std::uint64_t> counts = state.counts(types);
    std::vector<NamedText> columns{{"entities", std::to_string(counts.front())}};
    for (const ComponentColumns& component : counted_) {
        columns.push_back({component.name(), std::to_string(counts[columns.size()])});
    }
    const UntypedReader reader(state.resources());
    for (const ComponentColumns& resource : resources_) {
        const std::optional<UntypedValue> value =
            reader.has_resource(resource.type)
                ? std::optional(reader.get(reader.resource_entity(resource.type), resource.type))
                : std::nullopt;
        for (const Column& column : resource.fields) {
            if (column.field && !column.is_entity()) {
                const std::string text =
                    value ? field_text(*column.field, static_cast<const std::byte*>(value->detail_address())) : "";
                columns.push_back({column.name, text, column.field->number});
            }
        }
    }
    if (subject_.model.measure) {
        const std::vector<NamedText> measures =
            as_texts(state.tiles() != nullptr ? state.tiles()->measure()
                                              : subject_.model.measure(*state.world(), subject_.settings));
        std::vector<std::string> names(measures.size());
        std::ranges::transform(measures, names.begin(), &NamedText::name);
        if (measure_names_.value_or(names) != names) {
            throw Error("the model's measure has changed its names: return the same ones at each step");
        }
        measure_names_ = std::move(names);
        columns.insert(columns.end(), measures.begin(), measures.end());
    }
    return columns;
}

std::vector<NamedText> as_texts(const Statistics& statistics) {
    std::vector<NamedText> texts;
    for (const auto& [name, value] : statistics) {
        texts.push_back({name, fmt::format("{}", value)});
    }
    return texts;
}

std::string csv_names(const std::vector<NamedText>& columns) {
    std::string cells;
    for (const NamedText& column : columns) {
        cells += ',' + text_cell(column.name);
    }
    return cells;
}

std::string csv_values(const std::vector<NamedText>& columns) {
    std::string cells;
    for (const NamedText& column : columns) {
        cells += ',' + (column.number ? column.text : text_cell(column.text));
    }
    return cells;
}

} // namespace shoal::harness
