#include "numbers.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

namespace shoal {
namespace detail {
namespace {

/// In the order of FieldType.
using FieldScalars = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                std::uint16_t, std::uint32_t, std::uint64_t, float, double, Entity>;

/// Calls `use` with a zero of the field's type.
void with_scalar(FieldType type, const auto& use) {
    std::apply([&](auto... zero) { ((field_type_of<decltype(zero)>() == type ? use(zero) : void()), ...); },
               FieldScalars{});
}

template <StorableField Scalar>
FieldValue widened(Scalar value) {
    if constexpr (std::is_floating_point_v<Scalar>) {
        return double{value};
    } else if constexpr (std::is_integral_v<Scalar> && !std::same_as<Scalar, bool>) {
        return std::conditional_t<std::is_signed_v<Scalar>, std::int64_t, std::uint64_t>{value};
    } else {
        return value;
    }
}

template <StorableField Scalar, StorableField Given>
std::optional<Scalar> narrowed(Given given) {
    constexpr auto is_number = []<class T>(T) { return std::is_arithmetic_v<T> && !std::same_as<T, bool>; };
    if constexpr (std::same_as<Scalar, Given>) {
        return given;
    } else if constexpr (!is_number(Scalar{}) || !is_number(Given{})) {
        return std::nullopt;
    } else if constexpr (std::is_floating_point_v<Scalar>) {
        const auto wide = static_cast<double>(given);
        const bool overflows = std::isfinite(wide) && std::abs(wide) > std::numeric_limits<Scalar>::max();
        return overflows ? std::nullopt : std::optional(static_cast<Scalar>(wide));
    } else if constexpr (std::is_floating_point_v<Given>) {
        const bool fits = given == std::trunc(given) &&
                          given >= static_cast<double>(std::numeric_limits<Scalar>::min()) &&
                          given < std::ldexp(1.0, std::numeric_limits<Scalar>::digits);
        return fits ? std::optional(static_cast<Scalar>(given)) : std::nullopt;
    } else {
        return std::in_range<Scalar>(given) ? std::optional(static_cast<Scalar>(given)) : std::nullopt;
    }
}

} // namespace

SchemaOf schema_of_field(FieldType type) noexcept {
    SchemaOf schema = nullptr;
    with_scalar(type, [&]<class Scalar>(Scalar) { schema = schema_of<Scalar>; });
    return schema;
}

FieldValue read_number(FieldType type, const void* place) {
    FieldValue value;
    with_scalar(type, [&](auto scalar) {
        std::memcpy(static_cast<void*>(&scalar), place, sizeof(scalar));
        value = widened(scalar);
    });
    return value;
}

bool write_number(FieldType type, void* place, FieldValue value) {
    bool fits = false;
    with_scalar(type, [&]<class Scalar>(Scalar) {
        if (const auto scalar = std::visit([](auto given) { return narrowed<Scalar>(given); }, value)) {
            std::memcpy(place, &*scalar, sizeof(Scalar));
            fits = true;
        }
    });
    return fits;
}

bool write_number_exactly(FieldType type, void* place, FieldValue value) {
    const auto comes_back = [&]<class Given>(Given given) {
        const auto back = std::visit([](auto held) { return narrowed<Given>(held); }, read_number(type, place));
        return back && (*back == given || given != given); // NOLINT(misc-redundant-expression): NaN stays NaN.
    };
    return write_number(type, place, value) && std::visit(comes_back, value);
}

} // namespace detail

std::string_view to_string(FieldType type) noexcept {
    constexpr std::array<std::string_view, detail::field_type_count> names{
        "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "entity"};
    return static_cast<std::size_t>(type) < names.size() ? names[static_cast<std::size_t>(type)] : "unknown";
}

} // namespace shoal
