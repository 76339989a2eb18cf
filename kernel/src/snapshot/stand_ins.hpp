#pragma once

// A snapshot that is opened without its C++ types. A run-time type of the same name stands in for each. That of a split
// type has the same columns. That of a type which was stored whole holds the address of a flat copy of the value.
// In that copy, the hash of its saved bytes stands for each opaque part.

#include "types/flat_layout.hpp"
#include "values.hpp"

#include <list>

namespace shoal::detail {

class StandIns {
public:
    StandIns() = default;
    /// The parts are kept of each value with a serialiser whose type's name starts with `keeps_parts_of`.
    explicit StandIns(std::string keeps_parts_of) : keeps_parts_of_(std::move(keeps_parts_of)) {}
    StandIns(const StandIns&) = delete;
    StandIns& operator=(const StandIns&) = delete;
    ~StandIns();

    /// The layout of the flat copies, or null if the type's values are where they would be in its own program.
    [[nodiscard]] const FlatLayout* layout_of(const std::string& type) const;
    /// By the type's name, as `flat_parts_of` gives them.
    [[nodiscard]] const std::map<std::string, std::vector<FlatArray>>& parts() const noexcept { return parts_; }

    void add_types(Storage& storage, const Manifest& manifest);
    /// Reads values of a type that has a `layout_of`.
    void read(ByteReader& in, ValueDecoder& decoder, const std::string& type, std::size_t count, CellFinder cells);

private:
    struct Plan;

    void read_copies(ByteReader& in, ValueDecoder& decoder, const Plan& plan, FlatArray& copies);
    void read_parts(ByteReader& in, ValueDecoder& decoder, std::vector<FlatArray>& parts);

    std::optional<std::string> keeps_parts_of_;
    std::map<std::string, FlatLayout> layouts_;
    std::map<std::string, std::vector<FlatArray>> parts_;
    std::list<FlatArray> copies_;
    /// These lie inside the copies.
    std::vector<std::string*> texts_;
};

/// As `load_snapshot`, into a new world that is only for reading, and for as long as `stand_ins` lives.
SnapshotInfo load_with_stand_ins(World& world, const std::string& path, StandIns& stand_ins);

} // namespace shoal::detail
