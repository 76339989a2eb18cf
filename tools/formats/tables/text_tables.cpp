#include "formats/tables/text_tables.hpp"

#include "formats/points/elements.hpp"
#include "formats/text/csv.hpp"

#include <fmt/compile.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

namespace shoal::harness {
namespace {

/// Text that grows at its end, where a number is spelled in place.
class Lines {
public:
    void add(std::string_view text) { size_ += text.copy(room(text.size()), text.size()); }
    void add(char letter) {
        *room(1) = letter;
        ++size_;
    }
    void add_cell(FieldType type, const std::byte* cell) { end_at(write_number(room(longest_number), type, cell)); }
    template <class Number>
        requires std::is_arithmetic_v<Number>
    void add_number(Number number) {
        end_at(fmt::format_to(room(longest_number), FMT_COMPILE("{}"), number));
    }

    void clear() noexcept { size_ = 0; }
    [[nodiscard]] std::string_view text() const noexcept { return {buffer_.data(), size_}; }

private:
    char* room(std::size_t more) {
        if (more > buffer_.size() - size_) {
            buffer_.resize(2 * (size_ + more));
        }
        return buffer_.data() + size_;
    }
    void end_at(const char* end) noexcept { size_ = static_cast<std::size_t>(end - buffer_.data()); }

    std::string buffer_;
    std::size_t size_ = 0;
};

struct Piece {
    const Chunk* chunk = nullptr;
    std::vector<Body> bodies;
    Lines lines;
};

/// `prepare` runs on one thread at a time, and `spell` on all.
void write_chunks(const Table& table, std::size_t threads, detail::FunctionRef<void(Piece&)> prepare,
                  detail::FunctionRef<void(Piece&)> spell, const TextSink& sink) {
    std::vector<Piece> pieces(4 * threads);
    std::span<const Chunk> chunks;
    std::size_t next = 0;
    const auto take = [&](tbb::flow_control& control) -> Piece* {
        if (next == chunks.size()) {
            control.stop();
            return nullptr;
        }
        Piece& piece = pieces[next % pieces.size()];
        piece.chunk = &chunks[next++];
        piece.lines.clear();
        prepare(piece);
        return &piece;
    };
    const auto fill = [spell](Piece* piece) {
        spell(*piece);
        return piece;
    };
    const auto pass_on = [&sink](const Piece* piece) { sink(piece->lines.text()); };
    tbb::task_arena arena(static_cast<int>(threads));
    for (std::size_t page = 0; page < table.page_count(); ++page) {
        chunks = table.page(page);
        next = 0;
        arena.execute([&] {
            using enum tbb::filter_mode;
            tbb::parallel_pipeline(pieces.size(), tbb::make_filter<void, Piece*>(serial_in_order, take) &
                                                      tbb::make_filter<Piece*, Piece*>(parallel, fill) &
                                                      tbb::make_filter<Piece*, void>(serial_in_order, pass_on));
        });
    }
}

using Cells = std::vector<std::vector<const std::byte*>>;

Cells cells_of(const Table& table, const Chunk& chunk, std::span<const ColumnRef> columns) {
    Cells cells(columns.size());
    std::ranges::transform(columns, cells.begin(), [&](ColumnRef column) { return table.cells(chunk, column); });
    return cells;
}

/// An empty cell says that the row lacks the component, so only one with no fields needs a column for that.
std::vector<ColumnRef> csv_columns(std::span<const ComponentColumns> components) {
    std::vector<ColumnRef> columns;
    for (const ComponentColumns& component : components) {
        for (const Column& column :
             component.fields.empty() ? std::span(&component.presence, 1) : std::span(component.fields)) {
            columns.push_back({&component, &column});
        }
    }
    return columns;
}

void add_csv_cell(Lines& lines, const Table& table, const Column& column, const std::byte* cell) {
    lines.add(',');
    if (!column.field) {
        lines.add(cell != nullptr ? '1' : '0');
    } else if (cell == nullptr) {
        return;
    } else if (!column.field->number) {
        lines.add(text_cell(text_at(cell)));
    } else if (column.is_entity()) {
        lines.add_number(table.id(value_at<Entity>(cell)));
    } else {
        lines.add_cell(*column.field->number, cell);
    }
}

/// Blanks separate an XYZ file's columns, so they and what readers may take for them are spelled as in a URL.
void add_word(Lines& lines, std::string_view text) {
    lines.add(text.empty() ? "-" : "");
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        code <= ' ' || code >= 0x7F || letter == '%' || text == "-" ? lines.add(fmt::format("%{:02X}", code))
                                                                    : lines.add(letter);
    }
}

void add_xyz_cell(Lines& lines, const Table& table, const Column& column, const std::byte* cell) {
    lines.add(' ');
    if (!column.field) {
        lines.add(cell != nullptr ? '1' : '0');
    } else if (!column.field->number) {
        add_word(lines, cell != nullptr ? std::string_view(text_at(cell)) : "");
    } else if (column.is_entity()) {
        lines.add_number(cell != nullptr ? table.short_id(value_at<Entity>(cell)) : -1);
    } else if (cell == nullptr) {
        lines.add(is_real(column.field->number) ? "nan" : "0");
    } else {
        lines.add_cell(*column.field->number, cell);
    }
}

/// Readers keep an I in 32 bits, and take dots, brackets and commas in a name for syntax.
std::string xyz_properties(std::span<const ColumnRef> columns) {
    std::vector<std::string> names{"species", "pos", "id", "kind"};
    std::string properties = "species:S:1:pos:R:3:id:I:1:kind:S:1";
    for (const auto [component, column] : columns) {
        // Readers would take a column named Mass or Radius for the quantity.
        std::string name = (column->field || component->fields.empty() ? "" : "has_") + plain_name(column->name);
        while (contains(names, name)) {
            name += '_';
        }
        const FieldType type = column->number_type();
        const bool is_wide =
            is_real(type) || type == FieldType::i64 || type == FieldType::u32 || type == FieldType::u64;
        const char letter = is_wide ? 'R' : 'I';
        properties += fmt::format(":{}:{}:1", names.emplace_back(name), column->is_text() ? 'S' : letter);
    }
    return properties;
}

/// ASE takes only chemical symbols for species, and X for anything else.
void add_xyz_body(Lines& lines, const Scene& scene, const Body& body, bool is_single_precision) {
    lines.add(body.kind.size() <= 2 && contains(element_symbols(), body.kind) ? body.kind : "X");
    for (const double x : body.position) {
        lines.add(' ');
        is_single_precision ? lines.add_number(static_cast<float>(x)) : lines.add_number(x);
    }
    lines.add(' ');
    lines.add_number(scene.table().short_id(body.entity));
    lines.add(body.kind.empty() ? " X" : " ");
    for (const char letter : body.kind) {
        lines.add(static_cast<unsigned char>(letter) <= ' ' ? '_' : letter);
    }
}

std::string xyz_heading(Scene& scene, std::span<const ColumnRef> columns, std::string_view keys) {
    std::size_t shown = 0;
    for (const Chunk& chunk : scene.table().chunks()) {
        shown += std::ranges::count_if(scene.bodies(chunk), [](const Body& body) { return body.size > 0; });
    }
    const Point& box = scene.box();
    const auto side = [&](std::size_t axis) { return box[axis] != 0 ? box[axis] : 1; };
    const auto flag = [&](std::size_t axis) { return box[axis] != 0 ? 'T' : 'F'; };
    const std::string lattice =
        box != Point{} ? fmt::format(R"(Lattice="{} 0 0 0 {} 0 0 0 {}" )", side(0), side(1), side(2)) : "";
    return fmt::format("{}\n{}Properties={} pbc=\"{} {} {}\"{}\n", shown, lattice, xyz_properties(columns), flag(0),
                       flag(1), flag(2), keys);
}

} // namespace

