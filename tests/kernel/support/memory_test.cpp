#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/flags.hpp"
#include "support/settings.hpp"
#include "tiles/staging.hpp"

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/world.hpp>

#include <cstring>
#include <fstream>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace shoal;
using namespace test;

namespace {

constexpr unsigned flag_count = 11;

double resident_megabytes() {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

bool is_mapped(const std::string& library) {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (line.find(library) != std::string::npos) {
            return true;
        }
    }
    return false;
}

} // namespace

TEST_CASE("after a million entities in thousands of archetypes are despawned, a trim returns near the start") {
    World world;
    world.insert_resource(Total{1});
    const Entity survivor = world.spawn(Name{"survivor"});
    const double at_start = resident_megabytes();

    world.spawn_many(is_sanitized ? 20'000 : 1'000'000,
                     [](std::size_t i) { return std::tuple_cat(numbered(i), std::tuple{Position{}}); });
    spread_over_archetypes(world, flag_count);
    const detail::Storage& storage = detail::storage_of(world);
    CHECK(storage.archetypes.in_storage_order().size() >= 1U << flag_count);
    const double at_peak = resident_megabytes();

    world.each([](Entity entity, const Number&, Commands& commands) { commands.despawn(entity); });
    world.trim();
    world.validate();
    CHECK(world.get<Name>(survivor).text == "survivor");
    CHECK(storage.archetypes.size() == 2); // What a query's time depends on.
    if (!is_sanitized) {
        CHECK(at_peak > at_start + 30);
        CHECK(resident_megabytes() - at_start < (at_peak - at_start) / 10);
    }
}

TEST_CASE("a rank that populates tiles keeps no memory for the handles and links of other ranks") {
    const std::size_t count = is_sanitized ? 200'000 : 6'500'000;
    World world;
    detail::start_staging(detail::storage_of(world), 1, 1000, detail::Sharing::all);
    std::vector<Entity> kept;
    const auto spawn_pairs = [&](std::size_t entities) {
        for (std::size_t nth = 0; nth < entities; nth += 2) {
            const Entity parent = world.spawn(Number{});
            world.relate<ChildOf>(world.spawn(Number{}), parent);
            nth % 10'000 == 0 ? kept.push_back(parent) : void();
        }
    };
    spawn_pairs(count / 4);
    const double at_start = resident_megabytes();
    spawn_pairs(count);
    CHECK((resident_megabytes() - at_start < 16 || is_sanitized)); // Their slots alone would take 52.
    CHECK(std::ranges::all_of(kept, [&world](Entity entity) { return world.alive(entity); }));
    world.validate();
}

TEST_CASE("chunks come from mimalloc, and the host's malloc is left alone") {
    World world;
    world.spawn(Number{1});
    CHECK(is_mapped("libmimalloc") == !is_sanitized);
    for (const char* symbol : {"malloc", "_Znwm"}) {
        Dl_info owner{};
        REQUIRE(dladdr(dlsym(RTLD_DEFAULT, symbol), &owner) != 0);
        CHECK(std::string(owner.dli_fname).find("mimalloc") == std::string::npos);
    }
}

TEST_CASE("a large block that was freed is used again, and not fetched from the system anew") {
    const std::size_t bytes = GENERATE(1, 4) * detail::huge_page;
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    int reused = 0;
    for (int round = 0; round < 20 && !is_sanitized; ++round) {
        const detail::Allocation block = detail::allocate_owned(bytes);
        std::byte* middle = block.get() + (bytes / 2);
        unsigned char is_resident = 0;
        REQUIRE(mincore(middle - (reinterpret_cast<std::uintptr_t>(middle) % page), page, &is_resident) == 0);
        reused += is_resident & 1;
        std::memset(block.get(), 1, bytes);
    }
    CHECK((reused >= 10 || is_sanitized));
}

TEST_CASE("memory is aligned as asked, whatever its size") {
    for (std::size_t alignment = 8; alignment <= 8192; alignment *= 2) {
        std::vector<detail::Allocation> held;
        std::size_t misaligned = 0;
        for (std::size_t bytes = 64; bytes <= 16'384; bytes += 64) {
            for (const std::size_t size : {bytes - 1, bytes, bytes}) {
                held.push_back(detail::allocate_owned(size, alignment));
                misaligned += reinterpret_cast<std::uintptr_t>(held.back().get()) % alignment != 0 ? 1 : 0;
            }
        }
        CAPTURE(alignment);
        CHECK(misaligned == 0);
    }
}
