#pragma once

// zstd for snapshots in memory and for deltas. Link `shoal::compression`.

#include <shoal/kernel/error.hpp>

#include <zstd.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace shoal {

/// The level runs from 1, which is the fastest, to 19.
[[nodiscard]] inline std::vector<std::byte> compress(std::span<const std::byte> bytes, int level = 1) {
    std::vector<std::byte> packed(ZSTD_compressBound(bytes.size()));
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (context == nullptr) {
        throw std::bad_alloc();
    }
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    const std::size_t size = ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) {
        throw Error(std::string("can't compress: ") + ZSTD_getErrorName(size));
    }
    packed.resize(size);
    return packed;
}

/// Throws, before it takes any memory, if the result would be larger than `most_bytes`.
[[nodiscard]] inline std::vector<std::byte> decompress(std::span<const std::byte> packed, std::size_t most_bytes) {
    const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
        throw Error("can't decompress bytes that don't come from `compress`");
    }
    if (size > most_bytes) {
        throw Error("can't decompress " + std::to_string(size) + " bytes, since at most " + std::to_string(most_bytes) +
                    " are allowed");
    }
    std::vector<std::byte> bytes(size);
    if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size) {
        throw Error("can't decompress bytes that are damaged or cut short");
    }
    return bytes;
}

} // namespace shoal
