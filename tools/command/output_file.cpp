#include "command/output_file.hpp"

#include <shoal/kernel/error.hpp>

#include <filesystem>

namespace shoal::command {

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

OutputFile::OutputFile(std::string path, bool appends)
    : path_(std::move(path)), file_(path_, std::ios::binary | (appends ? std::ios::app : std::ios::trunc)) {
    check();
    std::error_code not_regular;
    is_continued_ = std::filesystem::file_size(path_, not_regular) != 0 && !not_regular;
}

void OutputFile::flush() {
    file_.write(pending_.data(), static_cast<std::streamsize>(pending_.size())).flush();
    pending_.clear();
    check();
}

void OutputFile::check() const {
    if (!file_) {
        throw Error("can't write " + path_ + ": " + std::generic_category().message(errno));
    }
}

} // namespace shoal::command
