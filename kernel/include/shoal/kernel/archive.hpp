#pragma once

#include <shoal/kernel/detail/value_traits.hpp>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <typeinfo>

namespace shoal {

class Archive;

namespace detail {

template <class T>
concept HasSerializer = requires(Archive& archive, T& value) { shoal_serialize(archive, value); };

template <class T>
concept Sequence = requires(T& value) {
    std::size(value);
    *std::begin(value);
} && !requires { typename T::hasher; };

[[noreturn]] void throw_not_serializable(const std::type_info& type);

} // namespace detail

/// Receives the parts of a value that Shoal can't read by itself. Beside such a type, write
///
///     void shoal_serialize(shoal::Archive& archive, Name& name) { archive(name.text); }
class Archive {
public:
    Archive(const Archive&) = delete;
    Archive& operator=(const Archive&) = delete;

    /// Takes numbers, plain types, types with fields or a serialiser, and pairs and ordered containers of these.
    template <class... Parts>
    void operator()(Parts&... parts) {
        (add(const_cast<std::remove_const_t<Parts>&>(parts)), ...);
    }

protected:
    Archive() = default;
    ~Archive() = default;

private:
    virtual void add_bytes(const void* bytes, std::size_t size) = 0;

    template <class Part>
    void add(Part& part) {
        if constexpr (detail::HasSerializer<Part>) {
            shoal_serialize(*this, part);
        } else if constexpr (detail::Split<Part>) {
            detail::visit_fields<Part>(part, [this](auto& field, std::size_t) { this->add(field); });
        } else if constexpr (requires {
                                 part.first, part.second;
                                 typename Part::first_type;
                             }) {
            (*this)(part.first, part.second);
        } else if constexpr (detail::Sequence<Part>) {
            const std::uint64_t size = std::size(part);
            add_bytes(&size, sizeof(size));
            for (const auto& element : std::as_const(part)) {
                (*this)(element);
            }
        } else {
            static const bool plain = detail::is_plain<Part>();
            if (!plain) {
                detail::throw_not_serializable(typeid(Part));
            }
            add_bytes(std::addressof(part),
                      sizeof(Part)); // NOLINT(bugprone-sizeof-expression): pointers are refused above.
        }
    }
};

} // namespace shoal
