#include "harness/run_journal.hpp"

#include "formats/text/csv.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace shoal::harness {
namespace {

void restore_result(const nlohmann::json& line, RunResult& result) {
    Statistics statistics;
    for (const nlohmann::json& pair : line.at("statistics")) {
        statistics.emplace_back(pair.at(0), parse_all<double>(pair.at(1).get<std::string>()).value_or(NAN));
    }
    result.statistics = std::move(statistics);
    result.hash = line.contains("hash") ? std::optional(line.at("hash").get<std::uint64_t>()) : std::nullopt;
    result.status = RunResult::Status::finished;
}

std::string rearranged(const RunTable& table, const Row& names) {
    const Row own = split_row(table.header, ',');
    std::string rows;
    CsvReader reader(LineReader(table.rows), ',', {}, QuotedText::exact);
    for (Row row; reader.next(row); rows.back() = '\n') {
        for (const std::string& name : names) {
            const auto column = static_cast<std::size_t>(std::ranges::find(own, name) - own.begin());
            rows += (column < row.size() ? quoted_if_needed(row[column]) : "") + ',';
        }
    }
    return rows;
}

} // namespace

RunJournal::RunJournal(std::string path, const std::string& ensemble, std::vector<RunResult>& results)
    : path_(std::move(path)) {
    try {
        if (path_.empty()) {
            file_.adopt(memfd_create("shoal-runs", MFD_CLOEXEC));
        }
        detail::check_call(path_.empty() ? file_.is_open() : file_.open(path_, O_RDWR | O_CREAT));
        lock_for_this_run(file_);
        read_runs(ensemble, results);
    } catch (const Error& error) {
        throw Error("can't keep the finished runs in " + path_ + ": " + error.what());
    }
    if (size_ == 0) {
        append(ensemble);
    }
}

RunJournal::~RunJournal() {
    if (lines_.empty()) {
        unlink(path_.c_str());
    }
}

void RunJournal::read_runs(const std::string& ensemble, std::vector<RunResult>& results) {
    std::ifstream old(path_, std::ios::binary);
    std::string text;
    if (!std::getline(old, text) || (old.eof() && ensemble.starts_with(text))) {
        return;
    }
    if (text != ensemble) {
        throw Error("it holds those of an ensemble with other flags or another build. Carry that on, delete this file, "
                    "or give --stats another name");
    }
    for (size_ = text.size() + 1; std::getline(old, text) && !old.eof(); size_ += text.size() + 1) {
        try {
            const auto line = nlohmann::json::parse(text);
            const std::size_t run = line.at("run");
            restore_result(line, results.at(run));
            lines_[run] = {size_, text.size()};
        } catch (const std::exception&) {
            return;
        }
    }
}

void RunJournal::append(const std::string& line) {
    try {
        const auto end = static_cast<off_t>(size_);
        detail::check_call(ftruncate(file_.get(), end) == 0 && lseek(file_.get(), end, SEEK_SET) == end);
        const std::string whole = line + '\n';
        file_.write(std::as_bytes(std::span(whole)));
    } catch (const Error& error) {
        throw Error("can't write " + path_ + ": " + error.what());
    }
    size_ += line.size() + 1;
}

void RunJournal::add(std::size_t run, const RunResult& result, const RunTable& table) {
    using Json = nlohmann::json;
    Json line{{"run", run}, {"header", table.header}, {"rows", table.rows}, {"statistics", Json::array()}};
    if (result.hash) {
        line["hash"] = *result.hash;
    }
    for (const auto& [name, value] : result.statistics) {
        line["statistics"].push_back(Json::array({name, fmt::format("{}", value)}));
    }
    const std::uint64_t offset = size_;
    append(line.dump(-1, ' ', false, Json::error_handler_t::replace));
    lines_[run] = {offset, size_ - offset - 1};
}

// Runs differ in their columns if one starts with a component that another lacks.
void RunJournal::write_table(OutputFile& out) const {
    std::string header;
    Row names;
    each_table([&](const RunTable& table) {
        const bool is_first = header.empty();
        header = is_first ? table.header : header;
        for (const std::string& name : is_first || table.header != header ? split_row(table.header, ',') : Row{}) {
            if (is_first || !contains(names, name)) {
                header += is_first ? "" : ',' + text_cell(text_of_cell(name));
                names.push_back(name);
            }
        }
    });
    out.write(header + '\n');
    each_table(
        [&](const RunTable& table) { out.write(table.header == header ? table.rows : rearranged(table, names)); });
}

void RunJournal::each_table(const std::function<void(const RunTable&)>& visit) const {
    for (const auto& [run, place] : lines_) {
        std::string text(place.size, 0);
        detail::check_call(std::cmp_equal(
            pread(file_.get(), text.data(), text.size(), static_cast<off_t>(place.offset)), text.size()));
        const auto line = nlohmann::json::parse(text);
        visit({line.at("header"), line.at("rows")});
    }
}

} // namespace shoal::harness
