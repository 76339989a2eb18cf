#include "type_registry.hpp"
#include "runtime_type.hpp"

#include "schemas.hpp"

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <cxxabi.h>

namespace shoal::detail {
namespace {

/// Types in unnamed namespaces, local types, lambdas and templates over them may share a name with another type.
bool has_unique_name(const TypeInfo& type) {
    constexpr std::array marks{"(anonymous", ")::", ") const::", "{", "$_"};
    const std::string name = name_of(type);
    return type.runtime != nullptr ||
           std::ranges::none_of(marks, [&](const char* mark) { return name.find(mark) != std::string::npos; });
}

bool same_field(const FieldInfo& a, const FieldInfo& b) {
    return std::string_view(a.name) == b.name && a.offset == b.offset && a.size == b.size && a.type == b.type;
}

bool same_layout(const TypeInfo& a, const TypeInfo& b) {
    return a.size == b.size && a.alignment == b.alignment && a.is_tag == b.is_tag && a.is_trivial == b.is_trivial &&
           a.is_sparse == b.is_sparse && a.is_immutable == b.is_immutable &&
           std::ranges::equal(a.fields, b.fields, same_field);
}

/// Whether two descriptions with the same name are of different types, each local to its own file.
bool are_local_namesakes([[maybe_unused]] const TypeInfo& a, [[maybe_unused]] const TypeInfo& b) {
#ifdef __GLIBCXX__
    // This library compares by name too, except where g++ has marked a type as local to its file.
    return a.identity != nullptr && *a.identity != *b.identity;
#else
    return false;
#endif
}

} // namespace

std::string name_of(const std::type_info& type) {
    const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                           &std::free);
    return name ? name.get() : type.name();
}

std::string name_of(const TypeInfo& type) {
    return type.runtime != nullptr ? type.runtime->key.substr(RuntimeType::key_prefix.size()) : name_of(*type.identity);
}

std::string_view key_of(const TypeInfo& type) noexcept {
    return type.runtime != nullptr ? std::string_view(type.runtime->key) : type.identity->name();
}

bool same_type(const TypeInfo& a, const TypeInfo& b) {
    return &a == &b ||
           (key_of(a) == key_of(b) && same_layout(a, b) && !are_local_namesakes(a, b) && has_unique_name(a));
}

void refuse_as_component(const TypeInfo& type) {
    if (same_type(type, type_info_of<ChildOf>)) {
        throw Error("ChildOf is a relation, and no component: link with `relate`, and take TargetsOf<ChildOf>, which "
                    "is empty for a root");
    }
}

TypeId TypeRegistry::find_by_name(const TypeInfo& type) const {
    const auto found = by_name_.find(key_of(type));
    if (found == by_name_.end() || are_local_namesakes(type, *types_[found->second])) {
        return not_found;
    }
    if (!same_layout(type, *types_[found->second])) {
        throw Error("two parts of this program disagree on the layout of " + name_of(type) +
                    ": give them one definition, with the same fields and traits, or rename one of the types");
    }
    return found->second;
}

std::vector<TypeId> TypeRegistry::named(std::string_view name) const {
    std::vector<TypeId> ids;
    const std::size_t hash = std::hash<std::string_view>{}(name);
    for (const Compiled& entry : std::ranges::equal_range(compiled_, hash, {}, &Compiled::name_hash)) {
        if (name_of(*types_[entry.id]) == name) {
            ids.push_back(entry.id);
        }
    }
    if (const auto found = by_name_.find(std::string(RuntimeType::key_prefix).append(name)); found != by_name_.end()) {
        ids.push_back(found->second);
    }
    return ids;
}

/// Refuses a run-time type and a C++ type of one name. Nearly always, a loader has made the first from the layout of
/// the second, and no system would see its rows.
void TypeRegistry::refuse_twin(const TypeInfo& type, const std::string& name) const {
    const auto is_twin = [&](TypeId other) { return (types_[other]->runtime == nullptr) != (type.runtime == nullptr); };
    if (std::ranges::any_of(named(name), is_twin)) {
        throw Error("a run-time type and a C++ type are both named " + name +
                    ": rename one, or give the C++ type to `add_type` first and get it back with `find_type`");
    }
}

TypeId TypeRegistry::add_address(const TypeInfo& type) {
    TypeId id = find_by_name(type);
    if (type.runtime != nullptr) {
        kept_alive_.push_back(type.runtime->shared_from_this());
    }
    by_address_.reserve_one();
    if (id == not_found) {
        const std::string name = name_of(type);
        refuse_twin(type, name);
        id = static_cast<TypeId>(types_.size());
        reserve_more(types_, 1);
        reserve_more(compiled_, 1);
        stamped_.resize(types_.size() + 1);
        if (has_unique_name(type)) {
            by_name_.emplace(key_of(type), id);
        }
        if (type.runtime == nullptr) {
            const std::size_t hash = std::hash<std::string_view>{}(name);
            compiled_.insert(std::ranges::upper_bound(compiled_, hash, {}, &Compiled::name_hash), {hash, id});
        }
        types_.push_back(&type);
    }
    by_address_.insert(&type, id);
    return id;
}

void TypeRegistry::set_watched(TypeId id) {
    watched_.resize(size());
    watched_[id] = true;
}

} // namespace shoal::detail
