#pragma once

// The body of an `each` may reach its world directly, so what it is given to change is announced as a `StagedCopy`.

#include <shoal/kernel/detail/iteration/signature.hpp>

namespace shoal::detail {

/// Passes an argument on, and announces it until the body's call ends.
template <Value T, class Argument>
class AnnouncedArgument {
    using Plain = std::remove_cvref_t<Argument>;
    static constexpr bool is_mut = std::is_base_of_v<Mut<T>, Plain>;
    static constexpr bool is_resource = !std::same_as<Plain, T> && requires(Plain& handle) { handle.entity(); };

public:
    AnnouncedArgument(Argument&& argument, const Storage& storage, std::span<const Entity> rows) noexcept
        : argument_(std::forward<Argument>(argument)), copy_(storage, type_info_of<T>, owners(rows), value()) {}

    [[nodiscard]] Argument&& staged_argument() const noexcept { return std::forward<Argument>(argument_); }

private:
    std::span<const Entity> owners(std::span<const Entity> rows) noexcept {
        if constexpr (is_resource) {
            resource_ = argument_.entity();
            return {&resource_, 1};
        } else if constexpr (std::is_pointer_v<Plain>) {
            return rows.first(argument_ != nullptr ? 1 : 0);
        } else {
            return rows;
        }
    }
    [[nodiscard]] void* value() const noexcept {
        if constexpr (is_mut) {
            return std::addressof(argument_.unmarked());
        } else if constexpr (std::same_as<Plain, T>) {
            return std::addressof(argument_);
        } else if constexpr (is_resource || std::is_pointer_v<Plain>) {
            return std::addressof(*argument_);
        } else {
            return nullptr; // Lanes.
        }
    }

    Argument&& argument_;
    Entity resource_;
    StagedCopy copy_;
};

/// Wraps an argument of the parameter P in an `AnnouncedArgument`, if it is a copy that will be stored back.
template <class P, bool Announces, class Argument>
decltype(auto) announced(Argument&& argument, const Storage& storage, std::span<const Entity> rows) noexcept {
    if constexpr (Announces && !std::is_void_v<typename P::DetailStaged>) {
        return AnnouncedArgument<typename P::DetailStaged, Argument>(std::forward<Argument>(argument), storage, rows);
    } else {
        return std::forward<Argument>(argument);
    }
}

} // namespace shoal::detail
