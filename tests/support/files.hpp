#pragma once

#include <shoal/kernel/snapshot.hpp>

#include <string>
#include <string_view>

namespace test {

/// A new folder, which goes with all that is in it.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] const std::string& folder() const noexcept { return folder_; }
    [[nodiscard]] std::string operator/(std::string_view name) const { return folder_ + '/' + std::string(name); }

private:
    std::string folder_;
};

[[nodiscard]] std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes);

/// A snapshot's bytes, with the checksum that fits them now.
[[nodiscard]] std::string resealed(std::string snapshot);
[[nodiscard]] std::string snapshot_bytes(const shoal::World& world);
/// Its one entity has the index 0.
template <class... Components>
[[nodiscard]] shoal::World world_with(Components... values) {
    shoal::World world;
    world.spawn(std::move(values)...);
    return world;
}
/// Saves the world, and loads it into itself.
void reload(shoal::World& world);

} // namespace test
