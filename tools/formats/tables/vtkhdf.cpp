#include "formats/tables/vtkhdf.hpp"

#include "formats/tables/hdf5_file.hpp"
#include "formats/text/text.hpp"

#include <filesystem>
#include <numeric>

namespace shoal::harness {
namespace {

template <class Number>
    requires std::is_arithmetic_v<Number>
void write_all(OutputFile& out, const std::vector<Number>& numbers) {
    out.write({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)});
}

template <class Number>
    requires std::is_arithmetic_v<Number>
void add_constants(Hdf5File& file, const char* name, const std::vector<Number>& numbers) {
    file.add_numbers(std::string("/VTKHDF/") + name, detail::field_type_of<Number>(), {numbers.size()},
                     [numbers](OutputFile& out) { write_all(out, numbers); });
}

/// Gives each dataset of a group a name of its own. A slash would start a subgroup.
class DatasetNames {
public:
    std::string add(std::string name) {
        std::ranges::replace(name, '/', '_');
        while (name == "." || contains(names_, name)) {
            name += '_';
        }
        return names_.emplace_back(name);
    }

private:
    std::vector<std::string> names_;
};

template <std::floating_point Real>
void write_points(OutputFile& out, const Scene& scene) {
    std::vector<Real> numbers;
    for (const Chunk& chunk : scene.table().chunks()) {
        numbers.resize(3 * chunk.size);
        for (Real* next = numbers.data(); const Point& point : scene.positions(chunk)) {
            next = std::ranges::transform(point, next, [](double x) { return static_cast<Real>(x); }).out;
        }
        write_all(out, numbers);
    }
}

template <std::integral Index>
void write_indices(OutputFile& out, const Table& table) {
    std::vector<Index> indices;
    for (std::size_t first = 0; const Chunk& chunk : table.chunks()) {
        indices.resize(chunk.size);
        std::iota(indices.begin(), indices.end(), static_cast<Index>(first));
        write_all(out, indices);
        first += chunk.size;
    }
}

void write_ids(OutputFile& out, const Table& table) {
    std::vector<std::int64_t> ids;
    for (const Chunk& chunk : table.chunks()) {
        ids.resize(chunk.size);
        for (auto next = ids.begin(); const RowRun& run : chunk.runs) {
            next = std::ranges::transform(run.entities(), next, [&table](Entity entity) {
                       return table.id_of_row(entity);
                   }).out;
        }
        write_all(out, ids);
    }
}

template <class Number>
    requires std::is_arithmetic_v<Number>
void write_column(OutputFile& out, const Table& table, ColumnRef column) {
    constexpr Number absent = std::numeric_limits<Number>::quiet_NaN(); // For an integer that is 0.
    std::vector<Number> numbers;
    for (const Chunk& chunk : table.chunks()) {
        numbers.resize(chunk.size);
        Number* next = numbers.data();
        table.each_run(chunk, column, [&next](CellRun run) {
            if (run.first != nullptr && run.stride == sizeof(Number)) {
                std::memcpy(next, run.first, run.count * sizeof(Number));
            } else {
                for (std::size_t i = 0; i < run.count; ++i) {
                    next[i] = run.first != nullptr ? value_at<Number>(run.first + (i * run.stride)) : absent;
                }
            }
            next += run.count;
        });
        write_all(out, numbers);
    }
}

void write_references(OutputFile& out, const Table& table, ColumnRef column) {
    for (const Chunk& chunk : table.chunks()) {
        std::vector<std::int64_t> ids(chunk.size);
        std::ranges::transform(table.cells(chunk, column), ids.begin(), [&](const std::byte* cell) {
            return cell != nullptr ? table.id(value_at<Entity>(cell)) : -1;
        });
        write_all(out, ids);
    }
}

void each_text(const Table& table, ColumnRef column, const std::invocable<std::string_view> auto& visit) {
    for (const Chunk& chunk : table.chunks()) {
        for (const std::byte* cell : table.cells(chunk, column)) {
            visit(cell != nullptr ? std::string_view(text_at(cell)) : std::string_view());
        }
    }
}

void add_text_column(Hdf5File& file, const Table& table, ColumnRef column, const std::string& path) {
    if (!table.has_pages()) {
        std::vector<std::string> texts;
        each_text(table, column, [&texts](std::string_view text) { texts.emplace_back(text); });
        file.add_texts(path, std::move(texts));
        return;
    }
    // No one rank may have room for all the texts of tiles.
    std::size_t width = 1;
    each_text(table, column, [&width](std::string_view text) { width = std::max(width, text.size()); });
    file.add_padded_texts(path, table.size(), width, [&table, column, width](OutputFile& out) {
        constexpr std::size_t bytes_per_write = 65'536;
        std::string padded;
        each_text(table, column, [&](std::string_view text) {
            if (padded.append(text).append(width - text.size(), '\0').size() >= bytes_per_write) {
                out.write(std::exchange(padded, {}));
            }
        });
        out.write(padded);
    });
}

/// VTK refuses a file with text among its point data, so that lies in a group of its own.
void add_column(Hdf5File& file, const Table& table, ColumnRef column, const std::string& name) {
    if (column.column->is_text()) {
        add_text_column(file, table, column, "/Text/" + name);
        return;
    }
    const FieldType type = column.column->number_type();
    file.add_numbers("/VTKHDF/PointData/" + name, type, {table.size()}, [&table, column, type](OutputFile& out) {
        column.column->is_entity()
            ? write_references(out, table, column)
            : with_number_type(type, [&]<class Number>(Number) { write_column<Number>(out, table, column); });
    });
}

} // namespace

