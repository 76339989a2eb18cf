#include "byte_streams.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <utility>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

namespace shoal::detail {
namespace {

/// As in PNG's, the other bytes show whether a transfer has taken the file for text.
constexpr std::string_view signature_of(StreamKind kind) {
    constexpr std::array<std::string_view, 3> signatures{"\x89SHOAL\r\n", "\x89SHOAD\r\n", "\x89SHOAT\r\n"};
    return signatures[static_cast<std::size_t>(kind)];
}
constexpr std::size_t signature_size = 8;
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
    : file_(std::in_place, path), checksum_(std::make_unique<Checksum>()), buffer_(buffer_bytes) {
    bytes(signature_of(StreamKind::snapshot).data(), signature_size);
    number(snapshot_version);
}

ByteWriter::ByteWriter(std::vector<std::byte>& memory, StreamKind kind)
    : memory_(&memory), checksum_(std::make_unique<Checksum>()), buffer_(buffer_bytes) {
    bytes(signature_of(kind).data(), signature_size);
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
    if (file_) {
        file_->write({buffer_.data(), used_});
    } else {
        memory_->insert(memory_->end(), buffer_.data(), buffer_.data() + used_);
    }
    used_ = 0;
}

std::uint64_t ByteWriter::commit() {
    flush();
    const std::uint64_t checksum = checksum_->value();
    number(checksum);
    flush();
    if (file_) {
        file_->commit();
    }
    return checksum;
}

ByteReader::ByteReader(const std::string& path) {
    end_ = file_.emplace(path).size();
    buffer_.resize(std::min<std::uint64_t>(buffer_bytes, end_));
    check_whole(StreamKind::snapshot);
}

ByteReader::ByteReader(std::span<const std::byte> memory, StreamKind kind) : memory_(memory), end_(memory.size()) {
    check_whole(kind);
}

void ByteReader::check_whole(StreamKind kind) {
    check_heading(kind);
    check_sum();
    position_ = signature_size + sizeof(version_);
    buffered_ = {};
}

void ByteReader::read_at(std::uint64_t position, std::span<std::byte> bytes) const {
    if (file_) {
        file_->read(position, bytes);
    } else {
        std::ranges::copy(memory_.subspan(position, bytes.size()), bytes.begin());
    }
}

void ByteReader::check_heading(StreamKind kind) {
    if (end_ == 0) {
        throw Error("it is empty");
    }
    std::string start(std::min<std::uint64_t>(signature_size, end_), ' ');
    bytes(start.data(), start.size());
    if (!signature_of(kind).starts_with(start)) {
        if (kind == StreamKind::delta) {
            throw Error("it is no Shoal delta");
        }
        if (start == signature_of(StreamKind::tiles)) {
            throw Error("it holds tiles: resume it in its own program, which can --export it after --steps 0");
        }
        throw Error(start.find("SHOAL") != std::string::npos
                        ? "it is damaged, as by a transfer or an editor that took it for text"
                        : "it is no Shoal snapshot");
    }
    check_contents(remaining() >= sizeof(version_) + sizeof(std::uint64_t), "it is cut short");
    version_ = number<std::uint32_t>();
}

// Every version ends in this checksum, so a damaged version number is not taken for a newer one.
void ByteReader::check_sum() {
    end_ -= sizeof(checksum_);
    read_at(end_, std::as_writable_bytes(std::span(&checksum_, 1)));
    Checksum checksum;
    for (position_ = 0; position_ < end_;) {
        refill();
        checksum.add(buffered_);
    }
    check_contents(checksum.value() == checksum_, "its checksum is wrong, so it was cut short or changed");
    if (version_ == 0 || version_ > snapshot_version) {
        throw Error("it has format version " + std::to_string(version_) + ", and this Shoal reads up to version " +
                    std::to_string(snapshot_version) + ": use a newer Shoal");
    }
}

void ByteReader::refill() {
    check_contents(position_ < end_, "it ends too early");
    if (file_) {
        const std::span room(buffer_.data(), std::min<std::uint64_t>(buffer_.size(), end_ - position_));
        file_->read(position_, room);
        buffered_ = room;
    } else {
        buffered_ = memory_.subspan(position_, end_ - position_);
    }
    position_ += buffered_.size();
}

std::uint64_t ByteReader::hash_of_last(std::uint64_t size) const {
    if (file_ && !buffered_.empty() && std::cmp_greater_equal(buffered_.data() - buffer_.data(), size)) {
        return XXH64(buffered_.data() - size, size, 0);
    }
    Buffer<std::byte> bytes(size);
    read_at(position_ - buffered_.size() - size, bytes);
    return XXH64(bytes.data(), size, 0);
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
