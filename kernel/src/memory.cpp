#include <shoal/kernel/detail/memory.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>

#include <dlfcn.h>
#include <mimalloc.h>
#include <sys/mman.h>

namespace shoal::detail {
namespace {

struct Allocator {
    decltype(&mi_malloc_aligned) allocate;
    decltype(&mi_free) free;
    decltype(&mi_collect) collect;
};

// mimalloc would hide every chunk from AddressSanitizer and ThreadSanitizer.
bool runs_under_sanitizer() {
    return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr || dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

Allocator system_allocator() {
    return {.allocate = [](std::size_t bytes, std::size_t alignment) noexcept {
                void* memory = nullptr;
                return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
            },
            .free = [](void* memory) noexcept { std::free(memory); },
            .collect = [](bool) noexcept {}};
}

// Linking mimalloc would replace the host's malloc and new. Loading it privately leaves them alone.
Allocator load_mimalloc() {
    void* library = dlopen(SHOAL_MIMALLOC_PATH, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        library = dlopen(SHOAL_MIMALLOC_NAME, RTLD_NOW | RTLD_LOCAL);
    }
    if (library == nullptr) {
        throw Error("can't load " SHOAL_MIMALLOC_NAME ": install mimalloc, or add its folder to LD_LIBRARY_PATH");
    }
    return {.allocate = reinterpret_cast<decltype(Allocator::allocate)>(dlsym(library, "mi_malloc_aligned")),
            .free = reinterpret_cast<decltype(Allocator::free)>(dlsym(library, "mi_free")),
            .collect = reinterpret_cast<decltype(Allocator::collect)>(dlsym(library, "mi_collect"))};
}

const Allocator& allocator() {
    static const Allocator loaded = runs_under_sanitizer() ? system_allocator() : load_mimalloc();
    return loaded;
}

} // namespace

std::byte* allocate(std::size_t bytes, std::size_t alignment) {
    const bool is_huge = bytes >= huge_page;
    void* memory = allocator().allocate(bytes, std::max(alignment, is_huge ? huge_page : cache_line));
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
#ifdef MADV_HUGEPAGE
    if (is_huge) {
        madvise(memory, bytes - (bytes % huge_page), MADV_HUGEPAGE); // Only a hint: failing costs speed alone.
    }
#endif
    return static_cast<std::byte*>(memory);
}

// NOLINTBEGIN(bugprone-exception-escape): a world has allocated, and so loaded the allocator, before these can run.
void deallocate(void* memory) noexcept { allocator().free(memory); }

void release_freed_memory() noexcept { allocator().collect(true); }
// NOLINTEND(bugprone-exception-escape)

} // namespace shoal::detail
