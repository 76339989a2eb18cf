#include "formats/tables/export.hpp"

#include "formats/tables/picture.hpp"
#include "formats/tables/text_tables.hpp"
#include "formats/tables/vtkhdf.hpp"
#include "formats/text/text.hpp"
#include "snapshot/stand_ins.hpp"

#include <shoal/harness/files.hpp>
#include <shoal/scheduler/schedule.hpp>

#include <fmt/ranges.h>

#include <filesystem>

namespace shoal::harness {
namespace {

std::vector<std::string> export_now(Export& files, const ExportSource& source) {
    std::vector<std::string> left_out = files.write(source);
    files.commit();
    return left_out;
}

} // namespace

std::optional<Format> format_of(const std::string& path) {
    const std::string ending = lowercase(std::filesystem::path(path).extension().string());
    if (ending == ".vtkhdf" || ending == ".hdf" || ending == ".h5" || ending == ".hdf5") {
        return Format::vtkhdf;
    }
    if (ending == ".xyz" || ending == ".extxyz") {
        return Format::xyz;
    }
    return ending == ".csv" ? std::optional(Format::csv) : std::nullopt;
}

Format required_format(const std::string& path) {
    if (const std::optional<Format> format = format_of(path)) {
        return *format;
    }
    throw Error("can't tell a format from the name " + path + ": end it in .csv, .xyz or .vtkhdf");
}

Export::Export(const std::string& path) : format_(required_format(path)) { files_.emplace_back(path); }

std::vector<std::string> Export::write(const ExportSource& source,
                                       const std::function<std::string(const std::string&)>& grid_path) {
    constexpr std::array orders{RowOrder::slots, RowOrder::short_ids, RowOrder::storage};
    // A CSV file has no use for the view, and so no need of the columns that it names.
    const Table table =
        source.table(orders[static_cast<std::size_t>(format_)], format_ != Format::csv ? source.types : Types{});
    std::vector<std::string> left_out = table.left_out();
    OutputFile& file = files_.front();
    const TextSink sink = [&file](std::string_view lines) { file.write(lines); };
    if (format_ == Format::csv) {
        sink(csv_header(table.components()) + '\n');
        write_csv_rows(table, "", source.threads, sink);
    } else if (Scene scene(table, source.view); format_ == Format::xyz) {
        write_xyz_frame(scene, "", source.threads, sink);
    } else {
        write_vtkhdf(scene, file);
        for (std::size_t nth = 0; const GridImage& grid : grid_images(table.world(), table.stand_ins())) {
            write_vtkhdf({table, grid, nth++},
                         files_.emplace_back(grid_path ? grid_path(grid.name) : path_for_grid(file.path(), grid.name)));
        }
    }
    for (const std::string& grid : format_ != Format::vtkhdf ? grid_names(table.world()) : std::vector<std::string>()) {
        left_out.push_back("the grid of " + grid);
    }
    std::ranges::for_each(files_, &OutputFile::sync);
    return left_out;
}

void Export::commit() { std::ranges::for_each(files_, &OutputFile::commit); }

void add_view_notes(const World& world, const View& view, SnapshotNotes& notes) {
    if (!view.position.empty()) {
        notes["position"] = view.position;
    }
    if (view.box) {
        notes["box"] = fmt::format("{}", fmt::join(view.box(world), " "));
    }
}

std::string left_out_note(const std::string& path, const std::vector<std::string>& names) {
    return printable(fmt::format("{} has no place for {}", path, fmt::join(names, ", ")));
}

std::vector<std::string> export_world(const World& world, const std::string& path, const View& view) {
    Export files(path);
    const auto table = [&world](RowOrder order, const Types& types) { return Table(world, order, types); };
    return export_now(files, {table, view, types_named_by(world, view), Schedule().threads()});
}

std::vector<std::string> export_snapshot(const std::string& snapshot, const std::string& path) {
    if (is_same_file(snapshot, path)) {
        throw Error(path + " is the snapshot itself: name another file");
    }
    Export files(path);
    detail::StandIns stand_ins{std::string(grid_type_prefix)};
    World world;
    SnapshotNotes notes = detail::load_with_stand_ins(world, snapshot, stand_ins).notes;
    Point box{};
    const Words sides = split(notes["box"]);
    for (std::size_t axis = 0; axis < std::min(sides.size(), box.size()); ++axis) {
        box[axis] = parse_real(sides[axis]).value_or(0);
    }
    const View view{.position = world.count() != 0 ? notes["position"] : "",
                    .box = [box](const World&) { return box; }};
    const auto table = [&](RowOrder order, const Types& types) { return Table(world, order, types, &stand_ins); };
    return export_now(files, {table, view, {}, Schedule().threads()});
}

void draw_picture(const World& world, const std::string& path, const View& view) {
    OutputFile file(path);
    const Table table(world, RowOrder::storage, types_named_by(world, view));
    Scene scene(table, view);
    file.write(draw_png(scene));
    file.commit();
}

} // namespace shoal::harness
