# Other builds of Shoal's dependencies, each unpacked under build/ and never into the system. Sourced by tools/dev.

# Runs apt-get in the current folder, on the mirrors that the system uses but with package lists of its own.
private_apt() {
    local kind=$1 architecture=$2
    local options=(-qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/nonexistent
                   -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/cache"
                   -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o APT::Sandbox::User=root)
    mkdir -p lists/partial cache/archives/partial
    apt-get indextargets --format "$kind "'$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' |
        sort -u >sources.list
    apt-get "${options[@]}" update
    apt-get "${options[@]}" "${@:3}"
}

# ThreadSanitizer can't see the synchronisation inside the prebuilt library, and would report races that are none.
make_sanitized_tbb() (
    local prefix=$root/build/tbb-tsan
    [[ ! -d $prefix/include ]] || return 0
    install_missing dpkg-dev
    mkdir -p "$prefix/work" && cd "$prefix/work"
    private_apt deb-src "$(dpkg --print-architecture)" source onetbb
    cmake -S onetbb-*/ -B build -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=RelWithDebInfo -DTBB_SANITIZE=thread \
          -DTBB_TEST=OFF -DTBB_STRICT=OFF -DTBBMALLOC_BUILD=OFF -DTBB_ENABLE_IPO=OFF -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON
    cmake --build build --parallel "$jobs"
    cmake --install build --prefix "$prefix"
) >&2

make_arm_prefix() (
    local prefix=$root/build/arm-packages
    [[ ! -f $prefix/usr/include/glm/glm.hpp ]] || return 0
    mkdir -p "$prefix/work" && cd "$prefix/work"
    private_apt deb arm64 download libtbb12 libtbbmalloc2 libtbbbind-2-5 libtbb-dev libmimalloc2.0 libmimalloc-dev \
        libxsimd-dev libxxhash-dev libcli11-dev libfmt9 libfmt-dev nlohmann-json3-dev catch2 libsqlite3-0 libsqlite3-dev \
        libpng16-16 libpng-dev zlib1g zlib1g-dev libcsv3 libcsv-dev libicu72 libicu-dev libarchive13 libarchive-dev \
        libacl1 libbz2-1.0 liblz4-1 liblzma5 libnettle8 libxml2 libzstd1 libzstd-dev libglm-dev libhdf5-dev libcpp-httplib-dev \
        libssl-dev libbrotli-dev
    # HDF5 and cpp-httplib need a score of libraries. The C and C++ libraries among them come with the cross compiler.
    private_apt deb arm64 install --download-only --yes --no-install-recommends libhdf5-103-1 libcpp-httplib0.11
    rm -f cache/archives/{libc6,libstdc++6,libgcc-s1}_*.deb
    for package in *.deb cache/archives/*.deb; do
        dpkg-deb --extract "$package" "$prefix"
    done
    cp -a --remove-destination "$prefix"/lib/aarch64-linux-gnu/* "$prefix/usr/lib/aarch64-linux-gnu"
    ln -sf libz.so.1 "$prefix/usr/lib/aarch64-linux-gnu/libz.so"
) >&2

# conda-forge has no libcsv and no dygraphs, so those come from the system.
make_newest_prefix() {
    [[ -f $root/build/newest-packages/include/glm/glm.hpp ]] ||
        micromamba create --yes --quiet --prefix "$root/build/newest-packages" --channel conda-forge tbb-devel xsimd \
            mimalloc xxhash cli11 fmt nlohmann_json libpng zlib libarchive icu hdf5 cpp-httplib zstd catch2 glm libsqlite benchmark >&2
}
