#include "support/catch.hpp"
#include "support/colony.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

#include <csignal>
#include <filesystem>

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

using namespace shoal;
using namespace test;

TEST_CASE("any changed byte or missing end is refused, and the world stays as it was") {
    World world;
    world.relate<ChildOf>(world.spawn(Position{1, 2, 3}, Name{"child"}), world.spawn(Mood{4}));
    const std::string whole = snapshot_bytes(world);
    world.spawn(Number{5});
    const std::string later = snapshot_bytes(world);
    const Scratch scratch;
    const std::string path = scratch / "damaged";
    for (std::size_t at = 0; at < whole.size(); ++at) {
        CAPTURE(at);
        std::string changed = whole;
        changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
        write_file(path, changed);
        CHECK_REFUSED(load_snapshot(world, path), "can't load", path,
                      at >= 1 && at <= 5 ? "no Shoal snapshot" : "damaged");
        write_file(path, whole.substr(0, at));
        CHECK_REFUSED(inspect_snapshot(path), at == 0 ? "empty" : "cut short");
        write_file(path, resealed(whole.substr(0, at)));
        CHECK_REFUSED(load_snapshot(world, path));
    }
    std::string newer = whole;
    newer[8] = 3;
    write_file(path, resealed(newer));
    CHECK_REFUSED(load_snapshot(world, path), "format version 3", "newer Shoal");
    CHECK_REFUSED(load_snapshot(world, scratch / "absent"), "No such file");
    CHECK_REFUSED(load_snapshot(world, scratch.folder()), "folder");
    CHECK((snapshot_bytes(world) == later));
}

TEST_CASE("a write that fails leaves the old file whole, and no other") {
    const Scratch scratch;
    const std::string path = scratch / "world";
    save_snapshot(World(), path);
    const std::string old = read_file(path);
    const World large = colony::populated(2000, 1);

    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{50'000, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    std::string message;
    try {
        save_snapshot(large, path);
    } catch (const Error& error) {
        message = error.what();
    }
    setrlimit(RLIMIT_FSIZE, &usual);
    static_cast<void>(std::signal(SIGXFSZ, handler));

    CHECK(message == "can't save " + path + ": File too large");
    CHECK((read_file(path) == old));
    CHECK(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}) == 1);
}

TEST_CASE("saving keeps a symbolic link and permissions, and replaces only a regular file") {
    namespace fs = std::filesystem;
    const Scratch scratch;
    write_file(scratch / "real", "old");
    fs::permissions(scratch / "real", fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink("real", scratch / "link");
    save_snapshot(World(3), scratch / "link");
    CHECK(fs::is_symlink(scratch / "link"));
    CHECK(inspect_snapshot(scratch / "real").seed == 3);
    CHECK((fs::status(scratch / "real").permissions() == (fs::perms::owner_read | fs::perms::owner_write)));

    REQUIRE(mkfifo((scratch / "pipe").c_str(), 0600) == 0);
    CHECK_REFUSED(save_snapshot(World(), scratch / "pipe"), "not a regular file");
    CHECK_REFUSED(inspect_snapshot(scratch / "pipe"), "not a regular file");
    CHECK_REFUSED(save_snapshot(World(), scratch.folder()), "folder");
    CHECK_REFUSED(save_snapshot(World(), scratch / "absent/world"), "No such file");
}

TEST_CASE("a read-only file is not replaced, even by root") {
    const Scratch scratch;
    write_file(scratch / "kept", "old");
    REQUIRE(chmod((scratch / "kept").c_str(), 0444) == 0);
    std::filesystem::create_symlink("kept", scratch / "link");
    CHECK_REFUSED(save_snapshot(World(), scratch / "kept"), "read-only", "name another file");
    CHECK_REFUSED(save_snapshot(World(), scratch / "link"), "read-only");
    CHECK((read_file(scratch / "kept") == "old"));
}

TEST_CASE("saving keeps a file's access control list") {
    const Scratch scratch;
    const std::string path = scratch / "world";
    write_file(path, "old");
    // The version, and then rw- for the owner and for user 7, nothing for the group, a mask, and nothing for others.
    const std::array<std::uint32_t, 11> list{2, 0x6'0001, ~0U, 0x6'0002, 7, 0x4, ~0U, 0x6'0010, ~0U, 0x20, ~0U};
    if (setxattr(path.c_str(), "system.posix_acl_access", list.data(), sizeof(list), 0) != 0) {
        return; // This file system has none.
    }
    save_snapshot(World(), path);
    std::array<std::uint32_t, 11> kept{};
    getxattr(path.c_str(), "system.posix_acl_access", kept.data(), sizeof(kept));
    CHECK(kept == list);
}

TEST_CASE("saving keeps a file's owner and group as far as the user may") {
    if (geteuid() != 0) {
        return; // Only root can set up another user's file.
    }
    const Scratch scratch;
    const std::string path = scratch / "world";
    REQUIRE(chmod(scratch.folder().c_str(), 0777) == 0);
    using Rights = std::array<unsigned, 3>;
    const auto after_save = [&](uid_t user, const Rights& before) {
        write_file(path, "old");
        REQUIRE((chown(path.c_str(), before[0], before[1]) == 0 && chmod(path.c_str(), before[2]) == 0));
        REQUIRE(seteuid(user) == 0);
        const auto back_to_root = [](const void*) { CHECK(seteuid(0) == 0); };
        const std::unique_ptr<const void, decltype(back_to_root)> restore(&path, back_to_root);
        save_snapshot(World(), path);
        struct stat status{};
        stat(path.c_str(), &status);
        return Rights{status.st_uid, status.st_gid, status.st_mode & 0777U};
    };
    const gid_t own = getegid();
    CHECK(after_save(0, {1234, 5678, 0640}) == Rights{1234, 5678, 0640});
    CHECK(after_save(42, {1234, own, 0660}) == Rights{42, own, 0660});
    CHECK(after_save(42, {42, 5678, 0664}) == Rights{42, own, 0644});
    CHECK_REFUSED(after_save(42, {1234, 5678, 0644}), "read-only");
    REQUIRE(chmod(scratch.folder().c_str(), 01777) == 0);
    CHECK_REFUSED(after_save(42, {1234, 5678, 0666}), "only its owner");
}

TEST_CASE("a world is neither saved nor loaded in the middle of a step or of a batch") {
    const Scratch scratch;
    const std::string path = scratch / "world";
    World world;
    save_snapshot(world, path);
    Schedule saving;
    saving.add("save", [&](const World& now) { save_snapshot(now, path); });
    CHECK_REFUSED(saving.run(world), "save between steps");
    Schedule loading;
    loading.add("load", [&](World& now) { load_snapshot(now, path); });
    CHECK_REFUSED(loading.run(world), "load between steps");
    world.set_hook([&](OnAdd<Marked> event) { save_snapshot(event.world, path); });
    CHECK_REFUSED(world.spawn(Marked{}), "save between steps");
    CHECK_NOTHROW(save_snapshot(world, path));
}
