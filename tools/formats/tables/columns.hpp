#pragma once

// The columns that stand for components in a table, and their names.

#include "formats/tables/fields.hpp"

#include <shoal/kernel/world.hpp>

namespace shoal::detail {
class StandIns;
} // namespace shoal::detail

namespace shoal::harness {

using Types = std::vector<ComponentType>;

struct Column {
    /// `Position.x`, or `Position` for the column that says who has the component.
    std::string name;
    /// Empty in that one.
    std::optional<FlatField> field;
    /// Among the columns in which the world stores the component.
    std::uint32_t stored_in = 0;

    /// A column of presence holds bytes.
    [[nodiscard]] FieldType number_type() const noexcept {
        return field ? field->number.value_or(FieldType::u8) : FieldType::u8;
    }
    [[nodiscard]] bool is_text() const noexcept { return field && !field->number; }
    [[nodiscard]] bool is_entity() const noexcept { return field && field->number == FieldType::entity; }
    [[nodiscard]] bool is_reference() const noexcept { return is_entity() || (field && field->is_id); }
};

struct ComponentColumns {
    ComponentType type;
    Column presence;
    std::vector<Column> fields;
    /// The names of the members that have no columns.
    std::vector<std::string> left_out;
    /// The world holds only the value's address.
    bool is_stand_in = false;

    [[nodiscard]] const std::string& name() const noexcept { return presence.name; }
};

struct ColumnRef {
    const ComponentColumns* component;
    const Column* column;
};

/// A type's name without its namespaces.
[[nodiscard]] std::string short_name(std::string_view name);
/// With an underscore for each run of anything but letters and digits, so that any file or format can take it.
[[nodiscard]] std::string plain_name(std::string_view name);

/// The components that some entity has now. Resources are not among them.
[[nodiscard]] Types stored_types(const World& world);
/// Adds those of `more` that it lacks.
void add_types(Types& types, const Types& more);

/// Sorted by name. A name keeps its namespaces only if it needs them.
[[nodiscard]] std::vector<ComponentColumns> columns_of(const Types& types, const detail::StandIns* stand_ins = nullptr);

/// The columns that a name could mean. It may leave out the component, and differ in case unless another doesn't.
[[nodiscard]] std::vector<ColumnRef> columns_named(std::span<const ComponentColumns> components, std::string_view name);
/// Throws unless that is just one.
[[nodiscard]] ColumnRef column_named(std::span<const ComponentColumns> components, std::string_view name);

} // namespace shoal::harness
