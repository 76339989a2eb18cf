#pragma once

// A snapshot's outermost layer: a signature and a version, the contents, and a checksum of all that.

#include "files.hpp"

#include <shoal/kernel/detail/support/memory.hpp>

#include <bit>
#include <cstring>
#include <string_view>

namespace shoal::detail {

static_assert(std::endian::native == std::endian::little, "snapshots hold numbers as they lie in memory");

inline constexpr std::uint32_t snapshot_version = 2;

template <class Number>
concept FileNumber = (std::is_unsigned_v<Number> && !std::same_as<Number, bool>) || std::is_enum_v<Number>;

/// Unless `holds`, throws "it is damaged: PROBLEM".
void check_contents(bool holds, const char* problem);

class Checksum;

class ByteWriter {
public:
    explicit ByteWriter(const std::string& path);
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

    /// Adds the checksum, and puts the file in its place.
    void commit();

private:
    void overflow(std::span<const std::byte> rest);
    void flush();

    ReplacingFile file_;
    std::unique_ptr<Checksum> checksum_;
    Buffer<std::byte> buffer_;
    std::size_t used_ = 0;
};

class ByteReader {
public:
    /// Reads the file once to check it, before anything in it is believed.
    explicit ByteReader(const std::string& path);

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

    [[nodiscard]] std::uint32_t version() const noexcept { return version_; }
    [[nodiscard]] std::uint64_t remaining() const noexcept { return end_ - position_ + buffered_.size(); }

private:
    void check_heading();
    void check_sum();
    void underflow(std::span<std::byte> rest);
    void refill();

    InputFile file_;
    std::uint32_t version_ = 0;
    Buffer<std::byte> buffer_;
    std::span<const std::byte> buffered_;
    /// Of what follows the buffered bytes, and of the checksum.
    std::uint64_t position_ = 0;
    std::uint64_t end_ = 0;
};

} // namespace shoal::detail
