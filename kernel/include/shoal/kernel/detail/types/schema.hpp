#pragma once

// What a C++ type is made of, as data. The hash and snapshots walk a value by its schema, with no code per type.

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/kernel/field_type.hpp>

#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>

namespace shoal {

class Archive;

namespace detail {

struct Schema;
/// Schemas refer to each other through functions, so that a type may hold a list of itself.
using SchemaOf = const Schema& (*)();
using ValueVisitor = FunctionRef<void(void*)>;

struct SchemaMember {
    /// Empty in a tuple or a variant.
    std::string_view name;
    std::size_t offset;
    SchemaOf schema;
};

/// How to reach the elements of a container, an array or an optional.
struct ListSchema {
    SchemaOf element = nullptr;
    std::size_t (*size)(const void* list) = nullptr;
    /// Set if the elements lie side by side. Otherwise `for_each` is.
    void* (*data)(const void* list) = nullptr;
    void (*for_each)(const void* list, ValueVisitor visit) = nullptr;
    /// Set if it has `data` and its elements are trivially copyable, so that they can be loaded in one copy.
    void (*resize)(void* list, std::size_t size) = nullptr;
    /// These two are set if it can grow. `append` makes a default element, passes it to `fill`, and inserts it.
    void (*clear)(void* list) = nullptr;
    void (*append)(void* list, ValueVisitor fill) = nullptr;
    /// These two are set for a hash table. `reverse` reverses its order, and gives it that number of buckets.
    std::size_t (*bucket_count)(const void* table) = nullptr;
    void (*reverse)(void* table, std::size_t buckets) = nullptr;
};

struct Schema {
    /// Snapshots store these values, so their order must not change.
    enum class Kind : std::uint8_t {
        number,
        bytes,
        record,
        tuple,
        array,
        list,
        variant,
        serialized,
        hash_table,
        unreadable
    };

    Kind kind = Kind::unreadable;
    const std::type_info* identity = nullptr;
    std::size_t size = 0;
    FieldType number = FieldType::boolean;
    bool is_split = false;
    /// Every byte of it is part of a number.
    bool is_plain = false;
    /// The members of a record, a tuple or an aggregate with a serialiser, or the alternatives of a variant.
    std::span<const SchemaMember> members;
    /// The number of elements of an array.
    std::size_t length = 0;
    ListSchema list;
    /// Set for a class such as `glm::mat4`, which is saved as bytes but is split by index when it is a member.
    SchemaOf indexed_element = nullptr;
    /// Set for `bytes`. It appends the types of the members that can be found, so that loading notices a change.
    bool (*list_member_types)(std::string* names) = nullptr;
    /// These two are set for a variant. `held` returns the index and the address of the alternative that it holds.
    std::pair<std::size_t, const void*> (*held)(const void* variant) = nullptr;
    void* (*emplace)(void* variant, std::size_t index) = nullptr;
    void (*serialize)(Archive& archive, void* value) = nullptr;
    /// Why it can be hashed but not loaded, or null.
    const char* not_loadable = nullptr;
};

/// The memory that a value's containers hold beyond its own size, as far as it can be seen.
[[nodiscard]] std::uint64_t owned_bytes(const Schema& schema, const void* value);

[[noreturn]] void throw_not_loadable(const std::type_info& type, const char* cause);
/// Throws if a list of a fixed length was saved with another.
void require_length(std::size_t length, std::size_t saved);

} // namespace detail
} // namespace shoal
