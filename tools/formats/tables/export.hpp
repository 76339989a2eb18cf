#pragma once

// A world's state in the format that a path's ending names.

#include "formats/tables/table.hpp"
#include "formats/text/output_file.hpp"
#include "table.hpp"

#include <shoal/harness/view.hpp>
#include <shoal/kernel/snapshot.hpp>

#include <list>

namespace shoal::harness {

enum class Format : std::uint8_t { csv, xyz, vtkhdf };

[[nodiscard]] std::optional<Format> format_of(const std::string& path);
/// Throws if the ending is unknown.
[[nodiscard]] Format required_format(const std::string& path);

struct ExportSource {
    std::function<Table(RowOrder order, const Types& types)> table;
    const View& view;
    /// Those that get columns even if no entity has them.
    Types types;
    std::size_t threads;
};

/// No old file is replaced before `commit`.
class Export {
public:
    /// Throws if the ending is unknown, or if the file could not be written.
    explicit Export(const std::string& path);

    /// A grid goes to `grid_path(its name)`, or by default beside the main file. Returns the names of what is left out.
    std::vector<std::string> write(const ExportSource& source,
                                   const std::function<std::string(const std::string&)>& grid_path = {});
    void commit();

private:
    Format format_;
    std::list<OutputFile> files_;
};

/// Notes what `export_snapshot` needs of a view.
void add_view_notes(const World& world, const View& view, SnapshotNotes& notes);

/// A remark on what an export has left out.
[[nodiscard]] std::string left_out_note(const std::string& path, const std::vector<std::string>& names);

} // namespace shoal::harness
