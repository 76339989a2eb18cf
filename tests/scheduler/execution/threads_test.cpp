#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/settings.hpp"

#include <shoal/scheduler.hpp>

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

using namespace shoal;
using namespace test;

namespace {

/// Shows that two calls overlap: each waits for the other. The deadline only keeps a failure from hanging.
class Meeting {
public:
    void attend() {
        ++present_;
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
        while (!took_place_ && std::chrono::steady_clock::now() < deadline) {
            if (present_ >= 2) {
                took_place_ = true;
            }
            std::this_thread::yield();
        }
        --present_;
    }

    [[nodiscard]] bool took_place() const { return took_place_; }

private:
    std::atomic<int> present_ = 0;
    std::atomic<bool> took_place_ = false;
};

bool rounds_up() {
    const volatile float one = 1;
    const volatile float tiny = 1e-20F;
    return one + tiny > one;
}

} // namespace

TEST_CASE("work really runs on several threads") {
    World world;
    world.spawn_many(512, numbered);
    Meeting meeting;
    Schedule schedule(Settings{.threads = 2});
    SECTION("independent systems") {
        schedule.add("a", [&](Lookup<const Number>) { meeting.attend(); });
        schedule.add("b", [&](Lookup<const Number>) { meeting.attend(); });
    }
    SECTION("one system's blocks") {
        schedule.add("blocks", [&](Columns<Number>) { meeting.attend(); });
    }
    SECTION("a parallel loop") {
        schedule.add("loop", [&](ParallelFor parallel) { parallel(2, [&](std::size_t) { meeting.attend(); }); });
    }
    schedule.run(world);
    CHECK(meeting.took_place());
}

TEST_CASE("a body that is not const-callable sees its rows in storage order") {
    World world;
    world.spawn_many(5000, numbered);
    Schedule schedule(Settings{.threads = 7});
    schedule.add("subtract", [next = 0U](Number& number) mutable { number.value -= next++; });
    schedule.run(world);
    std::uint32_t bits = 0;
    world.each([&](const Number& number) { bits |= number.value; });
    CHECK(bits == 0);
}

TEST_CASE("more independent systems than workers, each with a loop, and one stepping a second world") {
    const std::size_t threads = GENERATE(1, 2, 7);
    const bool shares_arena = GENERATE(false, true);
    tbb::task_arena arena(static_cast<int>(threads));
    const Settings settings{.threads = threads, .arena = shares_arena ? &arena : nullptr};

    World inner_world;
    inner_world.spawn_many(3000, numbered);
    Schedule inner(settings);
    inner.add("add", [](Number& number) { ++number.value; });
    inner.add("beside it", [](ParallelFor parallel) { parallel(100, [](std::size_t) { std::this_thread::yield(); }); });

    constexpr std::size_t steps = 10;
    std::vector<std::vector<std::size_t>> results(20, std::vector<std::size_t>(3000));
    Schedule outer(settings);
    for (std::size_t system = 0; system < results.size(); ++system) {
        outer.add(std::to_string(system), [&, system](ParallelFor parallel) {
            parallel(3000, [&](std::size_t i) { results[system][i] += i + system; });
            if (system == 5) {
                inner.run(inner_world);
            }
        });
    }
    World world;
    for (std::size_t step = 0; step < steps; ++step) {
        outer.run(world);
    }

    std::size_t wrong = 0;
    for (std::size_t system = 0; system < results.size(); ++system) {
        for (std::size_t i = 0; i < 3000; ++i) {
            wrong += results[system][i] == steps * (i + system) ? 0 : 1;
        }
    }
    inner_world.each(
        [&](Entity entity, const Number& number) { wrong += number.value == entity.index + steps ? 0 : 1; });
    CHECK(wrong == 0);
}

TEST_CASE("a schedule runs in the host's arena, and within oneTBB's limit") {
    tbb::task_arena arena(3);
    Schedule schedule(Settings{.threads = 7, .arena = &arena});
    CHECK(schedule.threads() == 3);
    std::atomic<int> inside = 0;
    schedule.add("where", [&](Columns<Number>) { inside += tbb::this_task_arena::max_concurrency() == 3 ? 1 : 0; });
    World world;
    world.spawn_many(2560, numbered);
    schedule.run(world);
    CHECK(inside == 10);
    CHECK(Schedule(Settings{.threads = 7}).threads() == 7);
    CHECK(Schedule(Settings{.threads = 500}).threads() == 8);
}

