#include "viewer/inspector.hpp"

#include "formats/tables/columns.hpp"
#include "formats/text/text.hpp"
#include "types/schemas.hpp"

#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/detail/views/type_view.hpp>
#include <shoal/kernel/global_id.hpp>
#include <shoal/kernel/untyped.hpp>

#include <fmt/ranges.h>
#include <shoal/kernel/detail/tiles/tiling.hpp>

namespace shoal::harness {
namespace {

using detail::Schema;

constexpr std::size_t longest_text = 400;
constexpr std::size_t most_links_listed = 24;

std::string shortened(std::string_view text) {
    return std::string(text.substr(0, longest_text)) + (text.size() > longest_text ? "…" : "");
}

/// Writes a container, or any other value that has no fixed set of fields, until the text is long enough.
class ValueSpeller {
public:
    ValueSpeller(const World& world, const Schema& schema, const void* value) : world_(world) { add(schema, value); }

    std::string text;

private:
    // NOLINTBEGIN(misc-no-recursion): each level adds to the text, whose length is bounded.
    void add(const Schema& schema, const void* value) {
        const auto* const place = static_cast<const std::byte*>(value);
        if (text.size() > longest_text) {
            return;
        }
        if (schema.kind == Schema::Kind::number) {
            text += schema.number == FieldType::entity ? '#' + id_text(world_, value_at<Entity>(place))
                                                       : field_text({"", 0, schema.number}, place);
        } else if (detail::is_text(schema)) {
            text.append("\"").append(shortened(text_at(place))).append("\"");
        } else if (detail::has_elements(schema.kind)) {
            add_elements(schema.list, value);
        } else if (schema.kind == Schema::Kind::variant) {
            const auto [index, held] = detail::alternative_in(schema, value);
            add(schema.members[index].schema(), held);
        } else if (!schema.members.empty()) {
            const char* lead = "{";
            for (const detail::SchemaMember& member : schema.members) {
                text.append(std::exchange(lead, ", ")).append(member.name).append(member.name.empty() ? "" : ": ");
                add(member.schema(), place + member.offset);
            }
            text += '}';
        } else {
            text += "(private)";
        }
    }

    void add_elements(const detail::ListSchema& list, const void* value) {
        constexpr std::size_t most_listed = 16;
        const std::size_t size = list.size(value);
        std::size_t listed = 0;
        const auto add_element = [&](const void* element) {
            if (listed < most_listed && text.size() <= longest_text) {
                text += listed++ != 0 ? ", " : "";
                add(list.element(), element);
            }
        };
        text += '[';
        if (list.data == nullptr) {
            list.for_each(value, add_element);
        }
        for (std::size_t i = 0; list.data != nullptr && i < std::min(size, most_listed); ++i) {
            add_element(detail::offset_by(list.data(value), i * list.element().size));
        }
        text += listed < size ? fmt::format(", … {} in all]", size) : "]";
    }
    // NOLINTEND(misc-no-recursion)

