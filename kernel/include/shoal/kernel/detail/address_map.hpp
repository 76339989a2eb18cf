#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shoal::detail {

inline constexpr std::uint32_t not_found = UINT32_MAX;

/// Maps the address of a compile-time description to a number. It lies on the path of every `get` and `spawn`, where
/// std::unordered_map's division and node chase would be most of the cost. It is never iterated, so addresses decide
/// no order.
class AddressMap {
public:
    [[nodiscard]] std::uint32_t find(const void* key) const noexcept {
        if (entries_.empty()) {
            return not_found;
        }
        return entries_[position_of(key)].value;
    }

    /// The key must be new.
    void insert(const void* key, std::uint32_t value);

private:
    struct Entry {
        const void* key = nullptr;
        std::uint32_t value = not_found;
    };

    [[nodiscard]] std::size_t position_of(const void* key) const noexcept {
        const std::size_t mask = entries_.size() - 1;
        std::size_t position = ((reinterpret_cast<std::uintptr_t>(key) * 0x9E37'79B9'7F4A'7C15ULL) >> 40U) & mask;
        while (entries_[position].key != key && entries_[position].key != nullptr) {
            position = (position + 1) & mask;
        }
        return position;
    }

    std::vector<Entry> entries_;
    std::size_t size_ = 0;
};

} // namespace shoal::detail
