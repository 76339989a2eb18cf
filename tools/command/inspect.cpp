#include "command/inspect.hpp"

#include "formats/text/text.hpp"

#include <shoal/kernel/snapshot.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ostream>

namespace shoal::harness::command {
namespace {

void print_info_as_json(const SnapshotInfo& info, std::ostream& out) {
    using Json = nlohmann::ordered_json;
    Json json{{"format_version", info.format_version},
              {"simd", info.simd ? Json(to_string(*info.simd)) : Json()},
              {"seed", std::to_string(info.seed)},
              {"entities", info.entities},
              {"tiles", info.tiles[0] != 0 ? Json(info.tiles) : Json()},
              {"notes", info.notes},
              {"types", Json::array()},
              {"systems", Json::array()}};
    for (const SnapshotInfo::Type& type : info.types) {
        Json fields = Json::array();
        for (const FieldLayout& field : type.layout.fields) {
            fields.push_back({{"name", field.name}, {"type", to_string(field.type)}});
        }
        json["types"].push_back({{"name", type.layout.name},
                                 {"fields", fields},
                                 {"components", type.components},
                                 {"links", type.links},
                                 {"messages", type.messages},
                                 {"is_resource", type.is_resource}});
    }
    for (const SnapshotInfo::System& system : info.systems) {
        json["systems"].push_back(
            {{"schedule", system.schedule}, {"name", system.name}, {"steps", system.steps}, {"runs", system.runs}});
    }
    out << json.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

std::string uses_of(const SnapshotInfo::Type& type) {
    std::vector<std::string> uses(type.is_resource ? 1 : 0, "resource");
    for (const auto& [count, noun] : {std::pair(type.components - uses.size(), "row"), std::pair(type.links, "link"),
                                      std::pair(type.messages, "message")}) {
        if (count != 0) {
            uses.push_back(fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s"));
        }
    }
    return uses.empty() ? "no rows" : fmt::format("{}", fmt::join(uses, ", "));
}

void print_info(const SnapshotInfo& info, std::ostream& out) {
    const auto row = [&out](std::string_view label, std::string_view value) {
        out << printable(fmt::format("  {:<15} {}", label, value)) << '\n';
    };
    out << "snapshot, undamaged\n";
    row("format", std::to_string(info.format_version));
    row("simd", info.simd ? to_string(*info.simd) : "none");
    row("seed", std::to_string(info.seed));
    row("entities", std::to_string(info.entities));
    if (const auto [x, y, z] = info.tiles; x != 0) {
        row("tiles", z > 1 ? fmt::format("{},{},{}", x, y, z) : fmt::format("{},{}", x, y));
    }
    out << (info.notes.empty() ? "" : "notes\n");
    for (const auto& [name, note] : info.notes) {
        row(name, note);
    }
    out << "types\n";
    for (const SnapshotInfo::Type& type : info.types) {
        std::vector<std::string> fields;
        fields.reserve(type.layout.fields.size());
        for (const FieldLayout& field : type.layout.fields) {
            fields.push_back(fmt::format("{} {}", to_string(field.type), field.name));
        }
        row(uses_of(type), type.layout.name + (fields.empty() ? "" : fmt::format(" ({})", fmt::join(fields, ", "))));
    }
    out << (info.systems.empty() ? "" : "systems that keep state\n");
    for (const SnapshotInfo::System& system : info.systems) {
        row(fmt::format("{} run{}", system.runs, system.runs == 1 ? "" : "s"), system.schedule + ": " + system.name);
    }
}

} // namespace

void inspect(const InspectOptions& options, std::ostream& out) {
    (options.as_json ? print_info_as_json : print_info)(inspect_snapshot(options.path), out);
}

} // namespace shoal::harness::command