std::string csv_header(std::span<const ComponentColumns> components) {
    std::string header = "entity";
    for (const auto [component, column] : csv_columns(components)) {
        header += ',' + text_cell(column->name);
    }
    return header;
}

void write_csv_rows(const Table& table, std::string_view prefix, std::size_t threads, const TextSink& sink) {
    const std::vector<ColumnRef> columns = csv_columns(table.components());
    const auto spell = [&](Piece& piece) {
        const Cells cells = cells_of(table, *piece.chunk, columns);
        std::size_t row = 0;
        for (const RowRun& run : piece.chunk->runs) {
            for (const Entity entity : run.entities()) {
                piece.lines.add(prefix);
                piece.lines.add_number(table.id_of_row(entity));
                for (std::size_t nth = 0; nth < columns.size(); ++nth) {
                    add_csv_cell(piece.lines, table, *columns[nth].column, cells[nth][row]);
                }
                piece.lines.add('\n');
                ++row;
            }
        }
    };
    write_chunks(table, threads, [](Piece& /*piece*/) {}, spell, sink);
}

void write_xyz_frame(Scene& scene, std::string_view keys, std::size_t threads, const TextSink& sink) {
    const Table& table = scene.table();
    if (std::max(table.size(), detail::RowView(detail::storage_of(table.world())).entities().slot_count()) >
        INT32_MAX) {
        throw Error("XYZ has ids for only 2^31 entities: use CSV or VTKHDF");
    }
    std::vector<ColumnRef> columns = table.dense_columns();
    std::erase_if(columns, [&scene](ColumnRef column) {
        return !scene.view().adjust && std::ranges::count(scene.axes(), column.column, &ColumnRef::column) != 0;
    });
    sink(xyz_heading(scene, columns, keys));
    const bool is_single_precision = scene.is_single_precision();
    const auto spell = [&](Piece& piece) {
        const Cells cells = cells_of(table, *piece.chunk, columns);
        for (std::size_t row = 0; row < piece.bodies.size(); ++row) {
            if (piece.bodies[row].size > 0) {
                add_xyz_body(piece.lines, scene, piece.bodies[row], is_single_precision);
                for (std::size_t nth = 0; nth < columns.size(); ++nth) {
                    add_xyz_cell(piece.lines, table, *columns[nth].column, cells[nth][row]);
                }
                piece.lines.add('\n');
            }
        }
    };
    write_chunks(table, threads, [&scene](Piece& piece) { piece.bodies = scene.bodies(*piece.chunk); }, spell, sink);
}

} // namespace shoal::harness
