#pragma once

// What it takes to run another program as a peer.

#include <filesystem>
#include <string>

namespace shoal::bench {

/// What a shell command writes to standard output. Throws if it fails.
[[nodiscard]] std::string output_of(const std::string& command);

/// Quotes `text` as one word for a shell.
[[nodiscard]] std::string shell_word(const std::string& text);

/// The number after the last `label` in a program's output. Throws if there is none.
[[nodiscard]] double number_after(const std::string& output, const std::string& label);

/// A new folder for another program's files, which goes when this does.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
    /// Returns the file's path.
    std::filesystem::path write(const std::string& name, const std::string& text) const; // NOLINT(*-nodiscard)

private:
    std::filesystem::path path_;
};

} // namespace shoal::bench
