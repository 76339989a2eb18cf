#pragma once

#include <shoal/kernel/entity.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace shoal::detail {

/// What one run of one system sent, in merge order. It never changes, so readers and copies of the world share it.
struct MessageBatch {
    struct Run {
        const Entity* recipients;
        const std::byte* messages;
        std::size_t count;
    };

    std::vector<Run> runs;
    std::shared_ptr<const void> memory;
    /// The memory that it holds, roughly.
    std::uint64_t bytes = 0;
};

/// For `MessageBatch::bytes`.
constexpr std::uint64_t bytes_of_run(std::size_t count, std::size_t message_size) noexcept {
    constexpr std::uint64_t bookkeeping = 256;
    return bookkeeping + (count * (sizeof(Entity) + message_size));
}

// In a tile, a message to an id has a recipient that no entity or ghost could have.
constexpr Entity address_of_id(GlobalId id) noexcept {
    const auto bits = static_cast<std::uint64_t>(id);
    const auto high = static_cast<std::uint32_t>(bits >> 32U);
    return id != GlobalId::none && high <= ~first_placeholder_generation
               ? Entity{static_cast<std::uint32_t>(bits), high | first_placeholder_generation}
               : Entity{};
}
constexpr GlobalId id_at_address(Entity address) noexcept {
    return static_cast<GlobalId>(bits_of({address.index, address.generation & ~first_placeholder_generation}));
}

using MessageQueue = std::vector<std::shared_ptr<const MessageBatch>>;

} // namespace shoal::detail
