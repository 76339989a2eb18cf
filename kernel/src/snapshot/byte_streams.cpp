#include "byte_streams.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

namespace shoal::detail {
namespace {

/// As in PNG's, the other bytes show whether a transfer has taken the file for text.
constexpr std::string_view signature = "\x89SHOAL\r\n";
constexpr std::size_t buffer_bytes = std::size_t{1} << 18U;

} // namespace

class Checksum {
public:
    Checksum() noexcept { XXH64_reset(&state_, 0); }
    void add(std::span<const std::byte> bytes) noexcept { XXH64_update(&state_, bytes.data(), bytes.size()); }
    [[nodiscard]] std::uint64_t value() const noexcept { return XXH64_digest(&state_); }

private:
    XXH64_state_t state_{};
};

void check_contents(bool holds, const char* problem) {
    if (!holds) {
        throw Error(std::string("it is damaged: ") + problem);
    }
}

ByteWriter::ByteWriter(const std::string& path)
    : file_(path), checksum_(std::make_unique<Checksum>()), buffer_(buffer_bytes) {
    bytes(signature.data(), signature.size());
    number(snapshot_version);
}

ByteWriter::~ByteWriter() = default;

void ByteWriter::text(std::string_view value) {
    count(value.size());
    bytes(value.data(), value.size());
}

void ByteWriter::overflow(std::span<const std::byte> rest) {
    while (!rest.empty()) {
        flush();
        used_ = std::min(rest.size(), buffer_.size());
        std::memcpy(buffer_.data(), rest.data(), used_);
        rest = rest.subspan(used_);
    }
}

void ByteWriter::flush() {
    checksum_->add({buffer_.data(), used_});
    file_.write({buffer_.data(), used_});
    used_ = 0;
}

void ByteWriter::commit() {
    flush();
    number(checksum_->value());
    flush();
    file_.commit();
}

ByteReader::ByteReader(const std::string& path)
    : file_(path), buffer_(std::min<std::uint64_t>(buffer_bytes, file_.size())), end_(file_.size()) {
    check_heading();
    check_sum();
    position_ = signature.size() + sizeof(version_);
    buffered_ = {};
}

void ByteReader::check_heading() {
    if (file_.size() == 0) {
        throw Error("it is empty");
    }
    std::string start(std::min<std::uint64_t>(signature.size(), file_.size()), ' ');
    bytes(start.data(), start.size());
    if (!signature.starts_with(start)) {
        throw Error(start.find("SHOAL") != std::string::npos
                        ? "it is damaged, as by a transfer or an editor that took it for text"
                        : "it is no Shoal snapshot");
    }
    check_contents(remaining() >= sizeof(version_) + sizeof(std::uint64_t), "it is cut short");
    version_ = number<std::uint32_t>();
}

// Every version ends in this checksum, so a damaged version number is not taken for a newer one.
void ByteReader::check_sum() {
    std::uint64_t expected = 0;
    end_ -= sizeof(expected);
    file_.read(end_, std::as_writable_bytes(std::span(&expected, 1)));
    Checksum checksum;
    for (position_ = 0; position_ < end_;) {
        refill();
        checksum.add(buffered_);
    }
    check_contents(checksum.value() == expected, "its checksum is wrong, so it was cut short or changed");
    if (version_ == 0 || version_ > snapshot_version) {
        throw Error("it has format version " + std::to_string(version_) + ", and this Shoal reads up to version " +
                    std::to_string(snapshot_version) + ": use a newer Shoal");
    }
}

void ByteReader::refill() {
    check_contents(position_ < end_, "it ends too early");
    const std::span room(buffer_.data(), std::min<std::uint64_t>(buffer_.size(), end_ - position_));
    file_.read(position_, room);
    position_ += room.size();
    buffered_ = room;
}

void ByteReader::underflow(std::span<std::byte> rest) {
    while (!rest.empty()) {
        if (buffered_.empty()) {
            refill();
        }
        const std::size_t size = std::min(rest.size(), buffered_.size());
        std::memcpy(rest.data(), buffered_.data(), size);
        buffered_ = buffered_.subspan(size);
        rest = rest.subspan(size);
    }
}

std::byte ByteReader::peek() {
    if (buffered_.empty()) {
        refill();
    }
    return buffered_.front();
}

void ByteReader::skip(std::size_t size) {
    while (size > buffered_.size()) {
        size -= buffered_.size();
        refill();
    }
    buffered_ = buffered_.subspan(size);
}

std::size_t ByteReader::count(std::size_t least_bytes_each) {
    const auto value = number<std::uint64_t>();
    check_contents(value <= remaining() / least_bytes_each, "it counts more than it holds");
    return value;
}

std::string ByteReader::text() {
    std::string value(count(1), ' ');
    bytes(value.data(), value.size());
    return value;
}

} // namespace shoal::detail
