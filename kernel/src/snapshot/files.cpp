#include "files.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace shoal::detail {
namespace {

constexpr std::string_view own_descriptors = "/proc/self/fd/";

void require_regular(const struct stat& status) {
    if (!S_ISREG(status.st_mode)) {
        throw Error(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
    }
}

/// Renaming asks only for the right to write to the folder, so it would pass over the file's own protection.
void require_replaceable(const std::string& path, const struct stat& file, const std::string& folder) {
    require_regular(file);
    const bool has_write_bit = (file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) != 0; // Access is never denied to root.
    if (!has_write_bit || faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
        throw Error("it is read-only: make it writable, or name another file");
    }
    const uid_t user = geteuid();
    if (struct stat around{}; stat(folder.c_str(), &around) == 0 && (around.st_mode & S_ISVTX) != 0 && user != 0 &&
                              user != file.st_uid && user != around.st_uid) {
        throw Error("in this folder only its owner may replace it: name another file");
    }
}

} // namespace

// Each call may fail, since some file systems have no such thing and only root may give a file away.
void copy_access_rights(const std::string& path, const Descriptor& to) {
    const int file = to.get();
    struct stat old{};
    if (stat(path.c_str(), &old) != 0) {
        return;
    }
    constexpr const char* access_list = "system.posix_acl_access";
    std::vector<char> entries(65'536);
    if (const ssize_t size = getxattr(path.c_str(), access_list, entries.data(), entries.size()); size > 0) {
        fsetxattr(file, access_list, entries.data(), size, 0);
    } else {
        fremovexattr(file, access_list); // The folder may have handed one down.
    }
    mode_t mode = old.st_mode & 0777U;
    if (fchown(file, old.st_uid, old.st_gid) != 0 && fchown(file, static_cast<uid_t>(-1), old.st_gid) != 0) {
        mode = (mode & 0707U) | ((mode & 07U) << 3U); // The new group gains nothing over other users.
    }
    fchmod(file, mode);
}

void check_call(bool succeeded) {
    if (!succeeded) {
        throw Error(std::generic_category().message(errno));
    }
}

std::string behind_links(const std::string& path) {
    constexpr int most_links = 40;
    std::filesystem::path file = path;
    std::error_code error;
    for (int links = 0; links < most_links && std::filesystem::is_symlink(file, error); ++links) {
        file = file.parent_path() / std::filesystem::read_symlink(file, error);
    }
    return file;
}

Descriptor::~Descriptor() {
    if (is_open()) {
        close(number_);
    }
}

bool Descriptor::open(const std::string& path, int flags) noexcept {
    number_ = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    return is_open();
}

void Descriptor::duplicate(int other) {
    number_ = fcntl(other, F_DUPFD_CLOEXEC, 0);
    check_call(is_open());
}

bool Descriptor::is_at(const std::string& path) const noexcept {
    struct stat own{};
    struct stat named{};
    return fstat(number_, &own) == 0 && stat(path.c_str(), &named) == 0 && own.st_dev == named.st_dev &&
           own.st_ino == named.st_ino;
}

void Descriptor::write(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(number_, bytes.data(), bytes.size());
        check_call(count >= 0 || errno == EINTR);
        bytes = bytes.subspan(count > 0 ? count : 0);
        unsent_ += count > 0 ? count : 0;
    }
    // The disk then works alongside, which shortens the wait at the end. It is only a hint, and a pipe refuses it.
    if (constexpr std::uint64_t stretch = 8U << 20U; unsent_ >= stretch) {
        sync_file_range(number_, 0, 0, SYNC_FILE_RANGE_WRITE);
        unsent_ = 0;
    }
}

void Descriptor::write_and_sync(std::uint64_t position, std::span<const std::vector<std::byte>> pieces) const {
    check_call(lseek(number_, static_cast<off_t>(position), SEEK_SET) >= 0);
    std::ranges::for_each(pieces, [this](const std::vector<std::byte>& piece) { write(piece); });
    check_call(fsync(number_) == 0);
}

InputFile::InputFile(const std::string& path) {
    struct stat status{};
    check_call(file_.open(path, O_RDONLY | O_NONBLOCK) && fstat(file_.get(), &status) == 0);
    require_regular(status);
    size_ = static_cast<std::uint64_t>(status.st_size);
}

void InputFile::read(std::uint64_t position, std::span<std::byte> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count =
            pread(file_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(position + done));
        if (count == 0) {
            throw Error("it was cut short while it was being read");
        }
        check_call(count > 0 || errno == EINTR);
        done += count > 0 ? count : 0;
    }
}

