#pragma once

#include <shoal/spatial/detail/upkeep/member_rows.hpp>

namespace shoal::detail {

/// Finds an `OccupancyGrid`'s members in a world, and the slots of those that a command names.
class MemberSlots {
public:
    /// `reads` are the types that the grid copies. They must last.
    void attach(Storage& storage, RowFilter filter, std::span<const TypeInfo* const> reads);
    /// Comes before each run.
    void update(const LoopRunner& runner);

    [[nodiscard]] const Storage& storage() const noexcept { return *storage_; }
    [[nodiscard]] const MemberRows& rows() const noexcept { return rows_; }
    [[nodiscard]] const WorldVersion& version() const noexcept { return version_; }

    /// It is 0 for an entity or a placeholder that is no member.
    [[nodiscard]] std::uint32_t slot_of(Entity entity) const noexcept;
    /// Comes for each spawn of the run, in order.
    void note_spawn(Entity placeholder, std::uint32_t slot) {
        placeholder_generation_ = placeholder.generation;
        spawned_.push_back(slot);
    }
    /// Where the types that the grid copies lie among a spawn's values, or null if the newborn is no member.
    [[nodiscard]] const std::size_t* offsets_in(const Bundle& bundle) {
        for (const KnownBundle& known : bundles_) {
            if (known.bundle == &bundle) {
                return known.offsets.data();
            }
        }
        return add_bundle(bundle);
    }

private:
    struct KnownBundle {
        const Bundle* bundle;
        /// For one that makes no member, it has no memory.
        std::vector<std::size_t> offsets;
    };

    const std::size_t* add_bundle(const Bundle& bundle);

    const Storage* storage_ = nullptr;
    RowView entities_;
    RowFilter filter_;
    std::span<const TypeInfo* const> reads_;
    MemberRows rows_;
    WorldVersion version_;
    std::vector<KnownBundle> bundles_;
    /// By the placeholder's index.
    std::vector<std::uint32_t> spawned_;
    std::uint32_t placeholder_generation_ = 0;
};

} // namespace shoal::detail
