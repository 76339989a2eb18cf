#include "command/output_file.hpp"

#include <shoal/kernel/error.hpp>

#include <filesystem>

namespace shoal::command {
namespace {

bool is_absent(const std::filesystem::path& path) {
    std::error_code unknown;
    return std::filesystem::symlink_status(path, unknown).type() == std::filesystem::file_type::not_found;
}

} // namespace

bool is_same_file(const std::string& a, const std::string& b) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (fs::exists(a, error)) {
        return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
    }
    const auto resolved = [&error](const std::string& path) {
        return fs::weakly_canonical(fs::absolute(path, error), error);
    };
    return resolved(a) == resolved(b) && !error;
}

OutputFile::OutputFile(const std::string& path)
    : path_(path), is_new_(is_absent(path_)), file_(path_, std::ios::binary | std::ios::app) {
    check();
    committed_size_ = size();
}

OutputFile::~OutputFile() {
    file_.close();
    std::error_code ignored;
    if (is_new_) {
        std::filesystem::remove(path_, ignored);
    } else if (size() > committed_size_) {
        std::filesystem::resize_file(path_, committed_size_, ignored);
    }
}

void OutputFile::make_empty() {
    if (size() != 0) {
        std::filesystem::resize_file(path_, 0);
    }
    committed_size_ = 0;
}

void OutputFile::commit() {
    write_pending();
    committed_size_ = size();
    is_new_ = false;
}

void OutputFile::write_pending() {
    file_.write(pending_.data(), static_cast<std::streamsize>(pending_.size())).flush();
    pending_.clear();
    check();
}

void OutputFile::check() const {
    if (!file_) {
        throw Error("can't write " + path_.string() + ": " + std::generic_category().message(errno));
    }
}

std::uintmax_t OutputFile::size() const noexcept {
    std::error_code not_regular;
    const std::uintmax_t bytes = std::filesystem::file_size(path_, not_regular);
    return not_regular ? 0 : bytes;
}

} // namespace shoal::command
