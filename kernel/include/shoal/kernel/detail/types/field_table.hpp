#pragma once

// The name, offset and type of each field of a split type, as a table that the compiler builds.

#include <shoal/kernel/detail/types/field_list.hpp>
#include <shoal/kernel/field_type.hpp>

#include <span>

namespace shoal::detail {

struct FieldInfo {
    /// The path from the component, as in `x`, `position.x` or `ammo[2]`.
    const char* name;
    std::uint32_t offset;
    std::uint32_t size;
    FieldType type;
};

/// The last step on the way to a field: a member's name or, if that is empty, an element's index. The component itself
/// has a depth of 0.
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

} // namespace shoal::detail
