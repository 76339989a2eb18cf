#pragma once

// Values on their way between tiles. All ranks run the same program, so numbers go as they lie in memory.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>

#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace shoal::detail {

using Bytes = Buffer<std::byte>;
using ByteSpan = std::span<const std::byte>;

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

/// Returns room for so many more bytes at the end.
std::byte* extend(Bytes& bytes, std::size_t size);
void put_bytes(Bytes& bytes, ByteSpan more);
void put_text(Bytes& bytes, std::string_view text);
/// For any type that a snapshot could hold, unless it holds an `Entity`.
void put_value(Bytes& bytes, const TypeInfo& type, const void* value);

template <Plain T>
void put(Bytes& bytes, const T& value) {
    std::memcpy(extend(bytes, sizeof(T)), &value, sizeof(T));
}

/// A contiguous range of plain values, with its length.
template <class List>
    requires Plain<typename List::value_type>
void put_list(Bytes& bytes, const List& list) {
    put<std::uint64_t>(bytes, list.size());
    put_bytes(bytes, std::as_bytes(std::span(list)));
}

/// Reads what those wrote, and throws if it runs out.
class Unpacker {
public:
    explicit Unpacker(ByteSpan bytes) noexcept : rest_(bytes) {}

    [[nodiscard]] bool empty() const noexcept { return rest_.empty(); }
    ByteSpan bytes(std::size_t count, std::size_t size_of_each = 1);
    [[nodiscard]] std::string_view text();
    /// Replaces a value that exists.
    void value(const TypeInfo& type, void* into);

    template <Plain T>
    [[nodiscard]] T get() {
        T read;
        std::memcpy(static_cast<void*>(&read), bytes(sizeof(T)).data(), sizeof(T));
        return read;
    }

    template <Plain T>
    [[nodiscard]] Buffer<T> list() {
        const ByteSpan all = bytes(get<std::uint64_t>(), sizeof(T));
        Buffer<T> read(all.size() / sizeof(T));
        if (!all.empty()) {
            std::memcpy(static_cast<void*>(read.data()), all.data(), all.size());
        }
        return read;
    }

private:
    ByteSpan rest_;
};

template <Value T>
[[nodiscard]] Bytes packed(const T& value) {
    Bytes bytes;
    if constexpr (Plain<T>) {
        put(bytes, value);
    } else {
        put_value(bytes, type_info_of<T>, &value);
    }
    return bytes;
}

template <Value T>
[[nodiscard]] T unpacked(ByteSpan bytes) {
    if constexpr (Plain<T>) {
        return Unpacker(bytes).get<T>();
    } else {
        T value{};
        Unpacker(bytes).value(type_info_of<T>, &value);
        return value;
    }
}

/// Adds a packed part to a packed total.
using MergeBytes = void (*)(Bytes& total, ByteSpan part);

} // namespace shoal::detail
