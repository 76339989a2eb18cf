// Writing a large world, against the disk's own speed. The files go where TMPDIR says.

#include "features/rows.hpp"
#include "scenarios/swarm.hpp"
#include "timing/shell.hpp"

#include <shoal/harness/files.hpp>
#include <shoal/kernel/snapshot.hpp>

#include <oneapi/tbb/global_control.h>

#include <fcntl.h>
#include <unistd.h>

namespace shoal::bench::features {
namespace {

constexpr std::size_t written_entities = 10'000'000;

struct WrittenWorld {
    WrittenWorld() { scenarios::swarm::populate(world, written_entities); }

    World world;
    ScratchFolder folder;
};

/// Freeing an old file's blocks is not timed.
Side writing_side(const std::string& name, const std::shared_ptr<WrittenWorld>& state, const std::string& file,
                  const std::function<void(const World&, const std::string&)>& write) {
    const std::string path = state->folder.path() / file;
    return {name, [=] { write(state->world, path); }, [=] { std::filesystem::remove(path); }};
}

void write_plainly(const std::string& path, std::string_view bytes) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    for (ssize_t size = 0; !bytes.empty() && (size = write(file, bytes.data(), bytes.size())) > 0;) {
        bytes.remove_prefix(size);
    }
    const bool is_whole = bytes.empty() && fsync(file) == 0;
    close(file);
    require_agreement(is_whole, "a plain write and its bytes");
}

Comparison over_plain_write(const std::string& file,
                            const std::function<void(const World&, const std::string&)>& write) {
    const auto state = std::make_shared<WrittenWorld>();
    const Side shoal = writing_side("shoal", state, file, write);
    shoal.step();
    const auto bytes = std::make_shared<std::string>(std::filesystem::file_size(state->folder.path() / file), 'x');
    const Side plain = writing_side("plain", state, file,
                                    [bytes](const World&, const std::string& path) { write_plainly(path, *bytes); });
    return {{shoal}, {plain}, written_entities, "entity"};
}

Comparison write_snapshot() {
    return over_plain_write("world.shoal",
                            [](const World& world, const std::string& path) { save_snapshot(world, path); });
}

Comparison write_vtkhdf() {
    return over_plain_write("world.vtkhdf",
                            [](const World& world, const std::string& path) { harness::export_world(world, path); });
}

Comparison csv_threads() {
    const auto state = std::make_shared<WrittenWorld>();
    const auto side_on = [state](const std::string& name, std::size_t threads) {
        return writing_side(name, state, "world.csv", [threads](const World& world, const std::string& path) {
            const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
            harness::export_world(world, path);
        });
    };
    return one_thread_over_two(side_on, written_entities, "entity");
}

} // namespace

std::vector<Row> files_rows() {
    return {{"write-snapshot", "Shoal / a plain write", at_most(2), write_snapshot},
            {"write-vtkhdf", "Shoal / a plain write", at_most(2), write_vtkhdf},
            {"csv-threads", "1 thread / 2 threads", at_least(1.4), csv_threads}};
}

} // namespace shoal::bench::features
