#pragma once

// The outermost layer of a snapshot or a delta: a signature and a version, the contents, and a checksum of all that.

#include "files.hpp"

#include <shoal/kernel/detail/support/memory.hpp>

#include <bit>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace shoal::detail {

static_assert(std::endian::native == std::endian::little, "snapshots hold numbers as they lie in memory");

inline constexpr std::uint32_t snapshot_version = 2;

template <class Number>
concept FileNumber = (std::is_unsigned_v<Number> && !std::same_as<Number, bool>) || std::is_enum_v<Number>;

/// Unless `holds`, throws "it is damaged: PROBLEM".
void check_contents(bool holds, const char* problem);

enum class StreamKind : std::uint8_t { snapshot, delta, tiles };

class Checksum;

class ByteWriter {
public:
    explicit ByteWriter(const std::string& path);
    ByteWriter(std::vector<std::byte>& memory, StreamKind kind);
    ~ByteWriter();

    void bytes(const void* from, std::size_t size) {
        if (size <= buffer_.size() - used_ && size != 0) {
            std::memcpy(&buffer_[used_], from, size);
            used_ += size;
        } else {
            overflow({static_cast<const std::byte*>(from), size});
        }
    }
    template <FileNumber Number>
    void number(Number value) {
        bytes(&value, sizeof(value));
    }
    void flag(bool value) { number(static_cast<std::uint8_t>(value)); }
    void count(std::uint64_t value) { number(value); }
    void text(std::string_view value);

    /// What is written goes to another tile, where a handle would mean nothing.
    bool refuses_entities = false;

    /// Adds the checksum, which it returns, and puts the file in its place.
    std::uint64_t commit();

private:
    void overflow(std::span<const std::byte> rest);
    void flush();

    /// It writes to one of these two.
    std::optional<ReplacingFile> file_;
    std::vector<std::byte>* memory_ = nullptr;
    std::unique_ptr<Checksum> checksum_;
    Buffer<std::byte> buffer_;
    std::size_t used_ = 0;
};

class ByteReader {
public:
    /// Reads the file once to check it, before anything in it is believed.
    explicit ByteReader(const std::string& path);
    ByteReader(std::span<const std::byte> memory, StreamKind kind);

    void bytes(void* to, std::size_t size) {
        if (size <= buffered_.size() && size != 0) {
            // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): only a value that is skipped has no address.
            std::memcpy(to, buffered_.data(), size);
            buffered_ = buffered_.subspan(size);
        } else {
            underflow({static_cast<std::byte*>(to), size});
        }
    }
    template <FileNumber Number>
    [[nodiscard]] Number number() {
        Number value{};
        bytes(&value, sizeof(value));
        return value;
    }
    /// Throws unless it is at most `last`.
    template <FileNumber Number>
    [[nodiscard]] Number number_up_to(Number last) {
        const auto value = number<Number>();
        check_contents(value <= last, "a number is out of its range");
        return value;
    }
    [[nodiscard]] bool flag() { return number_up_to<std::uint8_t>(1) != 0; }
    /// Throws unless the rest of the file has room for that many items.
    [[nodiscard]] std::size_t count(std::size_t least_bytes_each);
    [[nodiscard]] std::string text();
    [[nodiscard]] std::byte peek();
    void skip(std::size_t size);
    /// Of so many bytes that have just been read.
    [[nodiscard]] std::uint64_t hash_of_last(std::uint64_t size) const;

    [[nodiscard]] std::uint32_t version() const noexcept { return version_; }
    [[nodiscard]] std::uint64_t checksum() const noexcept { return checksum_; }
    [[nodiscard]] std::uint64_t remaining() const noexcept { return end_ - position_ + buffered_.size(); }

private:
    void check_whole(StreamKind kind);
    void check_heading(StreamKind kind);
    void read_at(std::uint64_t position, std::span<std::byte> bytes) const;
    void check_sum();
    void underflow(std::span<std::byte> rest);
    void refill();

    /// It reads one of these two.
    std::optional<InputFile> file_;
    std::span<const std::byte> memory_;
    std::uint64_t checksum_ = 0;
    std::uint32_t version_ = 0;
    Buffer<std::byte> buffer_;
    std::span<const std::byte> buffered_;
    /// Of what follows the buffered bytes, and of the checksum.
    std::uint64_t position_ = 0;
    std::uint64_t end_ = 0;
};

} // namespace shoal::detail
