#include "files.hpp"

#include <shoal/kernel/error.hpp>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace shoal::detail {
namespace {

constexpr std::string_view own_descriptors = "/proc/self/fd/";

void check_call(bool succeeded) {
    if (!succeeded) {
        throw Error(std::generic_category().message(errno));
    }
}

void require_regular(const struct stat& status) {
    if (!S_ISREG(status.st_mode)) {
        throw Error(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
    }
}

/// Renaming would replace a symbolic link, rather than the file that it leads to.
std::filesystem::path behind_links(std::filesystem::path path) {
    constexpr int most_links = 40;
    std::error_code error;
    for (int links = 0; links < most_links && std::filesystem::is_symlink(path, error); ++links) {
        path = path.parent_path() / std::filesystem::read_symlink(path, error);
    }
    return path;
}

} // namespace

Descriptor::~Descriptor() {
    if (number_ >= 0) {
        close(number_);
    }
}

bool Descriptor::open(const std::string& path, int flags) noexcept {
    number_ = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    return number_ >= 0;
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

void ReplacingFile::take_temporary_name(const auto& create) {
    for (unsigned number = 0; temporary_name_.empty(); ++number) {
        std::string name = folder_ + "/shoal-" + std::to_string(getpid()) + '-' + std::to_string(number) + ".partial";
        if (create(name)) {
            temporary_name_ = std::move(name);
        } else {
            check_call(errno == EEXIST);
        }
    }
}

ReplacingFile::ReplacingFile(const std::string& path) : path_(behind_links(path)) {
    if (path.empty()) {
        throw Error("the path is empty");
    }
    const std::filesystem::path folder = std::filesystem::path(path_).parent_path();
    folder_ = folder.empty() ? "." : folder.string();
    struct stat old{};
    const bool replaces = stat(path_.c_str(), &old) == 0;
    check_call(replaces || errno == ENOENT);
    if (replaces) {
        require_regular(old);
    }
#ifdef O_TMPFILE
    if (access(std::string(own_descriptors).c_str(), X_OK) == 0) {
        file_.open(folder_, O_WRONLY | O_TMPFILE);
    }
#endif
    if (file_.get() < 0) {
        take_temporary_name([this](const std::string& name) { return file_.open(name, O_WRONLY | O_CREAT | O_EXCL); });
    }
    if (replaces) {
        fchmod(file_.get(), old.st_mode & 0777U); // Some file systems have no permissions.
    }
}

ReplacingFile::~ReplacingFile() {
    if (!temporary_name_.empty()) {
        unlink(temporary_name_.c_str());
    }
}

void ReplacingFile::write(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
        check_call(count >= 0 || errno == EINTR);
        bytes = bytes.subspan(count > 0 ? count : 0);
    }
}

void ReplacingFile::commit() {
    check_call(fsync(file_.get()) == 0);
    const std::string nameless = std::string(own_descriptors) + std::to_string(file_.get());
    take_temporary_name([&](const std::string& name) {
        return linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
    check_call(rename(temporary_name_.c_str(), path_.c_str()) == 0);
    temporary_name_.clear();
    if (Descriptor folder; folder.open(folder_, O_RDONLY | O_DIRECTORY)) {
        fsync(folder.get()); // Without it a power cut may bring the old file back, which is whole too.
    }
}

} // namespace shoal::detail
