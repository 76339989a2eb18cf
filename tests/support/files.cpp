#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

namespace test {

Scratch::Scratch() {
    // Each save waits for the disk, unless there is none.
    const std::filesystem::path memory = "/dev/shm";
    for (const std::filesystem::path& place : {memory, std::filesystem::temp_directory_path()}) {
        folder_ = place / "shoal-test-XXXXXX";
        if (mkdtemp(folder_.data()) != nullptr) {
            return;
        }
    }
    throw std::runtime_error("can't make " + folder_);
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

std::string read_file(const std::string& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

void write_file(const std::string& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

std::string resealed(std::string snapshot) {
    if (snapshot.size() >= sizeof(std::uint64_t)) {
        const std::size_t length = snapshot.size() - sizeof(std::uint64_t);
        const std::uint64_t checksum = XXH64(snapshot.data(), length, 0);
        std::memcpy(&snapshot[length], &checksum, sizeof(checksum));
    }
    return snapshot;
}

std::string snapshot_bytes(const shoal::World& world) {
    const Scratch scratch;
    shoal::save_snapshot(world, scratch / "world");
    return read_file(scratch / "world");
}

void reload(shoal::World& world) {
    const Scratch scratch;
    shoal::save_snapshot(world, scratch / "world");
    shoal::load_snapshot(world, scratch / "world");
}

} // namespace test