TEST_CASE("a step never runs a task that the host has put in its arena") {
    // With both slots kept for the host's own threads, no worker takes the tasks away first.
    tbb::task_arena arena(2, 2);
    tbb::task_group hosts;
    World world;
    world.spawn_many(2560, numbered);
    std::atomic<bool> is_stepping = false;
    std::atomic<int> ran_inside = 0;
    const auto add_task = [&] {
        arena.execute([&] { hosts.run([&] { ran_inside += is_stepping ? 1 : 0; }); });
        std::this_thread::sleep_for(std::chrono::milliseconds(1)); // Too much work to run inline.
    };
    Schedule schedule(Settings{.arena = &arena});
    schedule.add("a", add_task);
    schedule.add("b", add_task);
    schedule.add("blocks", [&](Columns<Number>) { add_task(); });
    for (int step = 0; step < 3; ++step) {
        add_task();
        is_stepping = true;
        schedule.run(world);
        is_stepping = false;
        arena.execute([&] { hosts.wait(); });
    }
    CHECK(ran_inside == 0);
}

TEST_CASE("in the host's arena, the caller helps with a loop that another thread has begun") {
    tbb::task_arena arena(2);
    const std::thread::id caller = std::this_thread::get_id();
    std::array<Meeting, 2> meetings;
    const auto system = [&](ParallelFor parallel) {
        meetings[0].attend(); // So each thread has one of the two systems.
        if (std::this_thread::get_id() != caller) {
            parallel(2, [&](std::size_t) { meetings[1].attend(); });
        }
    };
    Schedule schedule(Settings{.arena = &arena});
    schedule.add("a", system);
    schedule.add("b", system);
    World world;
    schedule.run(world);
    CHECK(meetings[1].took_place());
}

TEST_CASE("a child that is forked from running threads steps on its one thread, and says so") {
    tbb::task_arena arena(3);
    const Settings settings{
        .threads = 3, .partitioner = Partitioner::fixed, .arena = GENERATE(false, true) ? &arena : nullptr};
    auto schedule = std::make_unique<Schedule>(settings);
    Meeting meeting;
    schedule->add("add", [](Number& number) { ++number.value; });
    schedule->add("a", [&] { meeting.attend(); });
    schedule->add("b", [&] { meeting.attend(); });
    World world;
    world.spawn_many(200'000, numbered);
    schedule->run(world);
    World expected = world;
    schedule->run(expected);

    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        schedule->run(world);
        const bool is_truthful = schedule->threads() == 1 && Executor(settings).threads() == 1;
        schedule.reset();
        _exit((is_truthful ? 0 : 1) + (world.hash() == expected.hash() ? 0 : 2));
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
    CHECK(schedule->threads() == 3);
}

TEST_CASE("every task runs in the caller's floating-point mode, even one set after the first step") {
    World world;
    world.spawn_many(1024, numbered);
    std::array<Meeting, 3> meetings;
    std::size_t step = 0;
    std::atomic<int> rounded_up = 0;
    const auto probe = [&] {
        meetings.at(step).attend();
        std::this_thread::sleep_for(std::chrono::milliseconds(1)); // Too much work to run inline.
        rounded_up += rounds_up() ? 1 : 0;
    };
    tbb::task_arena arena(4);
    Schedule schedule(Settings{.threads = 4, .arena = GENERATE(false, true) ? &arena : nullptr});
    schedule.add("blocks", [&](Columns<Number>) { probe(); });
    schedule.add("once", probe);
    schedule.add("loop", [&](ParallelFor parallel) { parallel(8, [&](std::size_t) { probe(); }); });

    std::vector<int> counts;
    for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
        std::fesetround(mode);
        schedule.run(world);
        counts.push_back(rounded_up.exchange(0));
        counts.push_back(std::fegetround() == mode ? 1 : 0);
        ++step;
    }
    CHECK(counts == std::vector{0, 1, 13, 1, 0, 1});
}
