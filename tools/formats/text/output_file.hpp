#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <string>

namespace shoal::detail {
class Descriptor;
} // namespace shoal::detail

namespace shoal::harness {

/// Throws if another run has locked the file.
void lock_for_this_run(const detail::Descriptor& file);

/// Whether both paths lead to one regular file, which need not exist yet.
[[nodiscard]] bool is_same_file(const std::string& a, const std::string& b);

/// A file that a program writes. An old file at its path stays as it was unless `commit` or `continue_at` is called.
/// A pipe, a device and the program's own standard output are streams, which are written directly. Each function
/// throws, naming the file and the cause, if it can't write.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    [[nodiscard]] const std::string& path() const noexcept { return path_; }
    [[nodiscard]] bool is_stream() const noexcept;

    template <class... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(pending_), format, std::forward<Args>(args)...);
        if (pending_.size() >= most_pending) {
            write_pending();
        }
    }

    void write(std::string_view bytes);

    /// Hands all that was printed to the system. A write that fails takes back what came after the last flush.
    void flush();
    /// Flushes, and waits for the disk.
    void sync();
    void commit();

    // The calls below are for a file that others read while it grows. Each is made at most once. What lies between
    // two flushes is a record, and neither a reader nor a kill finds a part of one.

    /// Throws if another run has claimed the file.
    void claim();
    /// Shows the new file at the path. Without a `commit`, the destructor puts an old one back.
    void publish();
    /// Cuts the old file to this size, and adds to it in place.
    void continue_at(std::uint64_t size);
    /// From now on, what is written starts with an empty line in place of its first byte until it is flushed. That
    /// hides it from readers that stop at an empty line, even after a kill, and so needs no `TwinFile`.
    void hide_until_flushed() noexcept { hides_ = !is_stream(); }

private:
    struct Destination;

    static constexpr std::size_t most_pending = 1U << 20U;

    void start_twin();
    void write_pending(bool ends_record = false);
    void write_through(std::string_view bytes, bool ends_record);
    void naming_file(const auto& action) const;

    std::string path_;
    std::unique_ptr<Destination> destination_;
    fmt::memory_buffer pending_;
    std::uint64_t written_size_ = 0;
    std::uint64_t flushed_size_ = 0;
    bool hides_ = false;
    char hidden_byte_ = 0;
};

} // namespace shoal::harness
