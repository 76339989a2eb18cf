#pragma once

#include "formats/points/cell.hpp"
#include "formats/points/xyz_header.hpp"
#include "formats/text/text.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace shoal::harness {

/// Each list has an item for each atom, or is empty if the file lacks that property.
struct XyzFile {
    /// Unset if the file says nothing of it. An edge that is periodic, but not given, is 0.
    std::optional<Cell> cell;
    std::vector<Vector3> positions;
    std::vector<std::string> species;
    std::vector<double> masses;
    std::vector<Vector3> velocities;
    std::vector<Vector3> momenta;
    /// Of the line that gives the cell and the columns.
    std::size_t header_line = 2;
    bool has_undeclared_columns = false;
    /// What the file holds that was not used, for the user to be told.
    std::vector<std::string> notes;
};

/// Reads the first frame of a plain or extended XYZ file. Errors start with `name` and the line's number.
class XyzReader {
public:
    XyzReader(LineReader lines, std::string name);

    /// Its lists have up to `most` further atoms. It holds until the next call, and is whole once it `is_done`.
    XyzFile& next(std::size_t most);
    [[nodiscard]] bool is_done() const noexcept { return atoms_read_ == count_; }
    [[nodiscard]] std::size_t line_number() const noexcept { return std::max<std::size_t>(1, lines_.number()); }

private:
    void read_head();
    void read_atoms(std::size_t most);
    void read_atom(const Words& words);
    void check_plain_atom(const Words& words);
    void check_rest();

    LineReader lines_;
    std::string name_;
    std::uint64_t count_ = 0;
    std::uint64_t atoms_read_ = 0;
    XyzColumns columns_;
    std::size_t width_ = 0;
    bool rules_out_id_and_type_ = false;
    XyzFile file_;
};

/// The same, with all atoms at once.
[[nodiscard]] XyzFile parse_xyz(std::string_view text, const std::string& name);

} // namespace shoal::harness
