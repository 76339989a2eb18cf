#pragma once

#include <shoal/kernel/detail/support/address_map.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace shoal::detail {

/// Maps some types to columns of one archetype. A world's first types are looked up in a table, and later ones are
/// searched for. A table of them all would make memory quadratic where each of many types has its own archetype.
class ColumnMap {
public:
    /// `not_found` if the type has none.
    [[nodiscard]] std::uint32_t operator[](TypeId type) const noexcept {
        if (type < table_size_) [[likely]] {
            return table_[type];
        }
        return later_.empty() ? not_found : search(type);
    }
    /// The answers for the first types.
    [[nodiscard]] std::span<const std::uint32_t> table() const noexcept { return table_; }
    [[nodiscard]] bool has_later_types() const noexcept { return !later_.empty(); }

    /// Makes room for the types up to `last`.
    void reserve(TypeId last);
    /// Types are added in ascending order.
    void add(TypeId type, std::uint32_t column);

private:
    struct Entry {
        TypeId type;
        std::uint32_t column;
    };

    [[nodiscard, gnu::pure, gnu::cold]] std::uint32_t search(TypeId type) const noexcept;

    std::vector<std::uint32_t> table_;
    /// Cached, to save a subtraction in each lookup.
    TypeId table_size_ = 0;
    std::vector<Entry> later_;
};

} // namespace shoal::detail
