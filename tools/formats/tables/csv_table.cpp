#include "formats/tables/csv_table.hpp"

#include "formats/tables/staged_rows.hpp"
#include "formats/text/decimals.hpp"
#include "storage/storage.hpp"

#include <shoal/harness/files.hpp>
#include <shoal/kernel/random.hpp>

#include <unordered_map>

namespace shoal::harness {
namespace {

constexpr std::array<std::string_view, 1> table_comment_marks{"#"};

bool is_id_column(std::string_view name) { return lowercase(name) == "entity"; }

/// pandas and R number the rows in a first column with no name.
bool is_row_number(std::string_view name) { return name.empty() || name == "Unnamed: 0"; }

Row header_in(std::string_view line, std::string_view below, char separator) {
    // numpy writes the header as a comment.
    Row header = split_header(line.starts_with('#') ? trimmed(line.substr(1)) : line, below, separator);
    std::ranges::transform(header, header.begin(),
                           [](const std::string& name) { return std::string(text_of_cell(name)); });
    return header;
}

struct NumberedLine {
    std::size_t number;
    std::string text;
};

/// Those that are not blank, as far as the first that comes after the line `last`.
std::vector<NumberedLine> top_lines(const Input& input, std::size_t last) {
    constexpr std::size_t bytes_tested = 100;
    std::vector<NumberedLine> top;
    std::size_t bytes = 0;
    for (LineReader lines = input.lines(); top.empty() || top.back().number <= last;) {
        const std::optional<std::string_view> line = lines.next_non_blank();
        if (!line) {
            break;
        }
        if (bytes < bytes_tested && contains(line->substr(0, bytes_tested - bytes), '\0')) {
            throw Error(input.path() +
                        " is no text in UTF-8: save it as CSV, or if it is a snapshot, give it to --resume");
        }
        bytes += line->size() + 1;
        top.push_back({lines.number(), std::string(*line)});
    }
    return top;
}

} // namespace

class CsvTable::Parser {
public:
    Parser(const CsvTable& table, const Types& types, const std::function<bool(const Column&)>& may_be_non_finite)
        : table_(table), components_(columns_of(types)), decimals_(table.separator_), line_(table.header_line_) {
        naming_place([&] { read_header(may_be_non_finite); });
    }

    void spawn(World& world, std::vector<Entity>* handles) {
        Types types;
        std::ranges::transform(given_, std::back_inserter(types),
                               [](const Given& given) { return given.component->type; });
        StagedRows rows(world, types, table_.size_, has_references_, handles);
        each_numbered_row([&](Row& row, std::size_t number) {
            rows.start_row(number);
            read_row(row, number, rows);
        });
        if (decimals_.doubtful_line() != 0) {
            throw Error(
                fmt::format("{}, line {}: {}", table_.input_.path(), decimals_.doubtful_line(), decimals_.doubt()));
        }
        if (rows.share().ranks > 1 && !references_.empty() && id_column_ != no_column) {
            find_named_rows();
        }
        for (const Reference& reference : references_) {
            line_ = reference.line;
            column_ = reference.column;
            naming_place([&] { rows.refer({reference.place, row_named_by(reference), reference.is_global_id}); });
        }
        rows.finish();
    }

private:
    struct Cell {
        std::size_t column;
        const Column* meaning;
        bool may_be_non_finite;
    };
    /// A component that has columns in the file.
    struct Given {
        const ComponentColumns* component;
        std::vector<Cell> cells;
    };
    struct Reference {
        std::byte* place;
        std::string id;
        std::size_t line;
        std::size_t column;
        bool is_global_id;
    };

    static constexpr std::size_t no_column = SIZE_MAX;
    static constexpr std::size_t no_row = SIZE_MAX;

    void naming_place(const std::invocable auto& work) {
        try {
            work();
        } catch (const Error& error) {
            const bool is_named = column_ < table_.header_.size() && !table_.header_[column_].empty();
            const std::string name = is_named ? " (" + printable(table_.header_[column_].substr(0, 80)) + ')' : "";
            throw Error(fmt::format("{}, line {}{}: {}", table_.input_.path(), line_,
                                    column_ != no_column ? fmt::format(", column {}{}", column_ + 1, name) : "",
                                    error.what()));
        }
    }

    void each_numbered_row(const std::invocable<Row&, std::size_t> auto& read) {
        std::size_t next = 0;
        table_.each_row([&](Row& row, std::size_t line) {
            line_ = line;
            if (next++ < table_.size_) {
                naming_place([&] { read(row, next - 1); });
            }
        });
        if (next != table_.size_) {
            throw Error(table_.input_.path() + " has changed while it was read: start the run once it is whole");
        }
    }

    void read_header(const std::function<bool(const Column&)>& may_be_non_finite) {
        const Row& header = table_.header_;
        for (column_ = 0; column_ < header.size(); ++column_) {
            if (is_id_column(header[column_]) && id_column_ == no_column) {
                id_column_ = column_;
            } else if (!is_row_number(header[column_])) {
                add_column(column_named(components_, header[column_]), may_be_non_finite);
            } else if (column_ != 0) {
                unnamed_columns_.push_back(column_);
            }
        }
        for (const Given& given : given_) {
            column_ = given.cells.front().column;
            for (const Column& field : given.component->fields) {
                if (std::ranges::count(given.cells, &field, &Cell::meaning) == 0) {
                    throw Error(
                        fmt::format("there is no column {}: give all of a component's fields, or none", field.name));
                }
            }
        }
    }

