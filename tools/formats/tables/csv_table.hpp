#pragma once

// A CSV table whose rows become entities. It is read in two passes, since a model learns the size of its population
// before it shows all its types. A rank that keeps a share of the rows makes a third, for the rows that those refer to.

#include "formats/tables/columns.hpp"
#include "formats/text/csv.hpp"

namespace shoal::harness {

class CsvTable {
public:
    /// Finds the header, by those of `types` that it names, and counts the rows. Errors start with the path. The
    /// input must outlive the table.
    CsvTable(const Input& input, const Types& types);

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// Changes the world only once all rows have been read. Unless it is null, `handles` gets theirs.
    void spawn(World& world, const Types& types, const std::function<bool(const Column&)>& may_be_non_finite,
               std::vector<Entity>* handles = nullptr) const;

private:
    class Parser;

    void find_header(const Types& types);
    void each_row(const std::function<void(Row& row, std::size_t line)>& visit) const;

    const Input& input_;
    std::size_t header_line_ = 0;
    char separator_ = ',';
    Row header_;
    std::size_t size_ = 0;
};

/// As `stored_types`, but in a `populate` for tiles it includes those of the rows that are shared out.
[[nodiscard]] Types populated_types(World& world);

} // namespace shoal::harness
