#pragma once

#include "formats/tables/columns.hpp"
#include "snapshot/values.hpp"

#include <deque>

namespace shoal::harness {

/// The components of entities that are yet to be spawned, each row with any of the types.
class StagedRows {
public:
    /// The `Entity` or `GlobalId` at a place in a value is to be that of a row, or null.
    struct Reference {
        std::byte* place;
        std::optional<std::size_t> row;
        bool is_global_id;
    };

    StagedRows(Types types, std::size_t rows);

    /// Gives a row the `nth` type, and returns the value to be filled, which starts as `T()`.
    [[nodiscard]] std::byte* add(std::size_t nth, std::size_t row);
    void refer(const Reference& reference) { references_.push_back(reference); }

    /// Moves the values into the world.
    std::vector<Entity> spawn(World& world);

private:
    struct Packing;

    Types types_;
    std::size_t rows_;
    std::deque<detail::ValueArray> values_;
    /// For each row, a byte for each type.
    std::string is_given_;
    std::vector<Reference> references_;
};

} // namespace shoal::harness
