#pragma once

// A text file that a run starts from.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace shoal::harness {

/// Lines may end in LF, CRLF or CR.
class LineReader {
public:
    /// Gives some more whole lines, which hold until its next call, or nothing at the end.
    using Source = std::function<std::string_view()>;

    explicit LineReader(std::string_view text) : rest_(text) {}
    /// A line then holds only until the next is read, and only one copy of the reader may be used.
    explicit LineReader(Source more) : more_(std::move(more)) {}

    [[nodiscard]] std::optional<std::string_view> next();
    [[nodiscard]] std::optional<std::string_view> next_non_blank();
    /// What ended the line last returned.
    [[nodiscard]] std::string_view ending() const noexcept { return ending_; }
    /// Of that line, from 1.
    [[nodiscard]] std::size_t number() const noexcept { return number_; }

private:
    Source more_;
    std::string_view rest_;
    std::string_view ending_;
    std::size_t number_ = 0;
};

/// The file's text in UTF-8, unpacked if it is compressed. One process alone keeps it in memory, so that it may come
/// from a pipe. Each of several ranks reads it a block at a time.
class Input {
public:
    /// Throws if it can't be read to its end.
    explicit Input(std::string path, std::uint32_t rank = 0, std::uint32_t ranks = 1);

    [[nodiscard]] const std::string& path() const noexcept { return path_; }
    /// From the start, at each call. A line holds until the next is read, and the input must outlive the reader.
    [[nodiscard]] LineReader lines() const;

    /// Among those that read it, for a check that would take too much memory unless they split it.
    [[nodiscard]] std::uint32_t rank() const noexcept { return rank_; }
    [[nodiscard]] std::uint32_t ranks() const noexcept { return ranks_; }

private:
    std::string path_;
    std::uint32_t rank_;
    std::uint32_t ranks_;
    std::string text_;
};

} // namespace shoal::harness
