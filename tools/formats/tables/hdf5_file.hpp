#pragma once

// An HDF5 file that is written from start to end in one pass. The library lays it out in memory, with holes where the
// numbers belong, and those are streamed in from the world. So it never meets a full disk, from which it can't recover.

#include "formats/text/output_file.hpp"
#include "snapshot/files.hpp"

#include <shoal/kernel/field_type.hpp>

#include <functional>
#include <span>
#include <vector>

namespace shoal::harness {

class Hdf5File {
public:
    /// Writes all of a dataset's numbers, in their order.
    using Filler = std::function<void(OutputFile& out)>;

    struct Attribute {
        std::string name;
        FieldType type;
        std::vector<double> numbers;
    };

    /// Paths are absolute. The groups above a dataset are made as needed.
    void add_numbers(std::string path, FieldType type, std::vector<std::uint64_t> shape, Filler fill);
    /// These have any length, and are held in memory.
    void add_texts(std::string path, std::vector<std::string> texts);
    /// These are padded with zeros to one width, and so are streamed as numbers are.
    void add_padded_texts(std::string path, std::uint64_t count, std::size_t width, Filler fill);

    /// `/VTKHDF` gets the attribute `Type`, and the others.
    void write(OutputFile& out, std::string_view type, const std::vector<Attribute>& attributes);

private:
    struct Numbers {
        std::string path;
        FieldType type;
        std::vector<std::uint64_t> shape;
        Filler fill;
        std::uint64_t bytes;
        /// It is 0 unless they are padded texts.
        std::size_t text_width = 0;
        std::uint64_t offset = 0;
    };

    void refuse_beyond_size_limit(const std::string& path) const;
    void lay_out(const detail::Descriptor& skeleton, std::string_view type, const std::vector<Attribute>& attributes);

    std::vector<Numbers> numbers_;
    std::vector<std::pair<std::string, std::vector<std::string>>> texts_;
};

} // namespace shoal::harness