void write_vtkhdf(const Scene& scene, OutputFile& out) {
    const Table& table = scene.table();
    const auto points = static_cast<std::int64_t>(table.size());
    const std::size_t cells = points != 0 ? 1 : 0;
    Hdf5File file;
    // Points that are in no cell are not drawn, so all form one.
    constexpr std::uint8_t poly_vertex = 2;
    add_constants(file, "NumberOfPoints", std::vector{points});
    add_constants(file, "NumberOfCells", std::vector{static_cast<std::int64_t>(cells)});
    add_constants(file, "NumberOfConnectivityIds", std::vector{points});
    add_constants(file, "Types", std::vector<std::uint8_t>(cells, poly_vertex));
    const auto add_cell = [&]<class Index>(Index count) {
        add_constants(file, "Offsets", cells != 0 ? std::vector<Index>{0, count} : std::vector<Index>{0});
        file.add_numbers("/VTKHDF/Connectivity", detail::field_type_of<Index>(), {table.size()},
                         [&table](OutputFile& to) { write_indices<Index>(to, table); });
    };
    points <= INT32_MAX ? add_cell(static_cast<std::int32_t>(points)) : add_cell(points);
    const bool is_single = scene.is_single_precision();
    file.add_numbers(
        "/VTKHDF/Points", is_single ? FieldType::f32 : FieldType::f64, {table.size(), 3},
        [&](OutputFile& to) { is_single ? write_points<float>(to, scene) : write_points<double>(to, scene); });

    DatasetNames names;
    file.add_numbers("/VTKHDF/PointData/" + names.add("entity"), FieldType::i64, {table.size()},
                     [&table](OutputFile& to) { write_ids(to, table); });
    for (const ColumnRef column : table.dense_columns()) {
        add_column(file, table, column, names.add(column.column->name));
    }
    file.write(out, "UnstructuredGrid", {{"Version", FieldType::i64, {1, 0}}});
}

void write_vtkhdf(GridBands bands, OutputFile& out) {
    const GridImage& grid = bands.image();
    // VTK 9.1 crashes on a flat image. So an axis of one cell gets two equal layers, on that cell's faces.
    const auto size = [&grid](std::size_t axis) { return std::max<std::uint64_t>(grid.cells[axis], 2); };
    Hdf5File file;
    DatasetNames names;
    for (const FlatField& field : grid.values.layout.fields) {
        const FieldType type = field.number.value_or(FieldType::u8);
        const auto fill = [&, type](OutputFile& to) {
            with_number_type(type, [&]<class Number>(Number) {
                const auto [width, height, depth] = grid.cells;
                std::vector<Number> numbers(size(0));
                for (std::size_t line = 0; line < size(1) * size(2); ++line) {
                    const std::byte* const cells = bands.line(line % size(1) % height, line / size(1) % depth);
                    for (std::size_t x = 0; x < numbers.size(); ++x) {
                        const std::size_t cell = std::min<std::size_t>(x, width - 1);
                        numbers[x] = value_at<Number>(cells + (cell * grid.values.layout.size) + field.offset);
                    }
                    write_all(to, numbers);
                }
            });
        };
        file.add_numbers("/VTKHDF/PointData/" + names.add(grid.name_of(field)), type, {size(2), size(1), size(0)},
                         fill);
    }
    const auto last = [&size](std::size_t axis) { return static_cast<double>(size(axis) - 1); };
    const auto first = [&grid](std::size_t axis) {
        return grid.origin[axis] + (grid.cells[axis] > 1 ? grid.spacing / 2 : 0);
    };
    // A plane lies below its entities, so that it doesn't hide them.
    file.write(out, "ImageData",
               {{"Version", FieldType::i64, {1, 0}},
                {"WholeExtent", FieldType::i64, {0, last(0), 0, last(1), 0, last(2)}},
                {"Origin", FieldType::f64, {first(0), first(1), grid.is_plane ? -grid.spacing : first(2)}},
                {"Spacing", FieldType::f64, std::vector(3, grid.spacing)},
                {"Direction", FieldType::f64, {1, 0, 0, 0, 1, 0, 0, 0, 1}}});
}

std::string path_for_grid(const std::string& path, const std::string& grid) {
    std::filesystem::path beside(path);
    return beside.replace_extension('.' + plain_name(grid) + beside.extension().string());
}

} // namespace shoal::harness
