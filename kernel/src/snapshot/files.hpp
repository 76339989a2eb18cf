#pragma once

// The operating system's side of a snapshot. Errors name the cause, and leave the path to the caller.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace shoal::detail {

class Descriptor {
public:
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    /// False, with `errno` set, if it fails. A new file gets the usual permissions.
    bool open(const std::string& path, int flags) noexcept;
    [[nodiscard]] int get() const noexcept { return number_; }

private:
    int number_ = -1;
};

class InputFile {
public:
    explicit InputFile(const std::string& path);

    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
    void read(std::uint64_t position, std::span<std::byte> bytes) const;

private:
    Descriptor file_;
    std::uint64_t size_ = 0;
};

/// Takes the place of the file at a path in one step. Until then it has no name, if the file system can do that, so a
/// killed process leaves nothing behind.
class ReplacingFile {
public:
    explicit ReplacingFile(const std::string& path);
    ReplacingFile(const ReplacingFile&) = delete;
    ReplacingFile& operator=(const ReplacingFile&) = delete;
    ~ReplacingFile();

    void write(std::span<const std::byte> bytes) const;
    void commit();

private:
    /// `create(name)` returns false, with `errno` set, if it fails.
    void take_temporary_name(const auto& create);

    std::string path_;
    std::string folder_;
    /// Empty while it has none.
    std::string temporary_name_;
    Descriptor file_;
};

} // namespace shoal::detail