    const World& world_;
};

ViewerJson describe_field(const World& world, const FlatField& field, const std::byte* place) {
    if (field.number == FieldType::entity && value_at<Entity>(place) &&
        id_text(world, value_at<Entity>(place)) == "0") {
        return {{"name", field.path}, {"text", "(dead)"}};
    }
    std::string text = field.number == FieldType::entity ? id_text(world, value_at<Entity>(place))
                                                         : shortened(field_text({"", 0, field.number}, place));
    if (field.number == FieldType::entity || field.is_id) {
        return text == "0" ? ViewerJson{{"name", field.path}, {"text", "(none)"}}
                           : ViewerJson{{"name", field.path}, {"text", '#' + text}, {"entity", text}};
    }
    if (field.number == FieldType::boolean) {
        text = text == "0" ? "false" : "true";
    }
    return {{"name", field.path}, {"text", text}};
}

/// `place_of(nth, field)` finds a field.
ViewerJson describe_value(const World& world, const detail::TypeInfo& type, const std::byte* whole,
                          const std::invocable<std::size_t, const FlatField&> auto& place_of) {
    const detail::FlatLayout layout = detail::flat_layout_of(type);
    ViewerJson fields = ViewerJson::array();
    for (const FlatField& field : layout.fields) {
        fields.push_back(describe_field(world, field, place_of(fields.size(), field)));
    }
    for (const detail::OpaquePart& part : layout.left_out) {
        fields.push_back({{"name", part.path},
                          {"text", part.schema != nullptr ? ValueSpeller(world, *part.schema, whole + part.offset).text
                                                          : fmt::format("({} bytes)", type.size)}});
    }
    return fields;
}

ViewerJson describe_grid(const detail::CellGeometry& grid) {
    const auto field = [&](const char* name, const auto& by_axis, const char* separator) -> ViewerJson {
        return {{"name", name},
                {"text", fmt::to_string(fmt::join(std::span(by_axis).first(grid.dimensions), separator))}};
    };
    return {field("cells", grid.cells, " × "),
            field("origin", grid.origin, ", "),
            field("wraps", grid.wraps, ", "),
            {{"name", "spacing"}, {"text", fmt::to_string(grid.spacing)}}};
}

ViewerJson describe_links(const World& world, Entity entity, const detail::TypeInfo& relation, detail::LinkEnd end) {
    const detail::LinkView links(detail::storage_of(world), relation);
    ViewerJson others = ViewerJson::array();
    for (detail::LinkId link = links.list_of(entity, end).first;
         link != detail::not_found && others.size() < most_links_listed; link = links.next(link, end)) {
        const auto* const payload = static_cast<const std::byte*>(
            links.find_payload(links.entity(link, detail::as_source), links.entity(link, detail::as_target)));
        others.push_back({{"entity", id_text(world, links.entity(link, detail::opposite(end)))},
                          {"fields", describe_value(world, relation, payload, [=](std::size_t, const FlatField& field) {
                               return payload + field.offset;
                           })}});
    }
    return {{"relation", short_name(detail::name_of(relation))},
            {"incoming", end == detail::as_target},
            {"count", links.list_of(entity, end).size},
            {"others", others}};
}

} // namespace

std::string id_text(const World& world, Entity entity) {
    const detail::Storage& storage = detail::storage_of(world);
    return std::to_string(
        detail::is_placeholder(entity) ? 0 : static_cast<std::uint64_t>(detail::global_id(storage, entity)));
}

ViewerJson describe_fields(const World& world, Entity entity, const ComponentType& type) {
    const detail::TypeInfo& info = type.detail_info();
    if (info.is_tag) {
        return ViewerJson::array();
    }
    const detail::ComponentRef found = detail::ComponentView(detail::storage_of(world), info).find(entity);
    const std::byte* const whole = detail::field_cell(found, 0);
    if (info.tiling != nullptr && info.tiling().cells != nullptr) {
        return describe_grid(info.tiling().cells(const_cast<std::byte*>(whole)).geometry);
    }
    return describe_value(world, info, whole, [&](std::size_t nth, const FlatField& field) {
        return info.fields.empty() ? whole + field.offset : detail::field_cell(found, nth);
    });
}

ViewerJson describe_entity(const World& world, Entity entity) {
    ViewerJson json{
        {"entity", id_text(world, entity)}, {"components", ViewerJson::array()}, {"links", ViewerJson::array()}};
    for (const ComponentType& type : UntypedReader(world).components_of(entity)) {
        if (!type.name().starts_with("shoal::detail::") && type != ComponentType::of<IsResource>()) {
            json["components"].push_back(
                {{"name", short_name(type.name())}, {"fields", describe_fields(world, entity, type)}});
        }
    }
    const detail::TypeView types(detail::storage_of(world));
    for (const detail::TypeInfo* type : types.all()) {
        for (const detail::LinkEnd end : {detail::as_source, detail::as_target}) {
            if (detail::LinkView(detail::storage_of(world), *type).list_of(entity, end).size != 0) {
                json["links"].push_back(describe_links(world, entity, *type, end));
            }
        }
    }
    return json;
}

} // namespace shoal::harness
