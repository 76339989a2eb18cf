#include "support/allocations.hpp"

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <new>

#include <malloc.h>
#if __has_include(<mm_malloc.h>)
#include <mm_malloc.h> // clang's declares posix_memalign in a way that can't follow the definition below.
#endif

namespace {

thread_local std::size_t allocation_count = 0;
thread_local std::size_t byte_count = 0;
thread_local std::size_t allocation_limit = SIZE_MAX;

bool may_allocate(std::size_t size) noexcept {
    byte_count += size;
    return allocation_count++ < allocation_limit;
}

} // namespace

std::size_t test::allocations() noexcept { return allocation_count; }
std::size_t test::allocated_bytes() noexcept { return byte_count; }

bool test::runs_out_of_memory(std::size_t granted, const std::function<void()>& work) {
    allocation_limit = allocation_count + granted;
    try {
        work();
    } catch (const std::bad_alloc&) {
        allocation_limit = SIZE_MAX;
        return true;
    } catch (...) {
        allocation_limit = SIZE_MAX;
        throw;
    }
    allocation_limit = SIZE_MAX;
    return false;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
    *memory = may_allocate(size) ? memalign(alignment, size) : nullptr;
    return *memory != nullptr ? 0 : ENOMEM;
}

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return may_allocate(size) ? std::malloc(size + (size == 0 ? 1 : 0)) : nullptr;
}
[[gnu::noinline]] void* operator new(std::size_t size) {
    void* memory = operator new(size, std::nothrow);
    return memory != nullptr ? memory : throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, const std::nothrow_t& /*tag*/) noexcept { std::free(memory); }
