#pragma once

// The world that a tiled model's `populate` fills. Every rank makes the same calls on it. The rows that it spawns are
// **shared** out where they can be: each rank keeps only its part of them, in a second world. All else is common to the
// ranks.

#include <shoal/kernel/entity.hpp>

#include <array>
#include <memory>
#include <span>
#include <vector>

namespace shoal::detail {

struct Bundle;
class Storage;
struct TypeInfo;

/// Which rows are shared. If `populate` turns out to need them, it runs again with the next.
enum class Sharing : std::uint8_t { all, those_without_handles, none };

/// Why rows are common.
enum class Unshared : std::uint8_t { other, looked_through, handles_used, handles_asked_for, heard };

struct Staging {
    /// The slots from `first_slot` on have ids that are greater by `offset`.
    struct Stretch {
        std::uint64_t first_slot;
        std::uint64_t offset;
    };

    /// So many rows with handles stay common, since the first few are often the ones that `populate` goes back to.
    static constexpr std::uint64_t common_handles = 1024;

    /// The key that a plain world would have given.
    [[nodiscard]] Entity key_of(Entity entity) const noexcept;
    /// Whether it is the handle of a shared row.
    [[nodiscard]] bool is_shared(Entity entity) const noexcept;
    void add_stretch(Stretch stretch);
    /// Where this rank's part of so many rows starts, and where it ends.
    [[nodiscard]] std::array<std::size_t, 2> part_of(std::size_t rows) const noexcept;

    std::uint32_t rank = 0;
    std::uint32_t ranks = 1;
    Sharing sharing = Sharing::none;
    /// This rank's part of the shared rows. Null if none are to be shared.
    std::shared_ptr<Storage> part;
    /// How many there are on all ranks.
    std::uint64_t shared_rows = 0;
    /// How many more slots a plain world would have had.
    std::uint64_t shared_ids = 0;
    /// Those that shared rows have, on any rank.
    std::vector<const TypeInfo*> shared_types;
    std::vector<Stretch> stretches;
    std::uint64_t single_spawns = 0;
    /// By their `Unshared`.
    std::array<std::uint64_t, 5> common_rows{};
    bool has_shared_handles = false;
    /// Its population has made way for a table, whose rows take the same ids.
    bool is_vacated = false;
    /// Something has looked for rows that are elsewhere, or has used a handle to one.
    bool needs_all_rows = false;
    bool needs_handles = false;
};

/// That of the world which this thread populates, or null.
[[nodiscard]] Staging*& populating() noexcept;

void start_staging(Storage& world, std::uint32_t rank, std::uint32_t ranks, Sharing sharing);

/// A freed slot is given out again, which shared rows can't follow.
[[nodiscard]] bool has_had_deaths(const Storage& world) noexcept;

// A shared row's handle is a placeholder, so every use but these ends in `note_use_of_handle`.
[[nodiscard]] Entity shared_handle(std::uint64_t number) noexcept;
[[nodiscard]] Entity key_of_shared(Entity handle) noexcept;
/// Returns null, and does nothing, if the row must be common.
[[nodiscard]] Entity share_spawn(Storage& world, const Bundle& bundle, std::byte* values);
/// Returns false, and does nothing, unless the row is shared and can stay so.
[[nodiscard]] bool share_insert(Storage& world, Entity entity, const Bundle& bundle, std::byte* values);
void note_use_of_handle() noexcept;

/// Whether new rows of these types can be shared. `for_handles` is the cause to note if their handles forbid it.
[[nodiscard]] bool can_share(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows,
                             Unshared for_handles);

/// Comes before a world is cleared for a table. It does nothing to a plain one.
void forget_shared_rows(Storage& world);

} // namespace shoal::detail
