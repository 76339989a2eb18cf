#pragma once

#include "storage.hpp"
#include "support/value_arena.hpp"

namespace shoal::detail {

/// Copies a world in two steps. It takes over the memory of a `spare` world that is about to be destroyed, and skips
/// the blocks, slots and link tables which that holds already.
class WorldCopy {
public:
    /// Does all that can fail, and leaves the spare world's contents as they were. `spare` may be null.
    /// A source that is not at rest has rows that are being visited, and so writes that no version shows yet.
    WorldCopy(const Storage& source, Storage* spare, bool is_at_rest);
    WorldCopy(const WorldCopy&) = delete;
    WorldCopy& operator=(const WorldCopy&) = delete;
    ~WorldCopy() = default;

    /// Afterwards the spare world is fit only to be destroyed.
    [[nodiscard]] std::shared_ptr<Storage> finish() noexcept;

private:
    /// Copies of managed cells, which are moved into their rows at the end.
    struct ManagedCopies {
        ManagedCopies() = default;
        ManagedCopies(const ManagedCopies&) = delete;
        ManagedCopies& operator=(const ManagedCopies&) = delete;
        ~ManagedCopies();

        void add_block(const Archetype& source, std::size_t block);

        ValueArena memory;
        std::vector<void*> values;
        std::vector<const TypeInfo*> types;
    };

    /// An archetype of the spare world that is taken over.
    struct Reused {
        std::uint32_t index;
        RowPlaces places;
        /// Where its parts of `blocks_` and of `managed_` lie.
        std::size_t first_block;
        std::size_t end_block;
        std::size_t first_managed;
    };

    void name_contents() const;
    [[nodiscard]] bool can_reuse(const Archetype& archetype) const noexcept;
    [[nodiscard]] Archetype& plan_reuse(const Archetype& archetype, bool trusts_names);
    void plan_archetypes();
    void plan_links();

    const Storage& source_;
    Storage* spare_;
    std::shared_ptr<Storage> copy_;
    /// Whether the source's slots and links have names.
    bool is_at_rest_;
    /// Whether the source's blocks have names.
    bool has_names_;
    /// The ids below this stand for the same types in the source and the spare world.
    TypeId common_types_ = 0;
    EntityAllocator* spare_slots_ = nullptr;
    bool slots_are_equal_ = false;
    std::vector<Reused> reused_;
    std::vector<std::uint32_t> blocks_;
    ManagedCopies managed_;
};

} // namespace shoal::detail
