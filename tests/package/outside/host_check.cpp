// Once the program has ended, prints a line if linking Shoal has replaced its malloc or new.

#include <cstdio>
#include <cstring>
#include <initializer_list>

#include <dlfcn.h>

namespace {

[[gnu::destructor]] void check_allocator() {
    for (const char* symbol : {"malloc", "_Znwm"}) {
        Dl_info owner{};
        if (dladdr(dlsym(RTLD_DEFAULT, symbol), &owner) == 0 ||
            (std::strstr(owner.dli_fname, "libc.so") == nullptr &&
             std::strstr(owner.dli_fname, "libstdc++") == nullptr)) {
            std::puts("the allocator was replaced");
        }
    }
}

} // namespace
