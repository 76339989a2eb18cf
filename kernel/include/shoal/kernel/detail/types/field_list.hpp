#pragma once

// The fields of a split type: the numbers at the leaves of its members, depth first. Each is stored as one column.

#include <shoal/kernel/detail/types/aggregate.hpp>
#include <shoal/kernel/detail/types/member_list.hpp>
#include <shoal/kernel/field_type.hpp>

#include <array>
#include <bit>
#include <span>

namespace shoal::detail {

/// Every field is unrolled into the loop around a body, so this bounds the time to compile one.
inline constexpr std::size_t most_fields = 256;

template <class First, class... Rest>
struct FieldTypes {
    using FirstField = First;
    using Mutable = TypeList<First, Rest...>;
    using Constant = TypeList<const First, const Rest...>;
    static constexpr std::size_t count = 1 + sizeof...(Rest);
    static constexpr std::size_t bytes = (sizeof(First) + ... + sizeof(Rest));
    static constexpr bool one_width = ((sizeof(First) == sizeof(Rest)) && ...);
    static constexpr bool one_type = (std::same_as<First, Rest> && ...);
};

template <class Element, std::size_t... Index>
TypeList<Repeat<Element, Index>...> repeated(std::index_sequence<Index...> places);

/// The types one level down in a member.
template <class Member>
auto parts_of() {
    if constexpr (StorableField<Member>) {
        return TypeList<Member>{};
    } else if constexpr (is_array_member<Member>) {
        return decltype(repeated<ArrayElement<Member>>(std::make_index_sequence<stated_length<Member>()>{})){};
    } else {
        return typename DescriptionOf<Member>::Members{};
    }
}

/// Replaces the members by their parts until all are fields.
template <class... Members>
auto flattened(TypeList<Members...> /*members*/) {
    if constexpr ((StorableField<Members> && ...)) {
        return FieldTypes<Members...>{};
    } else {
        return flattened((parts_of<Members>() + ...));
    }
}

template <Split T>
using FieldsOf = decltype(flattened(typename DescriptionOf<T>::Members{}));

struct FieldInfo {
    /// The path from the component, as in `x`, `position.x` or `ammo[2]`.
    const char* name;
    std::uint32_t offset;
    std::uint32_t size;
    FieldType type;
};

/// The last step on the way to a field: a member's name, or else an element's index.
struct FieldPath {
    const FieldPath* parent = nullptr;
    const char* member = "";
    std::size_t index = 0;
    std::size_t depth = 0;
};

/// Writes a type's fields and their names at compile time. A first pass, with no room, measures the names.
class FieldLister {
public:
    constexpr FieldLister() = default;
    constexpr FieldLister(FieldInfo* fields, char* names) : fields_(fields), names_(names), has_room_(true) {}

    /// Returns the bytes that all names so far take.
    template <class Member>
    constexpr std::size_t list(const FieldPath& path, std::size_t offset) {
        if constexpr (StorableField<Member>) {
            add(path, offset, sizeof(Member), field_type_of<Member>());
        } else if constexpr (is_array_member<Member>) {
            using Element = ArrayElement<Member>;
            for (std::size_t i = 0; i < stated_length<Member>(); ++i) {
                list<Element>({&path, "", i, path.depth + 1}, offset + (i * sizeof(Element)));
            }
        } else {
            list_members(typename DescriptionOf<Member>::Members{}, DescriptionOf<Member>::members().data(), path,
                         offset);
        }
        return name_bytes_;
    }

private:
    template <class... Members>
    constexpr void list_members(TypeList<Members...> /*types*/, const MemberInfo* member, const FieldPath& path,
                                std::size_t offset) {
        ((list<Members>({&path, member->name, 0, path.depth + 1}, offset + member->offset), ++member), ...);
    }

