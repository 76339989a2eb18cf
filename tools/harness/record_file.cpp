#include "harness/record_file.hpp"

#include <filesystem>
#include <sstream>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

namespace shoal::harness {

bool RecordFile::Reader::next() {
    if (!std::getline(file_, line_) || file_.eof()) {
        return false;
    }
    owner_.extend(prefix_, line_);
    return true;
}

RecordFile::RecordFile(std::string name, const std::string& path, Subject& subject, std::uint64_t steps_per_record)
    : name_(std::move(name)), file_(path), subject_(subject), steps_per_record_(steps_per_record) {
    file_.claim();
}

void RecordFile::examine() {
    std::error_code absent;
    if (subject_.saved_notes.empty() || file_.is_stream() || std::filesystem::file_size(file_.path(), absent) == 0 ||
        absent) {
        return;
    }
    Prefix saved;
    std::uint64_t step = 0;
    std::istringstream note(subject_.saved_note(name_));
    const bool has_note = static_cast<bool>(note >> step >> saved.lines >> std::hex >> saved.checksum);
    if (has_note && adopt(saved, step)) {
        require_header();
        return;
    }
    // An earlier resume from this checkpoint may have begun the file, and been killed before it saved another.
    Prefix opening;
    write_opening([&](std::string_view lines) { extend_by_lines(opening, lines); });
    if (adopt(opening, subject_.steps)) {
        return;
    }
    if (const std::optional<Prefix> known = has_note ? std::nullopt : recognise();
        known && adopt(*known, subject_.steps)) {
        return;
    }
    throw Error(fmt::format(
        "can't add to {}: {}. Give --{} {}a new file", file_.path(),
        has_note ? fmt::format("it is another run's, or has been changed or cut short before step {}", step)
                 : fmt::format("the snapshot has no note of it, and nothing shows it to be this run's up to step {}",
                               subject_.steps),
        name_, has_note ? "the file that was written with the snapshot, or " : ""));
}

bool RecordFile::adopt(const Prefix& expected, std::uint64_t step) {
    Reader reader(*this);
    while (reader.prefix().lines < expected.lines && reader.next()) {
    }
    const Prefix found = reader.prefix();
    if (found.lines != expected.lines || found.checksum != expected.checksum || goes_on_differently(reader)) {
        return false;
    }
    written_ = found;
    last_step_ = step;
    return true;
}

void RecordFile::start() {
    if (written_.lines == 0) {
        append([this](const TextSink& sink) { write_opening(sink); });
        file_.publish();
        return;
    }
    file_.continue_at(written_.bytes);
    if (is_due()) { // The run stopped because this record could not be written.
        add_record(0);
    }
}

bool RecordFile::is_due() const noexcept {
    return subject_.steps > last_step_ && subject_.steps % steps_per_record_ == 0;
}

void RecordFile::add_record(double seconds) {
    append([&](const TextSink& sink) { write_record(sink, seconds); });
}

void RecordFile::prepare_checkpoint(SnapshotNotes& notes) {
    file_.sync();
    notes[name_] = fmt::format("{} {} {:016x}", last_step_, written_.lines, written_.checksum);
}

void RecordFile::extend(Prefix& prefix, std::string_view line) const {
    const std::string_view timing = timing_in(line);
    const auto before = static_cast<std::size_t>(timing.data() - line.data());
    for (const std::string_view part : {line.substr(0, before), line.substr(before + timing.size())}) {
        prefix.checksum = XXH64(part.data(), part.size(), prefix.checksum);
    }
    ++prefix.lines;
    prefix.bytes += line.size() + 1;
}

void RecordFile::extend_by_lines(Prefix& prefix, std::string_view lines) const {
    for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1)) {
        extend(prefix, lines.substr(0, end));
    }
}

void RecordFile::require_header() const {
    const std::string expected = header();
    if (Reader reader(*this); !expected.empty() && (!reader.next() || reader.line() != expected)) {
        throw Error(
            fmt::format("can't add to {}: the model has other columns now. Give --{} a new file", file_.path(), name_));
    }
}

void RecordFile::append(const std::function<void(const TextSink&)>& write) {
    Prefix longer = written_;
    write([&](std::string_view lines) {
        extend_by_lines(longer, lines);
        file_.write(lines);
    });
    file_.flush();
    written_ = longer;
    last_step_ = subject_.steps;
}

} // namespace shoal::harness
