#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>

#include <dlfcn.h>
#include <mimalloc.h>
#include <sys/mman.h>

namespace shoal::detail {
namespace {

struct Allocator {
    decltype(&mi_malloc_aligned) allocate = nullptr;
    decltype(&mi_free) free = nullptr;
    /// Of a block that is large enough for huge pages.
    std::size_t huge_alignment = huge_page;
    /// These are null without mimalloc.
    decltype(&mi_collect) collect = nullptr;
    decltype(&mi_option_get) get_option = nullptr;
    decltype(&mi_option_set) set_option = nullptr;
};

// mimalloc would hide every chunk from AddressSanitizer, ThreadSanitizer and heap profilers.
bool wants_system_allocator() {
    const char* choice = std::getenv("SHOAL_ALLOCATOR"); // NOLINT(concurrency-mt-unsafe): only against setenv.
    return (choice != nullptr && std::string_view(choice) == "system") ||
           dlsym(RTLD_DEFAULT, "__asan_init") != nullptr || dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

Allocator system_allocator() {
    return {.allocate =
                [](std::size_t bytes, std::size_t alignment) noexcept {
                    void* memory = nullptr;
                    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
                },
            .free = [](void* memory) noexcept { std::free(memory); }};
}

// Linking mimalloc would replace the host's malloc and new. Loading it privately leaves them alone.
Allocator load_mimalloc() {
    void* library = dlopen(SHOAL_MIMALLOC_PATH, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        library = dlopen(SHOAL_MIMALLOC_NAME, RTLD_NOW | RTLD_LOCAL);
    }
    if (library == nullptr) {
        throw Error("can't load " SHOAL_MIMALLOC_NAME
                    ": install mimalloc, add its folder to LD_LIBRARY_PATH, or set SHOAL_ALLOCATOR=system");
    }
    const auto load = [library]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(dlsym(library, name));
    };
    Allocator loaded;
#if MI_MALLOC_VERSION >= 300
    // It maps and unmaps each block that is aligned more widely. Its blocks lie end to end, so they share huge pages.
    loaded.huge_alignment = largest_small_page;
#endif
    load(loaded.allocate, "mi_malloc_aligned");
    load(loaded.free, "mi_free");
    load(loaded.collect, "mi_collect");
    load(loaded.get_option, "mi_option_get");
    load(loaded.set_option, "mi_option_set");
    return loaded;
}

const Allocator& allocator() {
    static const Allocator loaded = wants_system_allocator() ? system_allocator() : load_mimalloc();
    return loaded;
}

} // namespace

std::byte* allocate(std::size_t bytes, std::size_t alignment) {
    const bool is_huge = bytes >= huge_page;
    // mimalloc 2.0 takes a small block whose size is a multiple of the alignment for aligned, which it may not be.
    const std::size_t spare = !is_huge && alignment > cache_line && bytes % alignment == 0 ? 1 : 0;
    const Allocator& source = allocator();
    void* memory = source.allocate(bytes + spare, std::max(alignment, is_huge ? source.huge_alignment : cache_line));
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
#ifdef MADV_HUGEPAGE
    if (is_huge) {
        // Only a hint: failing costs speed alone.
        madvise(memory, bytes - (bytes % source.huge_alignment), MADV_HUGEPAGE);
    }
#endif
    return static_cast<std::byte*>(memory);
}

void discard_pages(void* memory, std::size_t bytes) noexcept {
    if (std::align(largest_small_page, largest_small_page, memory, bytes) != nullptr) {
        madvise(memory, bytes - (bytes % largest_small_page), MADV_DONTNEED);
    }
}

// NOLINTBEGIN(bugprone-exception-escape): the world that calls these has already loaded the allocator.
void deallocate(void* memory) noexcept { allocator().free(memory); }

// Before 2.1, collecting skips the free parts of any 32 MiB segment that is still in use. They are released only if
// they are freed while the delay is 0. Later versions need no help, and collect nothing while their delay is 0.
MemoryRelease::MemoryRelease() {
#if MI_MALLOC_VERSION < 210
    if (allocator().collect != nullptr) {
        usual_delay_ = allocator().get_option(mi_option_decommit_delay);
        allocator().set_option(mi_option_decommit_delay, 0);
    }
#endif
}

MemoryRelease::~MemoryRelease() {
    if (allocator().collect == nullptr) {
        return;
    }
    allocator().collect(true);
#if MI_MALLOC_VERSION < 210
    if (usual_delay_ != 0) { // 0 may be another thread's trim, which will restore the real value.
        allocator().set_option(mi_option_decommit_delay, usual_delay_);
    }
#endif
}
// NOLINTEND(bugprone-exception-escape)

} // namespace shoal::detail
