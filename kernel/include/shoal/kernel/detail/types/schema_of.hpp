#pragma once

// Builds the `Schema` of a C++ type, when it is first asked for.

#include <shoal/kernel/detail/types/plain_types.hpp>
#include <shoal/kernel/detail/types/schema.hpp>

namespace shoal::detail {

template <class T>
concept HasSerializer = requires(Archive& archive, T& value) { shoal_serialize(archive, value); };

template <class T>
const Schema& schema_of();

/// Extracts a member's name, which is the last identifier in the text that `spelling_of` returned.
[[nodiscard]] std::string_view member_name_in(const char* spelling) noexcept;
/// Sets each member's offset. `locate(value, addresses)` must give the members' addresses without reading the value,
/// which is raw memory.
void find_offsets(std::span<SchemaMember> members, std::size_t size, std::size_t alignment,
                  void (*locate)(const void* value, MemberAddress* addresses));

template <class T, std::size_t Index>
std::string_view member_name() noexcept {
    if constexpr (Pair<T> || is_tuple<T>) {
        return {};
    } else {
        return member_name_in(spelling_of<member_addresses<T>[Index]>());
    }
}

template <HasMembers T, class... Members, std::size_t... Index>
std::span<const SchemaMember> list_members(TypeList<Members...> /*types*/, std::index_sequence<Index...> /*places*/) {
    static std::array<SchemaMember, sizeof...(Index)> members;
    members = {SchemaMember{member_name<T, Index>(), 0, schema_of<Members>}...};
    find_offsets(members, sizeof(T), alignof(T), [](const void* value, [[maybe_unused]] MemberAddress* addresses) {
        [[maybe_unused]] const auto found = use_members(*static_cast<const T*>(value), ListAddresses{});
        ((addresses[Index] = found[Index]), ...);
    });
    return members;
}

template <HasMembers T>
std::span<const SchemaMember> list_members() {
    return list_members<T>(MembersOf<T>{}, std::make_index_sequence<MembersOf<T>::size>{});
}

/// The schema of a number of this type.
[[nodiscard]] SchemaOf schema_of_field(FieldType type) noexcept;

template <class Member>
SchemaOf schema_of_member() noexcept {
    if constexpr (StorableField<Member> && !std::same_as<Member, GlobalId>) {
        return schema_of_field(field_type_of<Member>());
    } else {
        return schema_of<Member>;
    }
}

template <Split T, class... Members>
std::span<const SchemaMember> list_split_members(TypeList<Members...> /*types*/) noexcept {
    static constexpr auto listed = DescriptionOf<T>::members();
    static std::array<SchemaMember, sizeof...(Members)> members;
    std::size_t i = 0;
    ((members[i] = {listed[i].name, listed[i].offset, schema_of_member<Members>()}, ++i), ...);
    return members;
}

template <Sequence List>
void describe_growth(ListSchema& access) {
    using Element = ElementOf<List>;
    if constexpr (Contiguous<List> && std::is_trivially_copyable_v<Element> &&
                  std::is_default_constructible_v<Element> && requires(List& list) { list.resize(std::size_t{}); }) {
        access.resize = [](void* list, std::size_t size) {
            static_cast<List*>(list)->resize(static_cast<decltype(std::size(std::declval<List&>()))>(size));
        };
    }
    if constexpr (Growable<List>) {
        access.clear = [](void* list) { static_cast<List*>(list)->clear(); };
        access.append = [](void* place, ValueVisitor fill) {
            List& list = *static_cast<List*>(place);
            auto element = Element();
            fill(static_cast<void*>(std::addressof(element)));
            if constexpr (requires { list.push_back(std::move(element)); }) {
                list.push_back(std::move(element));
            } else {
                list.insert(list.end(), std::move(element));
            }
        };
    }
}

/// Inserting the elements one by one reverses them, because libstdc++ puts a new element at the front of its bucket,
/// and a new bucket at the front of the table.
template <HashTable Table>
void reverse_hash_table(void* place, std::size_t buckets) {
    Table& table = *static_cast<Table*>(place);
    Table reversed(0, table.hash_function(), table.key_eq(), table.get_allocator());
    reversed.max_load_factor(table.max_load_factor());
    if (reversed.bucket_count() != buckets) {
        reversed.rehash(buckets);
    }
    while (!table.empty()) {
        reversed.insert(table.extract(table.begin()));
    }
    table.swap(reversed);
}

template <Sequence List>
ListSchema list_schema() {
    ListSchema access{.element = schema_of<ElementOf<List>>, .size = [](const void* list) {
                          return static_cast<std::size_t>(std::size(*static_cast<const List*>(list)));
                      }};
    if constexpr (Contiguous<List>) {
        access.data = [](const void* list) {
            return const_cast<void*>(static_cast<const void*>(std::data(*static_cast<const List*>(list))));
        };
    } else {
        access.for_each = [](const void* list, ValueVisitor visit) {
            for (const IteratedBy<List>& element : *static_cast<const List*>(list)) {
                visit(const_cast<void*>(static_cast<const void*>(std::addressof(element))));
            }
        };
    }
    describe_growth<List>(access);
    return access;
}

template <Sequence List>
void describe_list(Schema& schema) {
    schema.kind = Schema::Kind::list;
    schema.list = list_schema<List>();
    if constexpr (std::is_array_v<List> || is_std_array<List>) {
        schema.length = sizeof(List) / sizeof(ElementOf<List>);
        if constexpr (is_std_array<List>) {
            schema.length = std::tuple_size_v<List>;
        }
        schema.kind = schema.length != 0 ? Schema::Kind::array : Schema::Kind::list;
    } else if constexpr (!Growable<List> && !FixedLength<List>) {
        schema.not_loadable = "it owns no elements, or they have no default constructor";
    }
    if constexpr (HashTable<List>) {
        schema.kind = Schema::Kind::hash_table;
        schema.list.bucket_count = [](const void* table) { return static_cast<const List*>(table)->bucket_count(); };
        schema.list.reverse = reverse_hash_table<List>;
    }
    if constexpr (std::is_aggregate_v<List> && !std::is_array_v<List> && !is_std_array<List>) {
        // A struct that derives from a container and adds members would lose those if it were saved as a list.
        schema.kind = element_count<List>() == 1 ? schema.kind : Schema::Kind::unreadable;
    }
}

template <class Optional, class Element = typename Optional::value_type>
void describe_optional(Schema& schema) {
    schema.kind = Schema::Kind::list;
    schema.list.element = schema_of<std::remove_cv_t<Element>>;
    schema.list.size = [](const void* optional) -> std::size_t {
        return static_cast<const Optional*>(optional)->has_value() ? 1 : 0;
    };
    schema.list.for_each = [](const void* place, ValueVisitor visit) {
        if (const Optional& optional = *static_cast<const Optional*>(place)) {
            visit(const_cast<void*>(static_cast<const void*>(std::addressof(*optional))));
        }
    };
    if constexpr (std::is_default_constructible_v<Element>) {
        schema.list.clear = [](void* optional) { static_cast<Optional*>(optional)->reset(); };
        schema.list.append = [](void* optional, ValueVisitor fill) {
            fill(const_cast<std::remove_cv_t<Element>*>(std::addressof(static_cast<Optional*>(optional)->emplace())));
        };
    } else {
        schema.not_loadable = "what it holds has no default constructor";
    }
}

template <Variant T, class... Alternatives, std::size_t... Index>
void describe_variant(Schema& schema, TypeList<Alternatives...> /*types*/, std::index_sequence<Index...> /*places*/) {
    static constexpr std::array members{SchemaMember{{}, 0, schema_of<std::remove_cv_t<Alternatives>>}...};
    schema.kind = Schema::Kind::variant;
    schema.members = members;
    schema.held = [](const void* place) {
        const T& variant = *static_cast<const T*>(place);
        std::pair<std::size_t, const void*> held{variant.index(), nullptr};
        use_alternative(variant, [&held](const auto& value) { held.second = std::addressof(value); });
        return held;
    };
    if constexpr ((std::is_default_constructible_v<Alternatives> && ...)) {
        schema.emplace = [](void* variant, std::size_t index) {
            const void* made = nullptr;
            ((made = index == Index ? std::addressof(static_cast<T*>(variant)->template emplace<Index>()) : made), ...);
            return const_cast<void*>(made);
        };
    } else {
        schema.not_loadable = "one of its alternatives has no default constructor";
    }
}

/// A class such as glm's aligned `mat3` has padding in its elements, so it can't go as its bytes.
template <FixedArray T>
void describe_padded_array(Schema& schema) {
    schema.kind = Schema::Kind::array;
    schema.length = stated_length<T>();
    schema.list = {.element = schema_of<ArrayElement<T>>,
                   .size = [](const void*) { return stated_length<T>(); },
                   .data = [](const void* array) { return const_cast<void*>(array); }};
}

/// Describes a type that is not a number and has no serialiser.
template <class T>
void describe_compound(Schema& schema) {
    using enum Schema::Kind;
    if constexpr (Split<T>) {
        schema.kind = record;
        schema.is_split = true;
        schema.members = list_split_members<T>(typename DescriptionOf<T>::Members{});
    } else if constexpr (Pair<T> || is_tuple<T>) {
        schema.kind = tuple;
        schema.members = list_members<T>();
    } else if constexpr (is_optional<T>) {
        describe_optional<T>(schema);
    } else if constexpr (Variant<T>) {
        describe_variant<T>(schema, AlternativesOf<T>{}, std::make_index_sequence<AlternativesOf<T>::size>{});
    } else if constexpr (Reflected<T>) {
        schema.kind = record;
        schema.members = list_members<T>();
        if constexpr (Sequence<T>) {
            schema.list = list_schema<T>(); // Format 1 saved it as its elements.
        } else {
            schema.is_plain = is_plain<T>();
        }
    } else if constexpr (Sequence<T>) {
        describe_list<T>(schema);
    } else if constexpr (std::is_empty_v<T>) {
        schema.kind = record;
    } else {
        schema.is_plain = is_plain<T>();
        schema.kind = schema.is_plain || StandardNumber<T> ? bytes : unreadable;
        schema.list_member_types = is_plain<T>;
        if constexpr (FixedArray<T>) {
            if (!schema.is_plain) {
                describe_padded_array<T>(schema);
            }
        }
    }
}

template <class T>
Schema describe_schema() {
    Schema schema;
    schema.identity = &typeid(T);
    schema.size = sizeof(T); // NOLINT(bugprone-sizeof-expression): a pointer is described too, as unreadable.
    if constexpr (HasSerializer<T>) {
        schema.kind = Schema::Kind::serialized;
        schema.serialize = [](Archive& archive, void* value) { shoal_serialize(archive, *static_cast<T*>(value)); };
        if constexpr (Reflected<T> && !Pair<T>) {
            schema.members = list_members<T>();
        }
    } else if constexpr (StorableField<T>) {
        schema.kind = Schema::Kind::number;
        schema.is_plain = true;
        // Whether `char` has a sign differs between processors.
        schema.number = std::same_as<T, char> ? FieldType::u8 : field_type_of<T>();
    } else {
        describe_compound<T>(schema);
        if constexpr (FixedArray<T> && !Split<T>) {
            schema.indexed_element = schema_of<ArrayElement<T>>;
        }
    }
    return schema;
}

template <class T>
const Schema& schema_of() {
    static const Schema schema = describe_schema<T>();
    return schema;
}

} // namespace shoal::detail
