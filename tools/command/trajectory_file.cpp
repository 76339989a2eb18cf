#include "command/trajectory_file.hpp"

#include "command/picture.hpp"
#include "readers/elements.hpp"

#include <algorithm>
#include <map>

namespace shoal::command {
namespace {

/// The columns `species` and `kind`. ASE takes only chemical symbols for species, and X for anything else.
std::pair<std::string_view, std::string> species_and_kind(std::string_view name) {
    std::string kind(name.empty() ? "X" : name);
    std::ranges::replace_if(kind, [](unsigned char letter) { return letter <= ' '; }, '_');
    return {std::ranges::count(element_symbols(), name) != 0 ? name : "X", kind};
}

struct FrameRow {
    std::uint32_t id;
    std::string_view species;
    std::array<double, 3> position;
};

/// Readers keep ids as signed 32-bit integers. Each generation of a slot takes the next range of those, so a newborn
/// is not mistaken for the entity that had its slot, and the ids need no state that a checkpoint would have to hold.
std::vector<FrameRow> rows_by_id(const scenarios::View& view, const World& world) {
    constexpr std::uint32_t id_count = 1U << 31U;
    const auto slots = static_cast<std::uint32_t>(
        view.most_entities != nullptr ? std::min<double>(id_count, view.most_entities(world)) : id_count);
    std::vector<FrameRow> rows;
    rows.reserve(world.count());
    view.each_body(world, [&](const scenarios::Body& body) {
        if (body.entity.index >= slots) {
            throw Error(fmt::format("a trajectory has ids for only {} entities at once: leave it out", slots));
        }
        const std::uint32_t range = (body.entity.generation - 1) % (id_count / slots);
        rows.push_back({(range * slots) + body.entity.index, body.species, body.position});
    });
    std::ranges::sort(rows, {}, &FrameRow::id);
    return rows;
}

} // namespace

// Runs that differ in their velocities or parameters may share their first positions, but not their hash.
void TrajectoryFile::write_opening(const LineSink& sink) const {
    write_frame(sink, fmt::format(" Hash=0x{:016x}", simulation().world.hash()));
}

void TrajectoryFile::write_record(const LineSink& sink, double /*seconds*/) const { write_frame(sink, ""); }

void TrajectoryFile::write_frame(const LineSink& sink, std::string_view more_keys) const {
    const scenarios::View& view = *simulation().scenario->view;
    const std::vector<FrameRow> rows = rows_by_id(view, simulation().world);
    const std::array<double, 3> box = view.box(simulation().world);
    const auto side = [&](std::size_t axis) { return box[axis] != 0 ? box[axis] : 1; };
    const auto flag = [&](std::size_t axis) { return box[axis] != 0 ? 'T' : 'F'; };
    const std::string lattice = box != std::array<double, 3>{}
                                    ? fmt::format(R"(Lattice="{} 0 0 0 {} 0 0 0 {}" )", side(0), side(1), side(2))
                                    : "";
    sink(std::to_string(rows.size()));
    sink(fmt::format(R"({}Properties=species:S:1:pos:R:3:id:I:1:kind:S:1 pbc="{} {} {}" Step={}{})", lattice, flag(0),
                     flag(1), flag(2), simulation().steps, more_keys));

    std::map<std::string_view, std::pair<std::string_view, std::string>> labels;
    fmt::memory_buffer line;
    for (const FrameRow& row : rows) {
        const auto [label, is_new] = labels.try_emplace(row.species);
        if (is_new) {
            label->second = species_and_kind(row.species);
        }
        const auto& [species, kind] = label->second;
        const auto [x, y, z] = in_box(row.position, box);
        line.clear();
        fmt::format_to(std::back_inserter(line), "{} {:.9g} {:.9g} {:.9g} {} {}", species, x, y, z, row.id, kind);
        sink({line.data(), line.size()});
    }
}

} // namespace shoal::command
