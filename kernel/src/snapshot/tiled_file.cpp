#include "tiled_file.hpp"

#include <cstring>

namespace shoal {
namespace detail {
namespace {

constexpr std::string_view tiled_signature = "\x89SHOAT\r\n";
/// The signature, and the size of the head.
constexpr std::size_t preamble_size = 16;

SnapshotInfo inspect(const std::string& path, bool checks_tiles) {
    SnapshotInfo info;
    naming_file("read", path, [&] {
        const InputFile file(path);
        const std::optional<TiledHead> head = read_tiled_head(file);
        if (!head) {
            ByteReader in(path);
            info = read_manifest(in).info;
            return;
        }
        info = head->manifest.info;
        for (std::uint64_t position = head->size;
             const TiledHead::Entry& entry : std::span(head->entries).first(checks_tiles ? head->entries.size() : 0)) {
            const std::vector<std::byte> tile = read_tile(file, std::exchange(position, position + entry.size), entry);
            const ByteReader checked(tile, StreamKind::snapshot);
        }
    });
    return info;
}

} // namespace

std::vector<std::byte> write_tiled_head(const TiledHead& head) {
    std::vector<std::byte> bytes(preamble_size);
    ByteWriter out(bytes, StreamKind::tiles);
    write_manifest(out, head.manifest);
    std::ranges::for_each(head.manifest.info.tiles, [&](std::uint32_t count) { out.number(count); });
    out.text(head.record);
    out.count(head.entries.size());
    out.bytes(head.entries.data(), head.entries.size() * sizeof(TiledHead::Entry));
    out.commit();
    const std::uint64_t size = bytes.size();
    std::memcpy(bytes.data(), tiled_signature.data(), tiled_signature.size());
    std::memcpy(&bytes[tiled_signature.size()], &size, sizeof(size));
    return bytes;
}

bool is_tiled_file(const InputFile& file) {
    std::string signature(std::min<std::uint64_t>(tiled_signature.size(), file.size()), ' ');
    file.read(0, std::as_writable_bytes(std::span(signature)));
    return signature == tiled_signature;
}

std::optional<TiledHead> read_tiled_head(const InputFile& file) {
    if (!is_tiled_file(file)) {
        return std::nullopt;
    }
    TiledHead head;
    check_contents(file.size() >= preamble_size, "it is cut short");
    file.read(tiled_signature.size(), std::as_writable_bytes(std::span(&head.size, 1)));
    check_contents(head.size > preamble_size && head.size <= file.size(), "it is cut short");
    std::vector<std::byte> bytes(head.size - preamble_size);
    file.read(preamble_size, bytes);

    ByteReader in(bytes, StreamKind::tiles);
    head.manifest = read_manifest(in);
    double tiles = 1;
    for (std::uint32_t& count : head.manifest.info.tiles) {
        count = in.number<std::uint32_t>();
        tiles *= count;
    }
    head.record = in.text();
    head.entries.resize(in.count(sizeof(TiledHead::Entry)));
    in.bytes(head.entries.data(), head.entries.size() * sizeof(TiledHead::Entry));
    check_contents(tiles != 0 && tiles == static_cast<double>(head.entries.size()), "its tiles don't fill its grid");
    std::uint64_t left = file.size() - head.size;
    for (const TiledHead::Entry& entry : head.entries) {
        check_contents(entry.size >= sizeof(entry.checksum) && entry.size <= left, "it is cut short");
        left -= entry.size;
    }
    check_contents(left == 0, "it goes on after its end");
    return head;
}

std::vector<std::byte> read_tile(const InputFile& file, std::uint64_t position, const TiledHead::Entry& entry) {
    std::vector<std::byte> bytes(entry.size);
    file.read(position, bytes);
    check_contents(std::memcmp(&bytes[entry.size - sizeof(entry.checksum)], &entry.checksum, sizeof(entry.checksum)) ==
                       0,
                   "a tile is not the one that was saved");
    return bytes;
}

SnapshotInfo inspect_head(const std::string& path) { return inspect(path, false); }

} // namespace detail

SnapshotInfo inspect_snapshot(const std::string& path) { return detail::inspect(path, true); }

} // namespace shoal
