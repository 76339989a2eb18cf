#include <shoal/kernel/detail/memory.hpp>
#include <shoal/kernel/detail/type_registry.hpp>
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
    return std::ranges::none_of(marks, [&](const char* mark) { return name.find(mark) != std::string::npos; });
}

bool same_field(const FieldInfo& a, const FieldInfo& b) {
    return std::string_view(a.name) == b.name && a.offset == b.offset && a.size == b.size && a.kind == b.kind;
}

bool same_layout(const TypeInfo& a, const TypeInfo& b) {
    return a.size == b.size && a.alignment == b.alignment && a.is_tag == b.is_tag && a.is_trivial == b.is_trivial &&
           std::ranges::equal(a.fields, b.fields, same_field);
}

} // namespace

std::string name_of(const std::type_info& type) {
    const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                           &std::free);
    return name ? name.get() : type.name();
}

void throw_not_serializable(const std::type_info& type) {
    throw Error(
        "can't read the value of " + name_of(type) +
        ", which may hold padding or addresses: list its members with SHOAL_FIELDS if all are numbers, or define "
        "`void shoal_serialize(shoal::Archive&, T&)` beside it");
}

TypeId TypeRegistry::find_by_name(const TypeInfo& type) const {
    const auto found = by_name_.find(type.identity->name());
    if (found == by_name_.end()) {
        return not_found;
    }
#ifdef __GLIBCXX__
    // This library compares by name too, except where g++ has marked a type as local to its file.
    if (*type.identity != *types_[found->second]->identity) {
        return not_found;
    }
#endif
    if (!same_layout(type, *types_[found->second])) {
        throw Error("two parts of this program disagree on the layout of " + name_of(type) +
                    ": rebuild them from one definition and one SHOAL_FIELDS, or rename one of the types");
    }
    return found->second;
}

TypeId TypeRegistry::add_address(const TypeInfo& type) {
    TypeId id = find_by_name(type);
    if (id == not_found) {
        id = static_cast<TypeId>(types_.size());
        reserve_more(types_, 1);
        if (has_unique_name(type)) {
            by_name_.emplace(type.identity->name(), id);
        }
        types_.push_back(&type);
    }
    by_address_.insert(&type, id);
    return id;
}

} // namespace shoal::detail
