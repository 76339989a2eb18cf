#include <shoal/kernel/detail/support/wide_sum.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

void throw_sum_overflow(const std::string& what, const std::type_info& type) {
    throw Error(what + " doesn't fit in its type, " + name_of(type) + ": use a wider one, or double");
}

} // namespace shoal::detail
