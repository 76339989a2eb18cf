#include "flat_layout.hpp"

#include "schemas.hpp"

namespace shoal::detail {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): as deep as the members nest.
void flatten(const Schema& schema, const std::string& path, std::size_t offset, FlatLayout& layout) {
    const SchemaOf element = schema.kind == Schema::Kind::array ? schema.list.element : schema.indexed_element;
    if (schema.kind == Schema::Kind::number) {
        layout.fields.push_back({path, offset, schema.number, *schema.identity == typeid(GlobalId)});
    } else if (is_text(schema)) {
        layout.fields.push_back({path, offset, std::nullopt});
    } else if (schema.kind == Schema::Kind::record) {
        for (const SchemaMember& member : schema.members) {
            flatten(member.schema(), path_of_member(path, member.name), offset + member.offset, layout);
        }
    } else if (element != nullptr && schema.size <= most_fields * element().size) {
        for (std::size_t i = 0; i < schema.size / element().size; ++i) {
            flatten(element(), path_of_element(path, i), offset + (i * element().size), layout);
        }
    } else {
        layout.left_out.push_back({path, offset, &schema});
    }
}

class PartCopier final : public Archive {
public:
    PartCopier() : Archive(Purpose::save) {}

    std::vector<FlatArray> parts;

private:
    void add(const Schema& schema, void* part) override {
        const bool is_list = schema.kind == Schema::Kind::list;
        const Schema& element = is_list ? schema.list.element() : schema;
        FlatArray& array = parts.emplace_back();
        array.layout.size = element.size;
        flatten(element, "", 0, array.layout);
        array.count = is_list ? schema.list.size(part) : 1;
        const auto* const first = static_cast<const std::byte*>(is_list ? schema.list.data(part) : part);
        array.bytes.assign(first, first + (array.count * element.size));
    }
    std::uint32_t add_version(std::uint32_t current) override { return current; }
};

} // namespace

std::string path_of_member(const std::string& path, std::string_view member) {
    return path + (path.empty() || member.empty() || member.starts_with('[') ? "" : ".") + std::string(member);
}

std::string path_of_element(const std::string& path, std::size_t index) {
    return path + '[' + std::to_string(index) + ']';
}

FlatLayout flat_layout_of(const TypeInfo& type) {
    FlatLayout layout;
    layout.size = type.size;
    for (const FieldInfo& field : type.fields) {
        layout.fields.push_back({field.name, field.offset, field.type});
    }
    if (type.fields.empty() && !type.is_tag) {
        type.schema != nullptr ? flatten(type.schema(), "", 0, layout) : layout.left_out.resize(1);
    } else if (type.schema != nullptr) {
        // Only the schema tells an id from another number.
        FlatLayout members;
        flatten(type.schema(), "", 0, members);
        for (FlatField& field : layout.fields) {
            field.is_id = std::ranges::any_of(members.fields, [&field](const FlatField& member) {
                return member.is_id && member.offset == field.offset;
            });
        }
    }
    return layout;
}

std::vector<FlatArray> flat_parts_of(const TypeInfo& type, const void* value) {
    PartCopier copier;
    type.schema().serialize(copier, const_cast<void*>(value));
    return std::move(copier.parts);
}

} // namespace shoal::detail
