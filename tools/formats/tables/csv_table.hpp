#pragma once

// A CSV table whose rows become entities. It is read in two passes, since a model learns the size of its population
// before it shows all its types.

#include "formats/tables/columns.hpp"
#include "formats/text/csv.hpp"

namespace shoal::harness {

class CsvTable {
public:
    /// Finds the header, by those of `types` that it names, and counts the rows. Errors start with `name`. The text
    /// must outlive the table.
    CsvTable(std::string_view text, std::string name, const Types& types);

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// Changes the world only once all rows have been read.
    std::vector<Entity> spawn(World& world, const Types& types,
                              const std::function<bool(const Column&)>& may_be_non_finite) const;

private:
    class Parser;

    void find_header(std::string_view text, const Types& types);
    void each_row(const std::function<void(Row& row, std::size_t line)>& visit) const;

    std::string name_;
    /// Stands on the header's line.
    LineReader lines_{""};
    char separator_ = ',';
    Row header_;
    std::size_t size_ = 0;
};

} // namespace shoal::harness
