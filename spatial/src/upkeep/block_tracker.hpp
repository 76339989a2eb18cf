#pragma once

// Finds the blocks of rows that may have changed, by their versions.

#include <shoal/kernel/detail/views/row_view.hpp>

#include <vector>

namespace shoal::detail {

/// Remembers the versions that one reader has seen. It only says where to look. What the reader then does must follow
/// from the values that it finds there, since versions depend on what else runs at the time.
class BlockTracker {
public:
    /// Makes every block count as changed at its next `take_new`.
    void forget() noexcept { ++epoch_; }

    /// Calls `visit(block)` for each that may have changed since the last call.
    void take_new(const Storage& storage, const Archetype& archetype, const std::invocable<std::size_t> auto& visit) {
        const std::span<std::uint64_t> seen = versions_of(storage, archetype);
        for (std::size_t block = 0; block < seen.size(); ++block) {
            if (const std::uint64_t version = archetype.version_of(block); seen[block] != version) [[unlikely]] {
                seen[block] = version;
                visit(block);
            }
        }
    }

private:
    struct Seen {
        std::uint64_t epoch = 0;
        std::uint64_t memory_version = 0;
        std::uint64_t touch_round = 0;
        std::vector<std::uint64_t> versions;
    };

    /// Returns the last version seen of each block, or nothing if no block has been touched since. A block that must be
    /// read regardless gets a version that none has.
    [[nodiscard]] std::span<std::uint64_t> versions_of(const Storage& storage, const Archetype& archetype);

    std::vector<Seen> archetypes_;
    std::uint64_t epoch_ = 0;
    std::uint64_t trims_ = 0;
};

} // namespace shoal::detail
