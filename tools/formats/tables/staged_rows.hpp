#pragma once

#include "formats/tables/columns.hpp"
#include "snapshot/values.hpp"
#include "tiles/table_share.hpp"

#include <deque>
#include <map>

namespace shoal::harness {

/// The components of entities that are yet to be spawned, each row with any of the types. It keeps only this
/// rank's share of the rows.
class StagedRows {
public:
    /// The `Entity` or `GlobalId` at a place in a value is to be that of a row, or null.
    struct Reference {
        std::byte* place;
        std::optional<std::size_t> row;
        bool is_global_id;
    };

    /// Unless it is null, `handles` gets those of all rows.
    StagedRows(World& world, Types types, std::size_t rows, bool has_references, std::vector<Entity>* handles);

    [[nodiscard]] const detail::TableShare& share() const noexcept { return share_; }

    /// Comes for each row in turn. It may spawn those before it.
    void start_row(std::size_t row);
    /// Gives the row the `nth` type, and returns the value to be filled. In a row that is kept, it starts as `T()`.
    [[nodiscard]] std::byte* add(std::size_t nth);
    void refer(const Reference& reference) { references_.push_back(reference); }

    /// Moves the values into the world.
    void finish();

private:
    struct Packing;

    void start_batch();
    std::vector<Entity> spawn_batch();
    void write_references(std::span<const Entity> spawned) const;

    World& world_;
    Types types_;
    std::size_t rows_;
    std::vector<Entity>* handles_;
    detail::TableShare share_;
    /// The rows of other ranks all go in one more value at the end.
    std::deque<detail::ValueArray> values_;
    /// For each row, a byte for each type.
    std::string is_given_;
    std::vector<Reference> references_;
    std::map<std::string, std::shared_ptr<const Packing>, std::less<>> packings_;
    std::size_t waiting_rows_ = 0;
    /// Of the present row.
    std::size_t place_ = 0;
};

} // namespace shoal::harness
