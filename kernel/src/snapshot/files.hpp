#pragma once

// The operating system's side of a snapshot, and of the command's other files. Errors name the cause, and leave the
// path to the caller.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::detail {

/// Throws what `errno` says, unless the call succeeded.
void check_call(bool succeeded);

/// The file that a path names once its symbolic links are followed. It need not exist.
[[nodiscard]] std::string behind_links(const std::string& path);

class Descriptor {
public:
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    /// False, with `errno` set, if it fails. A new file gets the usual permissions.
    bool open(const std::string& path, int flags) noexcept;
    /// Takes over an open one. It must have none yet.
    void adopt(int number) noexcept { number_ = number; }
    /// Shares another descriptor's file, and its position there.
    void duplicate(int other);
    [[nodiscard]] int get() const noexcept { return number_; }
    [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }
    /// Whether the path leads to its file.
    [[nodiscard]] bool is_at(const std::string& path) const noexcept;

    void write(std::span<const std::byte> bytes) const;
    /// Writes from a position on, and waits for the disk.
    void write_and_sync(std::uint64_t position, std::span<const std::vector<std::byte>> pieces) const;

private:
    int number_ = -1;
    /// The bytes written since the disk was last asked to start on them.
    mutable std::uint64_t unsent_ = 0;
};

/// Gives a file the permissions of that at `path`, and its owner and group where that is allowed.
void copy_access_rights(const std::string& path, const Descriptor& to);

class InputFile {
public:
    explicit InputFile(const std::string& path);

    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
    void read(std::uint64_t position, std::span<std::byte> bytes) const;

private:
    Descriptor file_;
    std::uint64_t size_ = 0;
};

/// Takes the place of the file at a path in one step, with its permissions, and its owner and group where that is
/// allowed. Until then it has no name, if the file system can do that, so a killed process leaves nothing behind.
class ReplacingFile {
public:
    /// Changes nothing. Throws if the file is read-only, or if `commit` would have no right to replace it.
    /// With `is_shared` it has a name from the start, by which other processes can write their parts of it. What a
    /// killed process has left under that name is replaced.
    explicit ReplacingFile(const std::string& path, bool is_shared = false);
    ReplacingFile(const ReplacingFile&) = delete;
    ReplacingFile& operator=(const ReplacingFile&) = delete;
    ~ReplacingFile();

    [[nodiscard]] const Descriptor& descriptor() const noexcept { return file_; }
    [[nodiscard]] const std::string& shared_name() const noexcept { return temporary_name_; }
    void write(std::span<const std::byte> bytes) const { file_.write(bytes); }

    /// Takes the path, but sets an old file aside, which the destructor puts back unless `commit` comes first.
    void publish();
    void commit();

private:
    /// `create(name)` returns false, with `errno` set, if it fails.
    [[nodiscard]] std::string unused_name(std::string_view ending, const auto& create) const;
    void take_path();

    std::string path_;
    std::string folder_;
    /// Each is empty while there is no such file.
    std::string temporary_name_;
    std::string name_of_old_;
    bool has_path_ = false;
    Descriptor file_;
};

} // namespace shoal::detail
