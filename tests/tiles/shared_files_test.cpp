#include "formats/tables/export.hpp"
#include "formats/tables/picture.hpp"
#include "harness/simulation.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "tiles/thread_ranks.hpp"

#include <shoal/harness.hpp>

#include <fmt/format.h>

namespace shared_files_test {

using namespace shoal;

struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
struct Contact {
    GlobalId who;
};
struct Label {
    std::string text;
};
struct Late {};
struct Heat {
    float value;
};
SHOAL_FIELDS(Heat, value);

constexpr std::size_t rows = 12'000;

/// The table's rows take the ids on both sides of a resource's, and some beyond those of the population.
void populate(World& world, std::size_t count) {
    world.spawn_many(count / 3, [](std::size_t /*i*/) { return std::tuple{Position{}}; });
    world.insert_resource(Late{});
    for (std::size_t nth = 0; nth < count / 3; ++nth) {
        world.spawn(Position{}, Label{});
    }
}

harness::Model model_with(std::function<void(World&, std::size_t)> fill) {
    const auto add_systems = [](Schedule& schedule) {
        schedule.add("breed", [](const Position& at, const Contact& contact, Random random, Commands& commands) {
            if (random.chance(0.01F)) {
                commands.spawn(at, contact);
            }
        });
    };
    return {.name = "contacts", .populate = std::move(fill), .add_systems = add_systems};
}

std::string table_text() {
    std::string text = "A title\r\n\r\nentity,x,y,who,text\r\n";
    for (std::size_t row = 0; row < rows; ++row) {
        text += fmt::format("p{},{},{},p{},{}\r\n", row, row % 100, row / 100, row * 7919 % rows,
                            row % 5 == 0 ? "\"two\r\nlines\"" : "");
    }
    return text;
}

/// The hash after a step, or else the error, and then any notes.
std::string outcome_of(const harness::Model& model, std::optional<std::string> input, std::uint32_t count) {
    const auto on_rank = [&](const Ranks& ranks) -> std::string {
        const harness::Start start{.input = input, .settings = {.threads = 1}, .tiles = {{3, 2}}, .ranks = ranks};
        try {
            if (ranks.rank() != 0) {
                harness::serve_simulation(model, start);
                return {};
            }
            std::string notes;
            harness::Simulation simulation(model, start, [&notes](std::string_view text) { notes += text; });
            simulation.step();
            return std::to_string(simulation.tiles->hash()) + notes;
        } catch (const Error& error) {
            return error.what();
        }
    };
    return shoal::test::on_ranks(count, on_rank).front();
}

TEST_CASE("ranks share out a table's rows, which get the ids and references that they would in one world") {
    const ::test::Scratch scratch;
    const std::string path = scratch / "people.csv";
    ::test::write_file(path, table_text());
    const harness::Model whole = model_with([](World& world, std::size_t count) {
        populate(world, count);
        static_cast<void>(world.count());
    });
    const std::string wanted = outcome_of(whole, path, 1);
    REQUIRE(wanted.find_first_not_of("0123456789") == std::string::npos);
    CHECK(outcome_of(whole, path, 2).starts_with(wanted + "every rank holds the same 12000 entities"));
    for (const std::uint32_t ranks : {1U, 2U, 5U}) {
        CHECK(outcome_of(model_with(populate), path, ranks) == wanted);
    }

    const auto reading = [&path](bool looks) {
        return model_with([&path, looks](World& world, std::size_t /*count*/) {
            populate(world, 300);
            const std::vector<Entity> read = harness::read_table(world, path, harness::types<Contact>());
            world.insert(read[rows / 2], Position{1, 2});
            world.spawn(Contact{world.global_id(read.back())});
            looks ? static_cast<void>(world.count()) : void();
        });
    };
    CHECK(outcome_of(reading(false), {}, 3) == outcome_of(reading(true), {}, 1));
}

TEST_CASE("listeners hear a table's rows on every rank, and only what they need is kept there") {
    const ::test::Scratch scratch;
    std::string text = "x,y\n";
    for (std::size_t row = 0; row < rows; ++row) {
        text += fmt::format("{},{}\n", row % 100, row / 100);
    }
    ::test::write_file(scratch / "places.csv", text);
    ::test::write_file(scratch / "people.csv", table_text());
    const auto hearing = [](bool looks) {
        return model_with([looks](World& world, std::size_t count) {
            populate(world, count);
            world.set_hook([](OnAdd<Position> event) {
                const Entity child = event.commands.spawn(Contact{event.world.global_id(event.entity)});
                event.commands.relate<ChildOf>(child, event.entity);
            });
            looks ? static_cast<void>(world.count()) : void();
        });
    };
    CHECK(outcome_of(hearing(false), scratch / "places.csv", 3) ==
          outcome_of(hearing(true), scratch / "places.csv", 1));
    const std::string noted = outcome_of(hearing(false), scratch / "people.csv", 3);
    CHECK(noted.starts_with(outcome_of(hearing(true), scratch / "people.csv", 1)));
    CHECK(noted.find("rows that refer to each other") != std::string::npos);
}

TEST_CASE("a file that populate writes has all its entities") {
    const ::test::Scratch scratch;
    const auto writing = [&scratch](World& world, std::size_t /*count*/) {
        populate(world, 3 * rows);
        harness::export_world(world, scratch / "start.csv");
    };
    static_cast<void>(outcome_of(model_with(writing), {}, 1));
    const std::string tiled = ::test::read_file(scratch / "start.csv");
    World plain;
    writing(plain, 0);
    CHECK((tiled == ::test::read_file(scratch / "start.csv")));
}

TEST_CASE("ranks that share a table refuse a faulty one by its line") {
    const auto [last_row, cause] = GENERATE(table<std::string, std::string>({
        {"q,1,one,p1,", "line 14404, column 3 (y)"},
        {"p17,1,1,p1,", "line 14404, column 1 (entity): \"p17\" is the id of an earlier row"},
        {"q,1,1,nobody,", "line 14404, column 4 (who): \"nobody\" is in no row"},
        {"q,1,1,p1,\"open", "line 14404: a field opens a quote"},
    }));
    const ::test::Scratch scratch;
    ::test::write_file(scratch / "people.csv", table_text() + last_row);
    const std::string message = outcome_of(model_with(populate), scratch / "people.csv", 3);
    CAPTURE(message);
    CHECK(message.find(cause) != std::string::npos);
}

TEST_CASE("a grid of several bands gives the same file and picture from tiles as from one world") {
    const harness::Model model = model_with([](World& world, std::size_t /*count*/) {
        GridField<Heat, 2> field({.cells = {2100, 70}});
        for (int cell = 0; cell < 2100 * 70; ++cell) {
            field.set({cell % 2100, cell / 2100}, {static_cast<float>(cell)});
        }
        world.insert_resource(std::move(field));
        world.spawn(Position{1, 1});
    });
    const ::test::Scratch scratch;
    const auto files_of = [&](const harness::Start& start) -> std::string {
        if (start.ranks.rank() != 0) {
            harness::serve_simulation(model, start);
            return {};
        }
        const harness::Simulation simulation(model, start, [](std::string_view /*text*/) {});
        harness::Export files(scratch / "out.vtkhdf");
        static_cast<void>(files.write(simulation.subject.as_export()));
        files.commit();
        const harness::Table table = simulation.subject.state.table(harness::RowOrder::storage, {});
        harness::Scene scene(table, model.view);
        return ::test::read_file(scratch / "out.Heat.vtkhdf") + harness::draw_png(scene);
    };
    const auto on_rank = [&](const Ranks& ranks) { return files_of({.tiles = {{3, 2}}, .ranks = ranks}); };
    const std::string tiled = shoal::test::on_ranks(4, on_rank).front();
    CHECK((tiled == files_of({})));
}

/// The file that a model's first state gives, or the error. With no ranks, it is that of one world.
std::string export_of(const harness::Model& model, const std::string& path, std::uint32_t count) {
    const auto write = [&](const harness::Start& start) -> std::string {
        if (start.ranks.rank() != 0) {
            harness::serve_simulation(model, start);
            return {};
        }
        const harness::Simulation simulation(model, start, [](std::string_view /*text*/) {});
        try {
            harness::Export files(path);
            static_cast<void>(files.write(simulation.subject.as_export()));
            files.commit();
        } catch (const Error& error) {
            return error.what();
        }
        return ::test::read_file(path);
    };
    const auto on_rank = [&](const Ranks& ranks) { return write({.tiles = {{3, 2}}, .ranks = ranks}); };
    return count != 0 ? shoal::test::on_ranks(count, on_rank).front() : write({});
}

/// Enough for two pages. Each is the child of the one so many before it, unless it starts a run.
harness::Model linked_model(std::size_t step, std::size_t run) {
    return model_with([step, run](World& world, std::size_t /*count*/) {
        std::vector<Entity> all(80'000);
        for (std::size_t nth = 0; nth < all.size(); ++nth) {
            all[nth] = world.spawn(Position{static_cast<float>(nth % 977), static_cast<float>(nth % 613)});
            nth % run >= step ? world.relate<ChildOf>(all[nth], all[nth - step]) : void();
        }
    });
}

TEST_CASE("entities on several pages give the same file from tiles as from one world") {
    const ::test::Scratch scratch;
    const harness::Model scattered = linked_model(100, 80'000);
    CHECK((export_of(scattered, scratch / "out.csv", 3) == export_of(scattered, scratch / "out.csv", 0)));

    harness::Model placed = linked_model(1, 5000);
    placed.view.adjust = [](const World& world, harness::Body& body) {
        for (const Entity child : world.sources<ChildOf>(body.entity)) {
            body.position[1] = world.get<Position>(child).y;
        }
    };
    CHECK((export_of(placed, scratch / "out.xyz", 3) == export_of(placed, scratch / "out.xyz", 0)));

    placed.view.adjust = [](const World& world, harness::Body& body) { body.size = world.count() > 0 ? 1 : 0; };
    CHECK(export_of(placed, scratch / "out.xyz", 3).find("adjust looks through") != std::string::npos);
}

TEST_CASE("a file that is read a block at a time has the lines of its whole text") {
    constexpr std::size_t block = 65'536;
    const std::string ending = GENERATE("\r\n", "\r", "\n", "\r\r\n");
    const ::test::Scratch scratch;
    const std::string text = std::string(block - 1, 'a') + ending + std::string(3 * block, 'b') + ending + table_text();
    ::test::write_file(scratch / "lines", text + GENERATE("", "\r", "last"));
    const harness::Input whole(scratch / "lines");
    const harness::Input streamed(scratch / "lines", 0, 2);
    const auto marked = [](harness::LineReader lines) {
        std::string all;
        while (const std::optional<std::string_view> line = lines.next()) {
            all.append(*line).append("<").append(lines.ending()).append(">");
        }
        return all;
    };
    CHECK((marked(streamed.lines()) == marked(whole.lines())));
    CHECK_REFUSED(harness::Input("/dev/null", 0, 2), "no regular file");
}

} // namespace shared_files_test
