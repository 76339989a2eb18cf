#pragma once

#include "storage/storage.hpp"

#include <shoal/kernel/detail/iteration/row_mask.hpp>
#include <shoal/kernel/detail/iteration/uses.hpp>

namespace shoal::detail {

/// Records a block's writes after a body's loop over it, so that the loop itself need not. It stamps the rows that a
/// `T&` visited, renews the block's summary stamps, and advances the block's version for any spatial index.
class RowMarker {
public:
    /// Comes after `match.update`, and reads the archetypes only if the match has changed.
    void update(const Storage& storage, const Uses& uses, const Match& match);

    /// If not, nothing that the body writes has `changed` stamps or is watched.
    [[nodiscard]] bool is_needed() const noexcept {
        return touches_ || columns_per_archetype_ != 0 || !sparse_.empty();
    }

    /// `selection` is null if every row was visited.
    void mark(const MatchedArchetype& matched, std::size_t block, const RowMask* selection, Stamp now) const noexcept;

private:
    struct StampColumn {
        inline void mark(const Archetype& archetype, std::size_t block, const RowMask* selection, Stamp now,
                         const BlockDirectory& directory) const noexcept;

        std::size_t offset;
        /// Null where an optional component is absent.
        Stamp* summaries;
        RowUse use;
        TypeId component;
    };

    /// The general case. It is apart from `mark`, so that the usual case of one column need save no registers.
    void mark_all(const MatchedArchetype& matched, std::size_t block, const RowMask* selection,
                  Stamp now) const noexcept;
    void mark_sparse(std::span<const Entity> entities, const RowMask* selection, Stamp now) const noexcept;

    std::uint64_t match_version_ = 0;
    const BlockDirectory* directory_ = nullptr;
    bool touches_ = false;
    const MatchedArchetype* first_matched_ = nullptr;
    std::size_t columns_per_archetype_ = 0;
    std::vector<StampColumn> columns_;
    /// The sparse types that the body takes as `T&`. Their summaries are not renewed, since no reader looks at them.
    std::vector<const SparseSet*> sparse_;
};

} // namespace shoal::detail
