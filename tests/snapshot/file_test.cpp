#include "support/catch.hpp"
#include "support/colony.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

#include <csignal>
#include <filesystem>

#include <sys/resource.h>
#include <sys/stat.h>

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
    newer[8] = 2;
    write_file(path, resealed(newer));
    CHECK_REFUSED(load_snapshot(world, path), "format version 2", "newer Shoal");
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