    void add_column(ColumnRef named, const std::function<bool(const Column&)>& may_be_non_finite) {
        const auto [component, column] = named;
        if (!column->field && component->fields.size() > 1) {
            throw Error(fmt::format("{} has several fields: give each a column, such as {}", component->name(),
                                    component->fields.front().name));
        }
        const Column* const meaning = !column->field && !component->fields.empty() ? component->fields.data() : column;
        auto given = std::ranges::find(given_, component, &Given::component);
        given = given != given_.end() ? given : given_.insert(given, {component, {}});
        if (std::ranges::count(given->cells, meaning, &Cell::meaning) != 0) {
            throw Error("two columns are " + meaning->name + ": remove one");
        }
        has_references_ = has_references_ || meaning->is_reference();
        given->cells.push_back({column_, meaning, may_be_non_finite(*meaning)});
    }

    void read_row(Row& row, std::size_t number, StagedRows& rows) {
        column_ = no_column;
        if (filled_size(row) > table_.header_.size() || row.size() < filled_size(table_.header_)) {
            throw Error(fmt::format("the table has {} columns, but this row has {}", filled_size(table_.header_),
                                    row.size() > table_.header_.size() ? filled_size(row) : row.size()));
        }
        row.resize(table_.header_.size());
        if (number != 0 && number + 1 == table_.size_ && contains(summary_labels, label_key(trimmed(row.front())))) {
            throw Error(excerpt(row.front()) +
                        " could label a summary of the rows above: delete the row, or move it up");
        }
        for (const std::size_t column : unnamed_columns_) {
            if (column_ = column; !trimmed(row[column]).empty()) {
                throw Error("this column has a value and no name");
            }
        }
        if (column_ = id_column_; has_references_ && id_column_ != no_column && !row[id_column_].empty()) {
            add_id(row[id_column_], number, rows.share());
        }
        is_kept_ = rows.share().keeps(number);
        for (std::size_t nth = 0; nth < given_.size(); ++nth) {
            if (is_present(given_[nth], row)) {
                std::byte* const value = rows.add(nth);
                for (const Cell& cell : given_[nth].cells) {
                    column_ = cell.column;
                    read_cell(cell, row[cell.column], value);
                }
            }
        }
    }

    /// Ranks split the ids between them, to look for one that comes twice.
    void add_id(const std::string& text, std::size_t number, const detail::TableShare& share) {
        std::string key = id_key(text);
        const bool is_own = share.ranks == 1 || detail::mix_key(0, key) % share.ranks == share.rank;
        if (is_own && !ids_.try_emplace(std::move(key), number).second) {
            throw Error(excerpt(text) + " is the id of an earlier row too");
        }
    }

    /// In place of those, it keeps the ids that its own rows refer to.
    void find_named_rows() {
        ids_.clear();
        std::ranges::for_each(references_, [this](const Reference& reference) { ids_.emplace(reference.id, no_row); });
        each_numbered_row([this](const Row& row, std::size_t number) {
            if (const auto named = id_column_ < row.size() ? ids_.find(id_key(row[id_column_])) : ids_.end();
                named != ids_.end()) {
                named->second = number;
            }
        });
        std::erase_if(ids_, [](const auto& named) { return named.second == no_row; });
    }

    bool is_present(const Given& given, const Row& row) {
        // R writes NA for an empty cell. Among nothing but text, it is a word.
        const bool is_text = std::ranges::all_of(given.cells, &Column::is_text, &Cell::meaning);
        const auto is_blank = [&](const Cell& cell) {
            const std::string_view text = trimmed(row[cell.column]);
            return text.empty() || (text == "NA" && !is_text);
        };
        if (std::ranges::all_of(given.cells, is_blank)) {
            return false;
        }
        column_ = given.cells.front().column;
        std::byte flag{1};
        if (given.component->fields.empty()) {
            parse_field({"", 0, FieldType::boolean}, trimmed(row[column_]), &flag, false);
        }
        return flag != std::byte{};
    }

    void read_cell(const Cell& cell, std::string& text, std::byte* value) {
        const std::optional<FlatField>& field = cell.meaning->field;
        if (!field) {
            return;
        }
        if (!field->number) {
            if (text.find("\uFFFD") != std::string::npos) {
                throw Error("the text is not UTF-8: save the file in that encoding");
            }
            parse_field(*field, text_of_cell(text), value, false);
        } else if (trimmed(text).empty()) {
            throw Error("it is empty, and the component's other fields are not: give all of them, or none");
        } else if (cell.meaning->is_reference()) {
            is_kept_ ? references_.push_back({value + field->offset, id_key(text), line_, column_, field->is_id})
                     : void();
        } else {
            // With two marks it is no number, and the error should show it as it was written.
            if (std::ranges::count_if(text, [](char letter) { return letter == '.' || letter == ','; }) < 2) {
                decimals_.normalise(text, line_);
            }
            parse_field(*field, trimmed(text), value, cell.may_be_non_finite);
        }
    }

