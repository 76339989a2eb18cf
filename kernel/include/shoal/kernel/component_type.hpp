#pragma once

#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/field_type.hpp>

#include <memory>
#include <string>
#include <vector>

namespace shoal {

struct FieldLayout {
    std::string name;
    FieldType type;
    std::size_t offset;

    friend bool operator==(const FieldLayout&, const FieldLayout&) = default;
};

struct ComponentLayout {
    std::string name;
    /// 0 for a tag.
    std::size_t size = 0;
    std::size_t alignment = 1;
    /// With any, it is stored as one column each, and bytes between them are padding. With none, it is stored whole.
    std::vector<FieldLayout>
        fields{}; // NOLINT(readability-redundant-member-init): lets it be left out with no warning.
    bool sparse = false;
    bool immutable = false;

    friend bool operator==(const ComponentLayout&, const ComponentLayout&) = default;
};

/// The id of a component, resource, relation or event type, good in every world and cheap to copy.
class ComponentType {
public:
    /// A run-time type, whose values are plain bytes. Two with one name are one type. Throws if the layout is invalid.
    explicit ComponentType(const ComponentLayout& layout);
    explicit ComponentType(const detail::TypeInfo& info);
    // It has no moved-from state to guard against.
    ComponentType(const ComponentType&) = default;
    ComponentType& operator=(const ComponentType&) = default;
    ~ComponentType() = default;

    template <detail::Value T>
    [[nodiscard]] static ComponentType of() {
        return ComponentType(detail::component_info<T>());
    }

    [[nodiscard]] std::string name() const { return detail::name_of(*info_); }
    [[nodiscard]] ComponentLayout layout() const;
    /// Whether a value is nothing but its bytes, as with a run-time or a trivially copyable type.
    [[nodiscard]] bool is_bytes() const noexcept { return info_->is_trivial; }

    friend bool operator==(const ComponentType& a, const ComponentType& b) {
        return detail::same_type(*a.info_, *b.info_);
    }

    [[nodiscard]] const detail::TypeInfo& detail_info() const noexcept { return *info_; }
    /// For a change to a world. Throws for `IsResource`.
    [[nodiscard]] std::shared_ptr<const detail::Bundle> detail_bundle() const;

private:
    /// It owns only a run-time type's.
    std::shared_ptr<const detail::TypeInfo> info_;
};

namespace detail {

/// Throws, listing the fields there are, if the type has no such one.
[[nodiscard]] std::size_t field_index(const TypeInfo& type, std::string_view name);
void refuse_immutable(const TypeInfo& type);

} // namespace detail
} // namespace shoal
