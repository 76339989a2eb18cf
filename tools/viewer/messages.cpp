#include "viewer/messages.hpp"

#include "formats/text/text.hpp"

namespace shoal::harness {
namespace {

template <class Number>
    requires std::is_arithmetic_v<Number>
Number number_in(const ApiRequest& request, const std::string& name, Number otherwise,
                 std::optional<Number> (*parse)(std::string_view)) {
    const std::string text = request.text(name);
    const std::optional<Number> number = text.empty() ? otherwise : parse(text);
    if (!number) {
        throw Error(excerpt(text) + " is no number that fits " + name);
    }
    return *number;
}

} // namespace

double ApiRequest::real(const std::string& name, double otherwise) const {
    return number_in(*this, name, otherwise, parse_real);
}

std::uint64_t ApiRequest::count(const std::string& name, std::uint64_t otherwise) const {
    return number_in(*this, name, otherwise, parse_count);
}

std::string ApiRequest::text(const std::string& name) const {
    const auto found = parameters.find(name);
    return found != parameters.end() ? found->second : "";
}

} // namespace shoal::harness