    /// pandas writes 7.0 in a column that has empty cells.
    static std::string id_key(std::string_view id) {
        id = trimmed(id);
        return std::string(id.ends_with(".0") || id.ends_with(",0") ? id.substr(0, id.size() - 2) : id);
    }

    [[nodiscard]] std::optional<std::size_t> row_named_by(const Reference& reference) const {
        const std::string& id = reference.id;
        if (const auto found = ids_.find(id); found != ids_.end()) {
            return found->second;
        }
        // A GlobalId outlives its entity, and is written as it is.
        if (reference.is_global_id && (id == "0" || (id_column_ != no_column && parse_count(id)))) {
            return std::nullopt;
        }
        if (id != "-1" && id_column_ == no_column) {
            throw Error(
                "it refers to another row, and there is no column \"entity\": add one that holds the rows' ids");
        }
        if (id != "-1") {
            throw Error(excerpt(id) + " is in no row of the column \"entity\": name one that is, or -1 for none");
        }
        return std::nullopt;
    }

    const CsvTable& table_;
    std::vector<ComponentColumns> components_;
    std::vector<Given> given_;
    std::size_t id_column_ = no_column;
    bool has_references_ = false;
    std::vector<std::size_t> unnamed_columns_;
    Decimals decimals_;
    std::unordered_map<std::string, std::size_t> ids_;
    std::vector<Reference> references_;
    /// Whether this rank keeps the present row.
    bool is_kept_ = true;
    /// Where an error would be.
    std::size_t line_;
    std::size_t column_ = no_column;
};

CsvTable::CsvTable(const Input& input, const Types& types) : input_(input) {
    find_header(types);
    each_row([this](Row& /*row*/, std::size_t /*line*/) { ++size_; });
}

// It is the line that names the most columns. What comes before it is a title.
void CsvTable::find_header(const Types& types) {
    constexpr std::size_t most_title_lines = 100;
    constexpr std::size_t most_names_tried = 64;
    const std::vector<ComponentColumns> components = columns_of(types);
    const auto is_known = [&](const std::string& name) {
        return is_id_column(name) || (!name.empty() && !is_number(name) && !columns_named(components, name).empty());
    };
    std::ptrdiff_t most_known = -1;
    const std::vector<NumberedLine> top = top_lines(input_, most_title_lines);
    for (std::size_t nth = 0; nth < top.size() && top[nth].number <= most_title_lines; ++nth) {
        const std::string_view line = top[nth].text;
        const std::string_view below = nth + 1 < top.size() ? std::string_view(top[nth + 1].text) : "";
        const char likeliest = separator_of(line);
        for (const char separator : {likeliest == ' ' ? ',' : likeliest, ',', ';', '\t', '|'}) {
            Row header = header_in(line, below, separator);
            const std::ptrdiff_t known =
                std::ranges::count_if(std::span(header).first(std::min(header.size(), most_names_tried)), is_known);
            if (known > most_known) {
                most_known = known;
                header_line_ = top[nth].number;
                separator_ = separator;
                header_ = std::move(header);
            }
        }
    }
    if (filled_size(header_) == 0) {
        throw Error(input_.path() + " has no header: start it with a line that names the columns, such as Position.x");
    }
}

void CsvTable::each_row(const std::function<void(Row&, std::size_t)>& visit) const {
    LineReader lines = input_.lines();
    while (lines.number() < header_line_ && lines.next()) {
    }
    CsvReader reader(std::move(lines), separator_, {}, QuotedText::exact);
    for (Row row; naming_line(input_.path(), reader, [&] { return reader.next(row); });) {
        // A row of data that starts like a comment has more cells than its first.
        if (!has_comment_mark(row.front(), table_comment_marks) || filled_size(row) > 1 || filled_size(header_) == 1) {
            visit(row, reader.line_number());
        }
    }
}

void CsvTable::spawn(World& world, const Types& types, const std::function<bool(const Column&)>& may_be_non_finite,
                     std::vector<Entity>* handles) const {
    Parser(*this, types, may_be_non_finite).spawn(world, handles);
}

Types populated_types(World& world) {
    Types types = stored_types(world);
    if (const detail::Staging* const staging = detail::storage_of(world).staging.get()) {
        for (const detail::TypeInfo* type : staging->shared_types) {
            add_types(types, {ComponentType(*type)});
        }
    }
    return types;
}

std::vector<Entity> read_table(World& world, const std::string& path, const std::vector<ComponentType>& types) {
    Types known = populated_types(world);
    add_types(known, types);
    add_types(known, {ComponentType::of<SwitchedOff>()});
    const detail::Staging* const staging = detail::storage_of(world).staging.get();
    const Input input = staging != nullptr ? Input(path, staging->rank, staging->ranks) : Input(path);
    std::vector<Entity> entities;
    CsvTable(input, known).spawn(world, known, [](const Column& /*column*/) { return true; }, &entities);
    return entities;
}

} // namespace shoal::harness
