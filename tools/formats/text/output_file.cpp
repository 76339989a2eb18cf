#include "formats/text/output_file.hpp"

#include "formats/text/twin_file.hpp"

#include <shoal/kernel/error.hpp>

#include <filesystem>
#include <optional>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace shoal::harness {
namespace {

using detail::check_call;

/// Opens `stream` only if the path is a pipe, a device or the command's own output.
void open_stream(const std::string& path, detail::Descriptor& stream) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0) {
        return;
    }
    // Output that a shell has sent to a file must share one position with the summary, and must not be replaced.
    for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
        if (struct stat own{}; fstat(standard, &own) == 0 && own.st_dev == file.st_dev && own.st_ino == file.st_ino) {
            stream.duplicate(standard);
            return;
        }
    }
    if (!S_ISREG(file.st_mode)) {
        check_call(stream.open(path, O_WRONLY));
    }
}

} // namespace

// Some file systems have no locks, which is no reason to stop.
void lock_for_this_run(const detail::Descriptor& file) {
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        throw Error("another run is writing it: stop that run, or name another file");
    }
}

bool is_same_file(const std::string& a, const std::string& b) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (fs::exists(a, error)) {
        return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
    }
    const auto resolved = [&error](const std::string& path) {
        return fs::weakly_canonical(fs::absolute(detail::behind_links(path), error), error);
    };
    return resolved(a) == resolved(b) && !error;
}

struct OutputFile::Destination {
    detail::Descriptor stream;
    /// This is open from the call of `claim` on.
    detail::Descriptor old_file;
    std::optional<detail::ReplacingFile> new_file;
    /// Set while readers can see the file grow. It ends first, and so leaves the file under its own name.
    std::optional<TwinFile> twin;

    [[nodiscard]] const detail::Descriptor& get() const noexcept {
        if (new_file) {
            return new_file->descriptor();
        }
        return stream.is_open() ? stream : old_file;
    }

    [[nodiscard]] bool cut_to(std::uint64_t size) const noexcept {
        const auto end = static_cast<off_t>(size);
        return !stream.is_open() && ftruncate(get().get(), end) == 0 && lseek(get().get(), end, SEEK_SET) == end;
    }
};

void OutputFile::naming_file(const auto& action) const {
    try {
        action();
    } catch (const Error& error) {
        throw Error("can't write " + path_ + ": " + error.what());
    }
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), destination_(std::make_unique<Destination>()) {
    naming_file([this] {
        open_stream(path_, destination_->stream);
        if (!is_stream()) {
            destination_->new_file.emplace(path_);
        }
    });
}

OutputFile::~OutputFile() = default;

bool OutputFile::is_stream() const noexcept { return destination_->stream.is_open(); }

void OutputFile::flush() {
    write_pending(true);
    if (auto& twin = destination_->twin) {
        naming_file([&twin] { twin->hide(); });
    }
    if (hides_ && written_size_ != flushed_size_) {
        naming_file([this] {
            check_call(pwrite(destination_->get().get(), &hidden_byte_, 1, static_cast<off_t>(flushed_size_)) == 1);
        });
    }
    flushed_size_ = written_size_;
}

void OutputFile::sync() {
    flush();
    naming_file([this] { check_call(is_stream() || fdatasync(destination_->get().get()) == 0); });
    if (auto& twin = destination_->twin) {
        naming_file([&] { twin->sync(flushed_size_); });
    }
}

void OutputFile::commit() {
    flush();
    if (auto& file = destination_->new_file) {
        naming_file([&file] { file->commit(); });
    }
}

void OutputFile::claim() {
    if (auto& file = destination_->new_file) {
        naming_file([&] {
            if (destination_->old_file.open(path_, O_WRONLY)) {
                lock_for_this_run(destination_->old_file);
            }
            lock_for_this_run(file->descriptor());
        });
    }
}

void OutputFile::publish() {
    flush();
    if (auto& file = destination_->new_file) {
        naming_file([&file] { file->publish(); });
    }
    start_twin();
}

void OutputFile::start_twin() {
    if (!is_stream() && !hides_) {
        destination_->twin.emplace(path_);
    }
}

void OutputFile::continue_at(std::uint64_t size) {
    destination_->new_file.reset();
    naming_file([&] { check_call(destination_->cut_to(size)); });
    written_size_ = flushed_size_ = size;
    start_twin();
}

void OutputFile::write(std::string_view bytes) {
    if (hides_ && written_size_ == flushed_size_ && pending_.size() == 0 && !bytes.empty()) {
        hidden_byte_ = bytes.front();
        pending_.push_back('\n');
        bytes.remove_prefix(1);
    }
    if (pending_.size() + bytes.size() >= most_pending) {
        write_pending();
    }
    bytes.size() < most_pending ? pending_.append(bytes) : write_through(bytes, false);
}

void OutputFile::write_pending(bool ends_record) {
    write_through({pending_.data(), pending_.size()}, ends_record);
    pending_.clear();
}

void OutputFile::write_through(std::string_view bytes, bool ends_record) {
    constexpr std::uint64_t page = 4096;
    // A record that is written at once within one page can't be torn.
    const bool may_tear = !ends_record || (flushed_size_ % page) + bytes.size() > page;
    try {
        naming_file([&] {
            if (destination_->twin && may_tear && !bytes.empty()) {
                destination_->twin->show(flushed_size_);
            }
            destination_->get().write(std::as_bytes(std::span(bytes)));
        });
    } catch (const Error&) {
        pending_.clear();
        written_size_ = flushed_size_;
        static_cast<void>(destination_->cut_to(flushed_size_)); // If this fails too, resuming cuts it.
        if (destination_->twin) {
            destination_->twin.emplace(path_); // A new one takes no room, which the checkpoint may need.
        }
        throw;
    }
    written_size_ += bytes.size();
}

} // namespace shoal::harness
