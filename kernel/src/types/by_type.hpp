#pragma once

#include "type_registry.hpp"

#include <shoal/kernel/detail/support/memory.hpp>

#include <algorithm>
#include <concepts>
#include <span>
#include <vector>

namespace shoal::detail {

/// A part that a world keeps for just some of its types. Parts never move.
template <class Part>
class ByType {
public:
    ByType() = default;
    /// `registry` is that of the copy's world.
    ByType(const ByType& other, const TypeRegistry& registry) : parts_(other.parts_.size()), types_(other.types_) {
        for (const TypeId type : types_) {
            if constexpr (std::copy_constructible<Part>) {
                parts_[type] = make_owned<Part>(other[type]);
            } else {
                parts_[type] = make_owned<Part>(other[type], registry);
            }
        }
    }
    ByType(const ByType&) = delete;
    ByType(ByType&&) noexcept = default;
    ByType& operator=(const ByType&) = delete;
    ByType& operator=(ByType&&) noexcept = default;
    ~ByType() = default;

    /// Lists the same types as `other`. Each must get its part from `put` before it is used.
    void list_types_of(const ByType& other) {
        parts_.resize(other.parts_.size());
        types_ = other.types_;
    }
    void put(TypeId type, OwningPointer<Part> part) noexcept { parts_[type] = std::move(part); }
    /// For a table that is about to be destroyed.
    [[nodiscard]] OwningPointer<Part> release(TypeId type) noexcept { return std::move(parts_[type]); }

    /// Null if the type has none.
    [[nodiscard]] Part* find(TypeId type) const noexcept { return type < parts_.size() ? parts_[type].get() : nullptr; }
    [[nodiscard]] Part& operator[](TypeId type) const noexcept { return *parts_[type]; }
    /// Those that have a part, by name: no result may depend on the order in which types were first used.
    [[nodiscard]] std::span<const TypeId> types() const noexcept { return {types_.data(), types_.size()}; }
    [[nodiscard]] bool empty() const noexcept { return types_.empty(); }

    template <class... Args>
        requires std::constructible_from<Part, Args...>
    Part& find_or_add(TypeId type, const TypeRegistry& registry, Args&&... args) {
        if (Part* part = find(type)) {
            return *part;
        }
        const auto name = [&](TypeId id) { return name_of(registry[id]); };
        reserve_more(types_, 1);
        const auto place = std::ranges::upper_bound(types_, name(type), {}, name);
        parts_.resize(std::max<std::size_t>(parts_.size(), type + 1));
        parts_[type] = make_owned<Part>(std::forward<Args>(args)...);
        types_.insert(place, type);
        return *parts_[type];
    }

private:
    std::vector<OwningPointer<Part>> parts_;
    std::vector<TypeId> types_;
};

} // namespace shoal::detail
