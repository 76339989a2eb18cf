#pragma once

#include "snapshot/files.hpp"

namespace shoal::harness {

/// No system call adds to a file all at once: a kill can stop it at any page. So while a record is being added, a copy
/// of the file's whole records takes its name. The copy lies hidden beside it in between.
class TwinFile {
public:
    /// Removes the twin that a killed run has left, so the caller must have claimed the file.
    explicit TwinFile(const std::string& path);
    TwinFile(const TwinFile&) = delete;
    TwinFile& operator=(const TwinFile&) = delete;
    ~TwinFile();

    /// Copies the file's first `size` bytes, and takes its name. Does nothing where files can't be made or renamed.
    void show(std::uint64_t size);
    /// Gives the name back to the file.
    void hide();
    /// Waits for the disk, since a power cut may leave either under the name.
    void sync(std::uint64_t size);

private:
    [[nodiscard]] bool create();
    void catch_up(std::uint64_t size);
    [[nodiscard]] bool swap_names() const noexcept;

    std::string path_;
    std::string hidden_path_;
    std::string spare_path_;
    detail::Descriptor original_;
    detail::Descriptor copy_;
    std::uint64_t size_ = 0;
    bool is_shown_ = false;
};

} // namespace shoal::harness
