#pragma once

// A whole world in a file or in memory.

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/simd.hpp>
#include <shoal/kernel/world.hpp>

#include <map>
#include <string>
#include <vector>

namespace shoal {

/// Any texts that a program wants to keep beside a world, by name.
using SnapshotNotes = std::map<std::string, std::string>;

/// What a snapshot says of itself.
struct SnapshotInfo {
    struct Type {
        /// As it was saved.
        ComponentLayout layout;
        /// How many values it has as each. A resource is a component too.
        std::uint64_t components = 0;
        std::uint64_t links = 0;
        std::uint64_t messages = 0;
        bool is_resource = false;
    };

    /// One that keeps state.
    struct System {
        std::string schedule;
        std::string name;
        std::uint64_t steps = 0;
        std::uint64_t runs = 0;
    };

    std::uint32_t format_version = 0;
    /// The widest that the world's schedules were compiled for. Empty if it has met none.
    std::optional<Simd> simd;
    std::uint64_t seed = 0;
    /// All but the resources'.
    std::uint64_t entities = 0;
    /// How many a `TiledWorld` has along each axis, or zeros.
    std::array<std::uint32_t, 3> tiles{};
    SnapshotNotes notes;
    /// Both are sorted by name.
    std::vector<Type> types;
    std::vector<System> systems;
};

/// What became of the types and members that a file may have and the program no longer does. A member is spelled
/// "Type::member", with the namespaces and the names that it had when it was saved.
struct SnapshotMigration {
    /// The present name of each type or member.
    std::map<std::string, std::string> renamed{}; // NOLINT(readability-redundant-member-init): so it may be left out.
    /// Members whose values are to be dropped.
    std::vector<std::string> removed{}; // NOLINT(readability-redundant-member-init)
};

namespace detail {

/// A file, or else bytes.
struct SnapshotSource {
    const std::string* path;
    std::span<const std::byte> bytes;
};

SnapshotInfo load_snapshot(World& world, const SnapshotSource& source, std::span<const TypeInfo* const> types,
                           const SnapshotMigration& migration);

} // namespace detail

/// Call it between steps. A file at `path` is replaced once the new one is whole and on the disk, and not before.
void save_snapshot(const World& world, const std::string& path, const SnapshotNotes& notes = {});

/// Replaces all that the world holds, but keeps its hooks, observers and warning handler. Each C++ type in the file
/// must be among `Types`, or one that the world has met. If it throws, the world is unchanged.
template <detail::Value... Types>
SnapshotInfo load_snapshot(World& world, const std::string& path, const SnapshotMigration& migration) {
    return detail::load_snapshot(world, {&path, {}},
                                 std::array<const detail::TypeInfo*, sizeof...(Types)>{&detail::type_info_of<Types>...},
                                 migration);
}

template <detail::Value... Types>
SnapshotInfo load_snapshot(World& world, const std::string& path) {
    return load_snapshot<Types...>(world, path, SnapshotMigration{});
}

/// The bytes that the file would hold.
[[nodiscard]] std::vector<std::byte> snapshot_in_memory(const World& world, const SnapshotNotes& notes = {});

template <detail::Value... Types>
SnapshotInfo load_snapshot(World& world, std::span<const std::byte> bytes, const SnapshotMigration& migration = {}) {
    return detail::load_snapshot(world, {nullptr, bytes},
                                 std::array<const detail::TypeInfo*, sizeof...(Types)>{&detail::type_info_of<Types>...},
                                 migration);
}

/// Checks the whole file against its checksum, and needs none of its types.
[[nodiscard]] SnapshotInfo inspect_snapshot(const std::string& path);

} // namespace shoal
