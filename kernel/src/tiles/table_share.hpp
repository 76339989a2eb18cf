#pragma once

#include "staging.hpp"

namespace shoal::detail {

/// The rows of a table that this process keeps. Those are all, unless it populates a `TiledWorld`.
class TableShare {
public:
    /// Each row has some of the `types`. Nothing else may be spawned until `finish`.
    TableShare(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows, bool has_references);

    [[nodiscard]] bool is_shared() const noexcept { return target != &world_; }
    [[nodiscard]] bool keeps(std::size_t row) const noexcept;
    /// Of any row, if they are shared.
    [[nodiscard]] Entity handle_of(std::size_t row) const noexcept;
    [[nodiscard]] Entity key_of(std::size_t row) const noexcept { return world_.staging->key_of(handle_of(row)); }
    /// Comes once the rows that it keeps have been spawned in the target. If they are shared, it takes their handles.
    void finish(std::span<const Entity> spawned) const;

    Storage* target;
    /// The most rows that should wait to be spawned.
    std::size_t batch;
    /// Among those that share the rows.
    std::uint32_t rank = 0;
    std::uint32_t ranks = 1;

private:
    [[nodiscard]] std::size_t kept_rows() const noexcept;

    Storage& world_;
    std::size_t rows_;
    std::size_t first_slot_;
};

} // namespace shoal::detail