    constexpr void add(const FieldPath& path, std::size_t offset, std::uint32_t size, FieldType type) {
        if (has_room_) {
            *fields_++ = {names_ + name_bytes_, static_cast<std::uint32_t>(offset), size, type};
        }
        spell(path);
        put('\0');
    }

    constexpr void spell(const FieldPath& path) { // NOLINT(misc-no-recursion): as deep as the members nest.
        if (path.depth > 1) {
            spell(*path.parent);
            put(*path.member != '\0' ? '.' : '[');
        }
        for (const char* letter = path.member; *letter != '\0'; ++letter) {
            put(*letter);
        }
        if (*path.member == '\0') {
            spell(path.index);
            put(']');
        }
    }

    constexpr void spell(std::size_t number) { // NOLINT(misc-no-recursion): once for each digit.
        if (number >= 10) {
            spell(number / 10);
        }
        put(static_cast<char>('0' + (number % 10)));
    }

    constexpr void put(char letter) {
        if (has_room_) {
            names_[name_bytes_] = letter;
        }
        ++name_bytes_;
    }

    FieldInfo* fields_ = nullptr;
    char* names_ = nullptr;
    bool has_room_ = false;
    std::size_t name_bytes_ = 0;
};

template <Split T>
struct FieldTable {
    constexpr FieldTable() { FieldLister(fields, names).list<T>({}, 0); }

    // NOLINTBEGIN(modernize-avoid-c-arrays): each length of std::array would add to every program's compile time.
    FieldInfo fields[FieldsOf<T>::count]{};
    char names[FieldLister().list<T>({}, 0)]{};
    // NOLINTEND(modernize-avoid-c-arrays)
};

template <Split T>
inline constexpr FieldTable<T> field_table;

template <Split T>
inline constexpr std::span<const FieldInfo> field_infos{field_table<std::remove_const_t<T>>.fields, FieldsOf<T>::count};

// The visit is unrolled, so that each index is a constant and a staged value can stay in registers. Don't mark it
// `always_inline`: g++ then stops flattening the loop around a body, and the lanes form runs 15 times slower at -O2.

template <class Member>
inline std::size_t visit_member(const auto& visitor, std::size_t index, auto&... values);

template <class Element, std::size_t... Place>
inline std::size_t visit_elements(std::index_sequence<Place...> /*places*/, const auto& visitor, std::size_t index,
                                  auto&... arrays) {
    const auto visit_at = [&](std::size_t place) {
        index = visit_member<Element>(visitor, index, element_at(arrays, place)...);
    };
    (visit_at(Place), ...);
    return index;
}

/// Visits the fields of one member, the first of which has the number `index`. Returns the number after the last.
template <class Member>
inline std::size_t visit_member(const auto& visitor, std::size_t index, auto&... values) {
    if constexpr (StorableField<Member>) {
        visitor(values..., index);
        return index + 1;
    } else if constexpr (is_array_member<Member>) {
        return visit_elements<ArrayElement<Member>>(std::make_index_sequence<stated_length<Member>()>{}, visitor, index,
                                                    values...);
    } else {
        return shoal_visit(DescriptionOf<Member>{}, visitor, index, values...);
    }
}

/// Calls `visitor(field, index)` on each field of a T or of a mirror of T, in the order of the columns.
template <Split T>
inline void visit_fields(auto& value, const auto& visitor) {
    shoal_visit(DescriptionOf<T>{}, visitor, 0, value);
}

/// As above, with `visitor(first's field, second's field, index)`.
template <Split T>
inline void visit_fields(auto& first, auto& second, const auto& visitor) {
    shoal_visit(DescriptionOf<T>{}, visitor, 0, first, second);
}

/// A value whose fields are about to be filled in.
template <class T>
    requires std::is_trivially_copyable_v<T>
constexpr T blank() noexcept {
    if constexpr (std::is_nothrow_default_constructible_v<T>) {
        return T();
    } else {
        return std::bit_cast<T>(std::array<unsigned char, sizeof(T)>{});
    }
}

} // namespace shoal::detail
