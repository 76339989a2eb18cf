#include "numbers.hpp"
#include "runtime_type.hpp"

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal {
namespace detail {
namespace {

constexpr std::size_t largest_runtime_size = std::size_t{1} << 24U;
constexpr std::size_t largest_runtime_alignment = 4096;

[[noreturn]] void refuse_layout(const ComponentLayout& layout, const std::string& cause) {
    throw Error("run-time component \"" + layout.name + "\" " + cause);
}

FieldInfo describe_field(const ComponentLayout& layout, const FieldLayout& field, const std::string& lasting_name) {
    if (static_cast<std::size_t>(field.type) >= field_type_count) {
        refuse_layout(layout, "has a field \"" + field.name + "\" of no known type: use a value of FieldType");
    }
    if (field.name.empty() || std::ranges::count(layout.fields, field.name, &FieldLayout::name) != 1) {
        refuse_layout(layout, "has an empty or repeated field name \"" + field.name + "\": give each field its own");
    }
    const std::uint32_t size = size_of(field.type);
    const std::size_t alignment = field.type == FieldType::entity ? alignof(Entity) : size;
    if (field.offset > layout.size || size > layout.size - field.offset) {
        refuse_layout(layout, "has a field \"" + field.name + "\" that ends past its size of " +
                                  std::to_string(layout.size) + " bytes");
    }
    if (field.offset % alignment != 0 || layout.alignment < alignment) {
        refuse_layout(layout, "has a misaligned field \"" + field.name +
                                  "\": its offset and the component's alignment must be multiples of " +
                                  std::to_string(alignment));
    }
    return {lasting_name.c_str(), static_cast<std::uint32_t>(field.offset), size, field.type};
}

/// Only fields are stored, so a hole too large to be padding would silently lose data.
void check_coverage(const ComponentLayout& layout, std::vector<FieldInfo> fields) {
    std::ranges::sort(fields, {}, &FieldInfo::offset);
    std::size_t end = 0;
    const auto refuse_hole_before = [&](std::size_t offset) {
        if (offset - end >= layout.alignment) {
            refuse_layout(layout, "has no field for bytes " + std::to_string(end) + " to " +
                                      std::to_string(offset - 1) +
                                      ", which would not be stored: list every field, or none to store it whole");
        }
    };
    for (const FieldInfo& field : fields) {
        if (field.offset < end) {
            refuse_layout(layout,
                          "has a field \"" + std::string(field.name) + "\" that overlaps another: correct the offsets");
        }
        refuse_hole_before(field.offset);
        end = field.offset + field.size;
    }
    refuse_hole_before(fields.empty() ? 0 : layout.size);
}

std::shared_ptr<const TypeInfo> describe_layout(const ComponentLayout& layout) {
    if (layout.name.empty()) {
        throw Error("a run-time component has an empty name: give it one, since worlds know it by that");
    }
    if (!std::has_single_bit(layout.alignment) || layout.alignment > largest_runtime_alignment) {
        refuse_layout(layout,
                      "has an alignment of " + std::to_string(layout.alignment) + ": use a power of two up to 4096");
    }
    if (layout.size % layout.alignment != 0 || layout.size > largest_runtime_size) {
        refuse_layout(layout, "has a size of " + std::to_string(layout.size) +
                                  ": use a multiple of its alignment, up to 16 MiB");
    }
    const auto type = std::make_shared<RuntimeType>();
    type->key = std::string(RuntimeType::key_prefix) + layout.name;
    type->field_names.reserve(layout.fields.size());
    for (const FieldLayout& field : layout.fields) {
        type->fields.push_back(describe_field(layout, field, type->field_names.emplace_back(field.name)));
    }
    check_coverage(layout, type->fields);
    type->info = {.runtime = type.get(),
                  .size = layout.size,
                  .alignment = layout.alignment,
                  .is_tag = layout.size == 0,
                  .is_trivial = true,
                  .is_sparse = layout.sparse,
                  .is_immutable = layout.immutable,
                  .has_entity_fields = std::ranges::count(layout.fields, FieldType::entity, &FieldLayout::type) != 0,
                  .fields = type->fields,
                  .destroy = [](void*) noexcept {},
                  .bundle = [](const TypeInfo& self) noexcept -> const Bundle& { return self.runtime->bundle; }};
    type->bundle = bundle_of_one(type->info_address);
    return {type, &type->info};
}

} // namespace

std::size_t field_index(const TypeInfo& type, std::string_view name) {
    std::string names;
    for (std::size_t index = 0; index < type.fields.size(); ++index) {
        if (type.fields[index].name == name) {
            return index;
        }
    }
    for (const FieldInfo& field : type.fields) {
        names += (names.empty() ? "" : ", ") + std::string(field.name);
    }
    throw Error(name_of(type) + " has no field \"" + std::string(name) + "\": it has " +
                (names.empty() ? "none" : names));
}

void refuse_immutable(const TypeInfo& type) {
    if (type.is_immutable) {
        throw Error(name_of(type) + " is immutable, so it can't be changed in place: replace it with `insert`");
    }
}

} // namespace detail

ComponentType::ComponentType(const ComponentLayout& layout) : info_(detail::describe_layout(layout)) {}

ComponentType::ComponentType(const detail::TypeInfo& info)
    : info_(info.runtime != nullptr ? info.runtime->shared_from_this() : nullptr, &info) {}

ComponentLayout ComponentType::layout() const {
    ComponentLayout layout{.name = name(),
                           .size = info_->is_tag ? 0 : info_->size,
                           .alignment = info_->alignment,
                           .sparse = info_->is_sparse,
                           .immutable = info_->is_immutable};
    for (const detail::FieldInfo& field : info_->fields) {
        layout.fields.push_back({field.name, field.type, field.offset});
    }
    return layout;
}

std::shared_ptr<const detail::Bundle> ComponentType::detail_bundle() const {
    if (detail::same_type(*info_, detail::type_info_of<IsResource>)) {
        throw Error("only the world adds and removes IsResource: call insert_resource or remove_resource");
    }
    return {info_, &info_->bundle(*info_)};
}

} // namespace shoal
