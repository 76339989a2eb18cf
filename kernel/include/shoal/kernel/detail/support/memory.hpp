#pragma once

// Bulk memory comes from mimalloc, on huge pages when it is large enough.

#include <shoal/kernel/detail/support/owning_pointer.hpp>

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <vector>

namespace shoal::detail {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t largest_small_page = 65'536;
inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

constexpr std::size_t round_up(std::size_t size, std::size_t power_of_two) noexcept {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/// Marks one part of a condition as likely. Compilers guess that an equality fails, and would make the usual path jump.
[[gnu::always_inline]] inline bool usually(bool condition) noexcept {
    return __builtin_expect(static_cast<long>(condition), 1) != 0;
}

/// Starts to bring an address into the second-level cache, which can have more misses in flight than the first.
inline void fetch_soon(const void* address) noexcept {
    __builtin_prefetch(address, 0, 2);
    __asm__ volatile(""); // Or g++ drops a function that does nothing else.
}

/// The same for a value that may straddle two cache lines.
template <class T>
    requires(sizeof(T) <= cache_line)
void fetch_whole(const T& value) noexcept {
    fetch_soon(&value);
    if constexpr (sizeof(T) > alignof(T)) {
        fetch_soon(reinterpret_cast<const std::byte*>(&value) + sizeof(T) - 1);
    }
}

inline void fetch_lines(const void* first, std::size_t bytes) noexcept {
    for (std::size_t offset = 0; offset < bytes + cache_line - 1; offset += cache_line) {
        fetch_soon(static_cast<const std::byte*>(first) + (offset < bytes ? offset : bytes - 1));
    }
}

/// Prefetches a line that will be written. Without that, stores that miss the cache wait for each other.
inline void fetch_for_store(const void* address) noexcept {
    __builtin_prefetch(address, 1);
    __asm__ volatile(""); // Or g++ drops a function that does nothing else.
}

inline void fetch_all_for_store(std::span<const std::byte> bytes) noexcept {
    for (std::size_t line = 0; line < bytes.size(); line += cache_line) {
        fetch_for_store(&bytes[line]);
    }
}

/// Aligned to at least a cache line. Throws std::bad_alloc.
[[nodiscard]] std::byte* allocate(std::size_t bytes, std::size_t alignment = cache_line);
void deallocate(void* memory) noexcept;

/// Gives pages back to the operating system, after which they may read as zeros. If a large allocation was only freed,
/// the allocator would keep them for a request of that size, which never comes if it was outgrown.
void discard_pages(void* memory, std::size_t bytes) noexcept;

/// Makes the allocator give all freed memory back to the operating system, until this object has ended.
class MemoryRelease {
public:
    MemoryRelease();
    MemoryRelease(const MemoryRelease&) = delete;
    MemoryRelease& operator=(const MemoryRelease&) = delete;
    ~MemoryRelease();

private:
    long usual_delay_ = 0;
};

struct Deallocate {
    void operator()(std::byte* memory) const noexcept { deallocate(memory); }
};
using Allocation = OwningPointer<std::byte, Deallocate>;

[[nodiscard]] inline Allocation allocate_owned(std::size_t bytes, std::size_t alignment = cache_line) {
    return Allocation(allocate(bytes, alignment));
}

/// Leaves new elements uninitialised, so that growing a buffer is not a serial pass over it.
template <class T>
struct BufferAllocator {
    using value_type = T;

    BufferAllocator() = default;
    template <class Other>
    explicit BufferAllocator(const BufferAllocator<Other>& /*other*/) noexcept {}

    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
    [[nodiscard]] T* allocate(std::size_t count) {
        return reinterpret_cast<T*>(detail::allocate(count * sizeof(T), alignof(T)));
    }
    void deallocate(T* memory, std::size_t /*count*/) noexcept { detail::deallocate(static_cast<void*>(memory)); }

    void construct(T* /*place*/) noexcept
        requires std::is_trivially_copyable_v<T>
    {}

    friend bool operator==(BufferAllocator, BufferAllocator) = default;
};

template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

/// Sizes a buffer whose old contents are of no further use, without copying them.
template <class T>
void resize_for_overwrite(Buffer<T>& buffer, std::size_t size) {
    if (size > buffer.capacity()) {
        buffer = Buffer<T>();
        buffer.reserve(size + (size / 8));
    }
    buffer.resize(size);
}

/// The same for a buffer that is only ever made longer.
template <class T>
void grow_to(Buffer<T>& buffer, std::size_t size) {
    if (size > buffer.size()) [[unlikely]] {
        resize_for_overwrite(buffer, size);
    }
}

/// Makes room for `more` elements, doubling as push_back does, so that later pushes can't throw.
template <class Vector>
void reserve_more(Vector& vector, std::size_t more) {
    if (vector.capacity() - vector.size() < more) {
        vector.reserve(vector.size() + (more > vector.size() ? more : vector.size()));
    }
}

} // namespace shoal::detail
