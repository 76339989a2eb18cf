#pragma once

#include <fmt/format.h>

#include <fstream>
#include <string>

namespace shoal::command {

/// Whether both paths lead to one regular file, which need not exist yet.
[[nodiscard]] bool is_same_file(const std::string& a, const std::string& b);

/// Each function throws, naming the file and the cause, if it can't write.
class OutputFile {
public:
    explicit OutputFile(std::string path, bool appends = false);

    template <class... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(pending_), format, std::forward<Args>(args)...);
        if (pending_.size() >= most_pending) {
            flush();
        }
    }

    /// What is not flushed is never written.
    void flush();
    /// It had contents before it was opened.
    [[nodiscard]] bool is_continued() const noexcept { return is_continued_; }

private:
    static constexpr std::size_t most_pending = 65'536;

    void check() const;

    std::string path_;
    std::ofstream file_;
    fmt::memory_buffer pending_;
    bool is_continued_ = false;
};

} // namespace shoal::command
