#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

namespace shoal::command {

/// Whether both paths lead to one regular file, which need not exist yet.
[[nodiscard]] bool is_same_file(const std::string& a, const std::string& b);

/// Each function throws, naming the file and the cause, if it can't write.
class OutputFile {
public:
    /// It leaves what the file holds, and adds to that.
    explicit OutputFile(const std::string& path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    /// Takes back what came after the last `commit`, and a new file that never had one.
    ~OutputFile();

    void make_empty();
    /// True for a pipe or a device too.
    [[nodiscard]] bool is_empty() const noexcept { return committed_size_ == 0; }

    template <class... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(pending_), format, std::forward<Args>(args)...);
        if (pending_.size() >= most_pending) {
            write_pending();
        }
    }

    void commit();

private:
    static constexpr std::size_t most_pending = 65'536;

    void write_pending();
    void check() const;
    /// 0 for a pipe or a device.
    [[nodiscard]] std::uintmax_t size() const noexcept;

    std::filesystem::path path_;
    bool is_new_;
    std::ofstream file_;
    fmt::memory_buffer pending_;
    std::uintmax_t committed_size_ = 0;
};

} // namespace shoal::command
