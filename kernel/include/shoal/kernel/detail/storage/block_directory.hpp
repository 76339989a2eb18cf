#pragma once

// Each block of a world's archetypes has a number, so that 32 bits say where an entity is. The numbers depend on the
// order in which memory was taken, so no result may depend on them.

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/small_vector.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace shoal::detail {

/// Part of the determinism contract: sums and buffers are formed per block, so changing it changes results.
inline constexpr std::size_t block_rows = 256;

/// The number of a block times `block_rows`, plus the row within it.
enum class Place : std::uint32_t {};

struct Location {
    std::uint32_t archetype = not_found;
    std::uint32_t row = not_found;

    explicit operator bool() const noexcept { return archetype != not_found; }
};

/// Maps the rows of one archetype to their places.
class RowPlaces {
public:
    [[nodiscard]] Place operator[](std::size_t row) const noexcept {
        return Place{static_cast<std::uint32_t>(row) + shifts_[row / block_rows]};
    }
    [[nodiscard]] std::size_t block_count() const noexcept { return shifts_.size(); }

private:
    friend class BlockDirectory;

    /// By block, what to add to a row to get its place, modulo 2³².
    SmallVector<std::uint32_t, 2> shifts_;
};

/// Maps places back to archetypes and rows, and keeps what holds for all blocks together.
class BlockDirectory {
public:
    /// The places of one more block are not used, so that they can mark slots that have no row.
    static constexpr std::uint32_t most_blocks = not_found / block_rows;
    static constexpr std::size_t journal_size = 256;

    explicit BlockDirectory(std::uint32_t block_limit = most_blocks) noexcept : block_limit_(block_limit) {}

    [[nodiscard]] std::size_t place_count() const noexcept { return place_count_; }
    [[nodiscard]] Location location_of(Place place) const noexcept {
        const auto number = static_cast<std::uint32_t>(place);
        const Entry& entry = entries_[number / block_rows];
        if (entry.archetype == not_found) {
            __builtin_unreachable(); // This spares callers their test for a null location.
        }
        return {entry.archetype, number - entry.shift};
    }

    /// Numbers those of an archetype's first `blocks` that have no number yet.
    void extend(RowPlaces& places, std::uint32_t archetype, std::size_t blocks);
    /// Takes back all numbers. Each archetype that stays must then be renumbered.
    void clear() noexcept;
    /// Gives an archetype new numbers, for no more blocks than it had.
    void renumber(RowPlaces& places, std::uint32_t archetype, std::size_t blocks) noexcept;

    /// While this stays the same, so does the memory behind each place.
    [[nodiscard]] std::uint64_t memory_version() const noexcept { return memory_version_; }
    void note_new_memory(std::uint32_t archetype) noexcept { journal_[memory_version_++ % journal_size] = archetype; }
    /// The archetype whose memory changed just after this version, which is at most `journal_size` old.
    [[nodiscard]] std::uint32_t changed_after(std::uint64_t version) const noexcept {
        return journal_[version % journal_size];
    }

    /// No block's summary for this kind of the component's stamps is newer. Types whose ids are far apart may share it.
    [[nodiscard]] std::atomic_ref<Stamp> newest_stamp(std::uint32_t component, Detect kind) const noexcept {
        return std::atomic_ref(newest_[((2 * component) + (kind == Detect::added ? 1 : 0)) % newest_.size()]);
    }
    /// Every archetype must then recompute its summaries.
    void forget_stamps() noexcept { newest_ = {}; }

private:
    struct Entry {
        std::uint32_t archetype;
        std::uint32_t shift;
    };

    void append(RowPlaces& places, std::uint32_t archetype, std::size_t blocks) noexcept;

    std::vector<Entry> entries_;
    std::size_t place_count_ = 0;
    std::uint64_t memory_version_ = journal_size + 1;
    std::uint32_t block_limit_;
    std::array<std::uint32_t, journal_size> journal_{};
    mutable std::array<Stamp, 512> newest_{};
};

} // namespace shoal::detail
