#include "formats/tables/columns.hpp"

#include "formats/text/text.hpp"
#include "snapshot/stand_ins.hpp"

#include <shoal/kernel/detail/views/type_view.hpp>
#include <shoal/kernel/untyped.hpp>

#include <fmt/ranges.h>

namespace shoal::harness {
namespace {

ComponentColumns describe(const ComponentType& type, const std::string& name, const detail::StandIns* stand_ins) {
    const detail::FlatLayout* const saved = stand_ins != nullptr ? stand_ins->layout_of(type.name()) : nullptr;
    const detail::FlatLayout layout = saved != nullptr ? *saved : detail::flat_layout_of(type.detail_info());
    ComponentColumns component{type, {name, std::nullopt}, {}, {}, saved != nullptr};
    const bool is_split = !type.detail_info().fields.empty();
    for (const FlatField& field : layout.fields) {
        const auto stored_in = static_cast<std::uint32_t>(is_split ? component.fields.size() : 0);
        component.fields.push_back({detail::path_of_member(name, field.path), field, stored_in});
    }
    for (const detail::OpaquePart& part : layout.left_out) {
        component.left_out.push_back(detail::path_of_member(name, part.path));
    }
    return component;
}

std::vector<ColumnRef> all_columns(std::span<const ComponentColumns> components) {
    std::vector<ColumnRef> all;
    for (const ComponentColumns& component : components) {
        // A component that is one bare number gives its name to that.
        if (component.fields.empty() || component.fields.front().name != component.name()) {
            all.push_back({&component, &component.presence});
        }
        for (const Column& column : component.fields) {
            all.push_back({&component, &column});
        }
    }
    return all;
}

std::vector<std::string> names_of(std::span<const ColumnRef> columns) {
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), [](ColumnRef ref) { return ref.column->name; });
    return names;
}

} // namespace

std::string short_name(std::string_view name) {
    constexpr std::string_view unnamed = "(anonymous namespace)";
    std::string shorter;
    for (std::size_t colons = 0; (colons = name.find("::")) != std::string_view::npos;) {
        const std::string_view before = name.substr(0, colons);
        shorter += before.substr(0, before.ends_with(unnamed) ? before.size() - unnamed.size()
                                                              : before.find_last_of("<, ") + 1);
        name.remove_prefix(colons + 2);
    }
    return shorter.append(name);
}

std::string plain_name(std::string_view name) {
    std::string plain;
    for (const char letter : name) {
        const bool is_kept =
            (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
        if (is_kept || !plain.ends_with('_')) {
            plain += is_kept ? letter : '_';
        }
    }
    return plain.size() > 1 && plain.ends_with('_') ? plain.substr(0, plain.size() - 1) : plain;
}

Types stored_types(const World& world) {
    const detail::Storage& storage = detail::storage_of(world);
    const detail::RowView rows(storage);
    const detail::TypeId resource = detail::id_of(storage, detail::type_info_of<IsResource>);
    const std::vector<const detail::TypeInfo*> known = detail::TypeView(storage).all();
    std::vector<bool> is_stored(known.size());
    for (const detail::Archetype* archetype : rows.in_storage_order()) {
        for (const detail::TypeId id : archetype->components()) {
            is_stored[id] = is_stored[id] || (archetype->size() != 0 && !archetype->has(resource));
        }
    }
    Types types;
    for (std::size_t id = 0; id < known.size(); ++id) {
        const detail::SparseSet* const set =
            known[id]->is_sparse ? detail::find_sparse_set(storage, *known[id]) : nullptr;
        const ComponentType type(*known[id]);
        if (is_stored[id] ||
            (set != nullptr && set->values().size() > (UntypedReader(world).has_resource(type) ? 1U : 0U))) {
            types.push_back(type);
        }
    }
    return types;
}

void add_types(Types& types, const Types& more) {
    for (const ComponentType& type : more) {
        if (!contains(types, type)) {
            types.push_back(type);
        }
    }
}

std::vector<ComponentColumns> columns_of(const Types& types, const detail::StandIns* stand_ins) {
    std::multimap<std::string, ComponentType> by_name;
    for (const ComponentType& type : types) {
        by_name.emplace(short_name(type.name()), type);
    }
    std::map<std::string, ComponentType> sorted;
    for (const auto& [name, type] : by_name) {
        if (!sorted.emplace(by_name.count(name) == 1 ? name : type.name(), type).second) {
            throw Error("two components are named " + type.name() + ": rename one");
        }
    }
    std::vector<ComponentColumns> components;
    components.reserve(sorted.size());
    for (const auto& [name, type] : sorted) {
        components.push_back(describe(type, name, stand_ins));
    }
    return components;
}

std::vector<ColumnRef> columns_named(std::span<const ComponentColumns> components, std::string_view name) {
    std::vector<ColumnRef> found;
    const std::vector<ColumnRef> all = all_columns(components);
    const std::string lower = lowercase(name);
    for (const bool heeds_case : {true, false}) {
        const auto matches = [&](const std::string& text) {
            return heeds_case ? text == name : lowercase(text) == lower;
        };
        std::ranges::copy_if(all, std::back_inserter(found), [&](ColumnRef ref) {
            return matches(ref.column->name) ||
                   (ref.column->field && !name.empty() && matches(ref.column->field->path));
        });
        if (!found.empty()) {
            break;
        }
    }
    // A full name can't be made any fuller, so it wins.
    const auto exact = std::ranges::find(found, name, [](ColumnRef ref) { return std::string_view(ref.column->name); });
    return exact != found.end() ? std::vector{*exact} : found;
}

ColumnRef column_named(std::span<const ComponentColumns> components, std::string_view name) {
    const std::vector<ColumnRef> found = columns_named(components, name);
    if (found.empty()) {
        throw Error(excerpt(name) + " is no component or field" + suggestion(name, names_of(all_columns(components))));
    }
    if (found.size() > 1) {
        throw Error(
            fmt::format("{} could be {}: use the full name", excerpt(name), fmt::join(names_of(found), " or ")));
    }
    return found.front();
}

} // namespace shoal::harness
