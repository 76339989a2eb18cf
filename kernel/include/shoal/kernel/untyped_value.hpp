#pragma once

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/support/memory.hpp>

#include <span>
#include <string_view>
#include <variant>

namespace shoal {

/// A field's value, in the widest type of its kind.
using FieldValue = std::variant<bool, std::int64_t, std::uint64_t, double, Entity>;

/// One value of a type that is known by its id.
class UntypedValue {
public:
    /// All bytes zero, or copied from `bytes`. The type must be `is_bytes`.
    explicit UntypedValue(const ComponentType& type);
    UntypedValue(const ComponentType& type, std::span<const std::byte> bytes);

    template <detail::Value T>
    [[nodiscard]] static UntypedValue of(T value) {
        UntypedValue made(ComponentType::of<T>(), nullptr);
        made.construct([&](void* place) { ::new (place) T(std::move(value)); });
        return made;
    }

    /// Throws if the type can't be copied.
    UntypedValue(const UntypedValue& other);
    UntypedValue(UntypedValue&& other) noexcept;
    UntypedValue& operator=(const UntypedValue& other);
    UntypedValue& operator=(UntypedValue&& other) noexcept;
    ~UntypedValue();

    [[nodiscard]] const ComponentType& type() const noexcept { return type_; }
    /// The type must be `is_bytes`.
    [[nodiscard]] std::span<const std::byte> bytes() const;

    [[nodiscard]] FieldValue field(std::string_view name) const;
    /// Throws if the field's type can't hold the value. A floating-point field rounds it.
    UntypedValue& set_field(std::string_view name, FieldValue value);
    /// A narrow one would fit two of FieldValue's types.
    template <std::unsigned_integral Unsigned>
        requires(!std::same_as<Unsigned, bool>)
    UntypedValue& set_field(std::string_view name, Unsigned value) {
        return set_field(name, FieldValue(std::uint64_t{value}));
    }

    /// Throws unless it is a T.
    template <detail::Value T>
    [[nodiscard]] const T& as() const {
        return *static_cast<const T*>(address_as(detail::component_info<T>()));
    }

    /// By the bits of the fields, or else of all bytes. Values that are not just bytes are never equal.
    friend bool operator==(const UntypedValue& a, const UntypedValue& b);

    /// It only refers to a value that another owns. A copy owns its own.
    [[nodiscard]] static UntypedValue detail_view(const ComponentType& type, const void* value) {
        return {type, const_cast<void*>(value)};
    }
    [[nodiscard]] void* detail_address() const;

private:
    UntypedValue(const ComponentType& type, void* value) noexcept : type_(type), value_(value) {}

    void construct(const std::invocable<void*> auto& make) {
        detail::Allocation memory(detail::allocate(type_.detail_info().size + 1, type_.detail_info().alignment));
        make(static_cast<void*>(memory.get()));
        value_ = memory.get();
        memory_ = std::move(memory);
    }
    [[nodiscard]] const void* address_as(const detail::TypeInfo& type) const;

    ComponentType type_;
    /// Null once moved from.
    void* value_;
    detail::Allocation memory_;
};

} // namespace shoal
