#include "storage/rows.hpp"
#include "types/numbers.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/untyped_value.hpp>

#include <utility>

namespace shoal {
namespace detail {
namespace {

/// How many a value has.
std::size_t require_bytes(const ComponentType& type) {
    if (!type.is_bytes()) {
        throw Error("a " + type.name() +
                    " is more than its bytes: make one with UntypedValue::of, and read it with `as`");
    }
    return type.detail_info().is_tag ? 0 : type.detail_info().size;
}

} // namespace
} // namespace detail

UntypedValue::UntypedValue(const ComponentType& type) : UntypedValue(type, nullptr) {
    construct([size = detail::require_bytes(type)](void* place) { std::memset(place, 0, size); });
}

UntypedValue::UntypedValue(const ComponentType& type, std::span<const std::byte> bytes) : UntypedValue(type) {
    if (bytes.size() != detail::require_bytes(type)) {
        throw Error("a " + type.name() + " has " + std::to_string(detail::require_bytes(type)) + " bytes, but " +
                    std::to_string(bytes.size()) + " were given");
    }
    for (const detail::FieldInfo& field : type.detail_info().fields) {
        if (field.type == FieldType::boolean && bytes[field.offset] > std::byte{1}) {
            throw Error("field \"" + std::string(field.name) + "\" of " + type.name() +
                        " is a bool: its byte must be 0 or 1");
        }
    }
    std::ranges::copy(bytes, static_cast<std::byte*>(value_));
}

UntypedValue::UntypedValue(const UntypedValue& other) : UntypedValue(other.type_, nullptr) {
    const detail::TypeInfo& type = type_.detail_info();
    if (type.copy == nullptr && !type.is_trivial) {
        throw Error("a " + type_.name() + " can't be copied, so it has no UntypedValue: reach it through its own type");
    }
    construct([&](void* place) { detail::copy_value(type, place, other.detail_address()); });
}

UntypedValue::UntypedValue(UntypedValue&& other) noexcept
    : type_(other.type_), value_(std::exchange(other.value_, nullptr)), memory_(std::move(other.memory_)) {
} // NOLINT(performance-move-constructor-init): it keeps its type.

UntypedValue& UntypedValue::operator=(const UntypedValue& other) {
    *this = UntypedValue(other);
    return *this;
}

UntypedValue& UntypedValue::operator=(UntypedValue&& other) noexcept {
    UntypedValue taken(std::move(other));
    std::swap(type_, taken.type_);
    std::swap(value_, taken.value_);
    std::swap(memory_, taken.memory_);
    return *this;
}

UntypedValue::~UntypedValue() {
    if (memory_) {
        type_.detail_info().destroy(value_);
    }
}

void* UntypedValue::detail_address() const {
    if (value_ == nullptr) {
        throw Error("this UntypedValue of " + type_.name() + " was moved from: assign it a value before using it");
    }
    return value_;
}

const void* UntypedValue::address_as(const detail::TypeInfo& type) const {
    if (!detail::same_type(type, type_.detail_info())) {
        throw Error("this UntypedValue holds a " + type_.name() + ", not the C++ type " + detail::name_of(type));
    }
    return detail_address();
}

std::span<const std::byte> UntypedValue::bytes() const {
    return {static_cast<const std::byte*>(detail_address()), detail::require_bytes(type_)};
}

FieldValue UntypedValue::field(std::string_view name) const {
    const detail::FieldInfo& field = type_.detail_info().fields[detail::field_index(type_.detail_info(), name)];
    return detail::read_number(field.type, &bytes()[field.offset]);
}

UntypedValue& UntypedValue::set_field(std::string_view name, FieldValue value) {
    const detail::FieldInfo& field = type_.detail_info().fields[detail::field_index(type_.detail_info(), name)];
    if (!detail::write_number(field.type, static_cast<std::byte*>(detail_address()) + field.offset, value)) {
        throw Error("field \"" + std::string(name) + "\" of " + type_.name() + " is of type " +
                    std::string(to_string(field.type)) + ", which can't hold this value");
    }
    return *this;
}

bool operator==(const UntypedValue& a, const UntypedValue& b) {
    if (a.type_ != b.type_ || !a.type_.is_bytes()) {
        return false;
    }
    const auto is_same = [&](const detail::FieldInfo& field) {
        return std::ranges::equal(a.bytes().subspan(field.offset, field.size),
                                  b.bytes().subspan(field.offset, field.size));
    };
    const std::span<const detail::FieldInfo> fields = a.type_.detail_info().fields;
    return fields.empty() ? std::ranges::equal(a.bytes(), b.bytes()) : std::ranges::all_of(fields, is_same);
}

} // namespace shoal