std::string ReplacingFile::unused_name(std::string_view ending, const auto& create) const {
    for (unsigned number = 0;; ++number) {
        std::string name = folder_ + "/shoal-" + std::to_string(getpid()) + '-' + std::to_string(number);
        if (create(name.append(ending))) {
            return name;
        }
        check_call(errno == EEXIST);
    }
}

// Renaming would replace a symbolic link, rather than the file that it leads to.
ReplacingFile::ReplacingFile(const std::string& path, bool is_shared) : path_(behind_links(path)) {
    if (path.empty()) {
        throw Error("the path is empty");
    }
    const std::filesystem::path folder = std::filesystem::path(path_).parent_path();
    folder_ = folder.empty() ? "." : folder.string();
    struct stat old{};
    const bool replaces = stat(path_.c_str(), &old) == 0;
    check_call(replaces || errno == ENOENT);
    if (replaces) {
        require_replaceable(path_, old, folder_);
    }
    if (is_shared) {
        const std::string name = path_ + ".partial";
        unlink(name.c_str());
        check_call(file_.open(name, O_WRONLY | O_CREAT | O_EXCL));
        temporary_name_ = name;
    }
#ifdef O_TMPFILE
    if (!is_shared && access(std::string(own_descriptors).c_str(), X_OK) == 0) {
        file_.open(folder_, O_WRONLY | O_TMPFILE);
    }
#endif
    if (!file_.is_open()) {
        temporary_name_ = unused_name(
            ".partial", [this](const std::string& name) { return file_.open(name, O_WRONLY | O_CREAT | O_EXCL); });
    }
    if (replaces) {
        copy_access_rights(path_, file_);
    }
}

ReplacingFile::~ReplacingFile() {
    if (!temporary_name_.empty()) {
        unlink(temporary_name_.c_str());
    }
    // If both names still lead to the old file, renaming leaves both.
    if (!name_of_old_.empty() && rename(name_of_old_.c_str(), path_.c_str()) == 0) {
        unlink(name_of_old_.c_str());
    }
}

void ReplacingFile::publish() {
    if (access(path_.c_str(), F_OK) == 0) {
        // A second name keeps the path filled at every moment, but some file systems have no hard links.
        name_of_old_ = unused_name(".old", [this](const std::string& name) {
            return link(path_.c_str(), name.c_str()) == 0 ||
                   (errno != EEXIST && rename(path_.c_str(), name.c_str()) == 0);
        });
    }
    take_path();
}

void ReplacingFile::commit() {
    if (!has_path_) {
        take_path();
    }
    if (!name_of_old_.empty()) {
        unlink(name_of_old_.c_str());
        name_of_old_.clear();
    }
}

void ReplacingFile::take_path() {
    check_call(fsync(file_.get()) == 0);
    if (temporary_name_.empty()) {
        const std::string nameless = std::string(own_descriptors) + std::to_string(file_.get());
        temporary_name_ = unused_name(".partial", [&](const std::string& name) {
            return linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
        });
    }
    check_call(rename(temporary_name_.c_str(), path_.c_str()) == 0);
    temporary_name_.clear();
    has_path_ = true;
    if (Descriptor folder; folder.open(folder_, O_RDONLY | O_DIRECTORY)) {
        fsync(folder.get()); // Without it a power cut may bring the old file back, which is whole too.
    }
}

} // namespace shoal::detail
