#include "formats/text/twin_file.hpp"

#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace shoal::harness {

TwinFile::TwinFile(const std::string& path) : path_(detail::behind_links(path)) {
    const std::filesystem::path file = path_;
    hidden_path_ = file.parent_path() / ('.' + file.filename().string() + ".shoal-twin");
    spare_path_ = hidden_path_ + '2';
    unlink(hidden_path_.c_str());
    unlink(spare_path_.c_str());
}

TwinFile::~TwinFile() {
    if (copy_.is_open()) {
        static_cast<void>(is_shown_ && swap_names());
        unlink(hidden_path_.c_str());
    }
}

bool TwinFile::create() {
    if ((!original_.is_open() && !original_.open(path_, O_RDONLY)) ||
        !copy_.open(hidden_path_, O_WRONLY | O_CREAT | O_EXCL)) {
        return false;
    }
    detail::copy_access_rights(path_, copy_);
    flock(copy_.get(), LOCK_EX | LOCK_NB); // Another run must find it claimed too.
    return true;
}

void TwinFile::catch_up(std::uint64_t size) {
    while (size_ < size) {
        auto from = static_cast<off_t>(size_);
        const ssize_t count = sendfile(copy_.get(), original_.get(), &from, size - size_);
        detail::check_call(count > 0 || (count < 0 && errno == EINTR));
        size_ = static_cast<std::uint64_t>(from);
    }
}

// Network file systems can't exchange two names, but can do it in three steps.
bool TwinFile::swap_names() const noexcept {
    return renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, hidden_path_.c_str(), RENAME_EXCHANGE) == 0 ||
           (link(path_.c_str(), spare_path_.c_str()) == 0 && rename(hidden_path_.c_str(), path_.c_str()) == 0 &&
            rename(spare_path_.c_str(), hidden_path_.c_str()) == 0);
}

void TwinFile::show(std::uint64_t size) {
    // If the user has moved or replaced the file, its old name is no longer this run's to swap.
    if (!is_shown_ && (copy_.is_open() || create()) && original_.is_at(path_)) {
        catch_up(size);
        is_shown_ = swap_names();
    }
}

void TwinFile::hide() {
    if (is_shown_) {
        detail::check_call(swap_names());
        is_shown_ = false;
    }
}

void TwinFile::sync(std::uint64_t size) {
    if (copy_.is_open() || create()) {
        catch_up(size);
        // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): `create` has opened it.
        detail::check_call(fdatasync(copy_.get()) == 0);
    }
}

} // namespace shoal::harness
