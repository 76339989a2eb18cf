# For Debian's cross compiler, with the packages that `tools/dev arm` unpacks. Tests run under qemu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

cmake_path(SET packages NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../build/arm-packages")
set(CMAKE_FIND_ROOT_PATH "${packages}")
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES "${packages}/usr/include/aarch64-linux-gnu") # OpenSSL has a header there.
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${packages}")
set(ENV{PKG_CONFIG_LIBDIR} "${packages}/usr/lib/aarch64-linux-gnu/pkgconfig")
foreach(kind IN ITEMS LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu
                                  -E "LD_LIBRARY_PATH=${packages}/usr/lib/aarch64-linux-gnu")
