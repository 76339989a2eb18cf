#include <shoal/kernel/detail/type_info.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

void throw_not_serializable(const std::type_info& type) {
    throw Error(
        "can't hash or save a value of " + name_of(type) +
        ", which may hold padding or addresses: list its members with SHOAL_FIELDS if all are numbers, or define "
        "`void shoal_serialize(shoal::Archive&, T&)` beside it");
}

void throw_not_loadable(const std::type_info& type, const char* cause) {
    throw Error("a value of " + name_of(type) + " could not be loaded, since " + cause);
}

void require_length(std::size_t length, std::size_t saved) {
    if (length != saved) {
        throw Error("an array of " + std::to_string(length) + " elements was saved with " + std::to_string(saved));
    }
}

void require_readable(const TypeInfo& type) {
    if (type.is_plain != nullptr && !type.is_plain()) {
        throw_not_serializable(*type.identity);
    }
}

} // namespace shoal::detail
