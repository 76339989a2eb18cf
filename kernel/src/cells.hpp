#pragma once

#include <shoal/kernel/detail/archetype.hpp>
#include <shoal/kernel/error.hpp>

#include <cstring>

namespace shoal::detail {

/// Nearly every cell is 4 or 8 bytes, for which a call of memcpy would cost more than the copy.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) noexcept {
    if (size == 4) {
        std::memcpy(to, from, 4);
    } else if (size == 8) {
        std::memcpy(to, from, 8);
    } else {
        std::memcpy(to, from, size);
    }
}

/// Leaves `from` raw.
inline void relocate_cell(const Column& column, std::byte* to, std::byte* from) noexcept {
    if (column.managed == nullptr) {
        copy_bytes(to, from, column.size);
    } else {
        column.managed->move(to, from);
        column.managed->destroy(from);
    }
}

inline void copy_value(const TypeInfo& type, void* to, const void* from) {
    if (type.copy == nullptr && type.is_trivial) {
        std::memcpy(to, from, type.size);
        return;
    }
    if (type.copy == nullptr) {
        throw Error("can't copy a world that holds a " + name_of(type) +
                    ": give the type a copy constructor, or remove its values first");
    }
    type.copy(to, from);
}

} // namespace shoal::detail
