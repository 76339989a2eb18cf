#include "type_names.hpp"

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <typeinfo>

namespace shoal::detail {
namespace {

struct NameCache {
    std::mutex mutex;
    /// The key is the mangled name, since another type may take the address of one whose library was unloaded.
    std::map<std::string, std::string, std::less<>> names;
};

} // namespace

std::string_view cached_name(const TypeInfo& type, std::string& room) {
    if (type.runtime != nullptr) {
        room = name_of(type);
        return room;
    }
    // It is never destroyed, so that a static object's destructor can still build a query.
    static NameCache& cache = *new NameCache;
    const std::string_view mangled = type.identity->name();
    const std::scoped_lock lock(cache.mutex);
    auto found = cache.names.find(mangled);
    if (found == cache.names.end()) {
        found = cache.names.emplace(mangled, name_of(type)).first;
    }
    return found->second;
}

} // namespace shoal::detail
