#pragma once

// What the hash and snapshots share in walking a value by its schema.

#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/error.hpp>

#include <vector>

namespace shoal::detail {

[[nodiscard]] inline void* offset_by(const void* address, std::size_t bytes) noexcept {
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): a value that has a schema has an address.
    return const_cast<std::byte*>(static_cast<const std::byte*>(address)) + bytes;
}

[[nodiscard]] constexpr bool has_elements(Schema::Kind kind) noexcept {
    return kind == Schema::Kind::array || kind == Schema::Kind::list || kind == Schema::Kind::hash_table;
}

[[nodiscard]] inline bool is_text(const Schema& schema) noexcept { return *schema.identity == typeid(std::string); }

void for_each_element(const ListSchema& access, const void* list, ValueVisitor visit);
/// Whether the elements are numbers that lie side by side.
[[nodiscard]] bool holds_packed_numbers(const ListSchema& access);
/// The index and the address of what a variant holds.
[[nodiscard]] std::pair<std::size_t, const void*> alternative_in(const Schema& schema, const void* variant);

/// Makes a list with `data` hold `count` elements, and returns where they lie.
[[nodiscard]] void* resize_list(const ListSchema& access, void* list, std::size_t count);
/// Makes a list hold `count` elements, and passes each to `fill`. They come one at a time, so that a damaged count
/// sizes nothing.
void refill_list(const ListSchema& access, void* list, std::size_t count, ValueVisitor fill);

/// Whether a record's members lie in their order, with no padding.
[[nodiscard]] bool members_fill(const Schema& schema);
/// Which member of a value a serialiser's part is, counted from 1. 0 if it is none, or the members can't be seen.
[[nodiscard]] std::size_t member_number(const Schema& owner, const void* value, const Schema& schema, const void* part);

/// A number in a value, or a member that can't be taken apart into numbers.
struct Leaf {
    /// Its path, as a split type would name the field.
    std::string name;
    std::size_t offset;
    SchemaOf schema;
};

/// The fields of a split type, or the leaves of a struct that is stored whole.
[[nodiscard]] std::vector<Leaf> leaves_of(const TypeInfo& type);

[[noreturn]] void throw_unreadable(const Schema& schema);

/// The name under which worlds know the type.
[[nodiscard]] std::string_view key_of(const TypeInfo& type) noexcept;

/// "Type::member", as errors and migrations spell it.
[[nodiscard]] std::string member_path(std::string_view type, std::string_view member);

/// Runs `work`. If that throws an `Error`, its message gains the prefix "in NAME, ".
void naming_part(const std::invocable auto& name, const std::invocable auto& work) { // NOLINT(misc-no-recursion)
    try {
        work();
    } catch (const Error& error) {
        // A value that holds itself would give the same words at each level.
        const std::string place = "in " + name() + ", ";
        throw std::string_view(error.what()).find(place) != std::string_view::npos ? error
                                                                                   : Error(place + error.what());
    }
}

} // namespace shoal::detail
