#pragma once

#include <shoal/kernel/detail/archive_parts.hpp>
#include <shoal/kernel/detail/function_ref.hpp>

#include <memory>
#include <span>
#include <typeinfo>
#include <utility>

namespace shoal {

/// Hashes, saves and loads the parts of a value that Shoal can't read by itself. Beside such a type, write
///
///     void shoal_serialize(shoal::Archive& archive, Name& name) { archive(name.text); }
///
/// When loading, the value starts as `Name()`. Parts that come after the last saved one are left as they are.
class Archive {
public:
    Archive(const Archive&) = delete;
    Archive& operator=(const Archive&) = delete;

    /// Takes numbers, plain types, types with fields or a serialiser, and pairs, optionals and ordered containers of
    /// these.
    template <class... Parts>
    void operator()(Parts&... parts) {
        (add_named(parts), ...);
    }

    /// The parts are being written to. Otherwise a serialiser must change nothing.
    [[nodiscard]] bool is_loading() const noexcept { return purpose_ == Purpose::load; }
    /// Lets a serialiser keep a cache out of `World::hash`.
    [[nodiscard]] bool is_hashing() const noexcept { return purpose_ == Purpose::hash; }

protected:
    enum class Purpose : std::uint8_t { hash, save, load };
    /// Given how many numbers there are, says where they lie.
    using Room = detail::FunctionRef<void*(std::size_t)>;

    explicit Archive(Purpose purpose) noexcept : purpose_(purpose) {}
    ~Archive() = default;

private:
    virtual void add_number(FieldType type, void* number) = 0;
    virtual void add_numbers(FieldType type, std::size_t count, Room room) = 0;
    virtual void add_bytes(void* bytes, std::size_t size) = 0;
    virtual void add_fields(std::span<const detail::FieldInfo> fields, void* value) = 0;
    /// Returns how many elements follow.
    virtual std::size_t add_length(std::size_t length) = 0;
    virtual void add_group(detail::FunctionRef<void()> add_parts) = 0;
    /// False once a group that is being loaded has no more saved parts.
    virtual bool has_more() { return true; }

    template <class Part>
    void add_named(Part& part) {
        if (std::is_const_v<Part> && !is_hashing()) {
            detail::throw_not_loadable(typeid(Part), "a serialiser passes it as const");
        }
        if (has_more()) {
            add(part);
        }
    }

    // NOLINTBEGIN(misc-no-recursion): a user's type may hold itself. Saving and loading limit the depth.

    template <class Given>
    void add(Given& given) {
        using Part = std::remove_const_t<Given>;
        auto& part = const_cast<Part&>(given);
        if constexpr (detail::HasSerializer<Part>) {
            add_group([&] { shoal_serialize(*this, part); });
        } else if constexpr (detail::StorableField<Part>) {
            add_number(detail::part_type_of<Part>, std::addressof(part));
        } else if constexpr (detail::Split<Part>) {
            add_fields(detail::field_infos<Part>, std::addressof(part));
        } else if constexpr (detail::Pair<Part>) {
            add_group([&] {
                add(part.first);
                add(part.second);
            });
        } else if constexpr (detail::is_optional<Part>) {
            add_optional(part);
        } else if constexpr (detail::Sequence<Part>) {
            add_sequence(part);
        } else {
            static const bool plain = detail::is_plain<Part>();
            if (!plain) {
                detail::throw_not_serializable(typeid(Part));
            }
            // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are refused above.
            add_bytes(static_cast<void*>(std::addressof(part)), sizeof(Part));
        }
    }

    template <class Element>
    void add_optional(std::optional<Element>& optional) {
        const bool has_value = add_length(optional.has_value() ? 1 : 0) != 0;
        if constexpr (std::is_default_constructible_v<Element>) {
            if (is_loading()) {
                has_value ? static_cast<void>(optional.emplace()) : optional.reset();
            }
        } else if (!is_hashing()) {
            detail::throw_not_loadable(typeid(Element), "it has no default constructor");
        }
        if (optional.has_value()) {
            add(*optional);
        }
    }

    template <detail::Sequence List>
    void add_sequence(List& list) {
        using Element = detail::ElementOf<List>;
        if (!detail::Growable<List> && !detail::FixedLength<List> && !is_hashing()) {
            detail::throw_not_loadable(typeid(List), "it owns no elements, or they have no default constructor");
        }
        if constexpr (detail::PackedNumbers<List>) {
            add_numbers(detail::part_type_of<Element>, std::size(list), [&list](std::size_t count) -> void* {
                detail::set_length(list, count);
                return const_cast<Element*>(std::data(list));
            });
        } else if (const std::size_t length = add_length(std::size(list)); detail::Growable<List> && is_loading()) {
            refill(list, length);
        } else {
            detail::require_length(std::size(list), length);
            for (const auto& element : std::as_const(list)) {
                add(element);
            }
        }
    }

    /// One at a time, so that a damaged length sizes nothing.
    template <detail::Sequence List>
    void refill([[maybe_unused]] List& list, [[maybe_unused]] std::size_t length) {
        if constexpr (detail::Growable<List>) {
            list.clear();
            for (std::size_t i = 0; i < length; ++i) {
                auto element = detail::ElementOf<List>();
                add(element);
                detail::append(list, std::move(element));
            }
        }
    }

    // NOLINTEND(misc-no-recursion)

    Purpose purpose_;
};

} // namespace shoal
