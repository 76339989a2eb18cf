#pragma once

#include "formats/tables/columns.hpp"
#include "formats/tables/export.hpp"
#include "state.hpp"

#include <shoal/harness/model.hpp>

namespace shoal::harness {

/// A world that is being stepped, with all that its checks, files and checkpoints need to know.
struct Subject {
    /// Takes the count of steps from `resumed`, which is empty for a fresh run. `named` are the types that the model's
    /// systems name.
    Subject(const Model& its_model, State its_state, const Settings& its_settings, const Types& named,
            SnapshotNotes resumed);

    /// A note from the snapshot that the run was resumed from, or an empty string.
    [[nodiscard]] std::string saved_note(const std::string& name) const;
    /// Saves `more` along with the subject's own notes.
    void save(const std::string& path, SnapshotNotes more) const;
    [[nodiscard]] std::size_t threads() const;
    [[nodiscard]] ExportSource as_export() const;

    const Model& model;
    State state;
    Settings settings;
    /// The components that have columns in a series. They are chosen at the start, and kept across resumes.
    Types types;
    /// With those taken before the run was resumed.
    std::uint64_t steps = 0;
    SnapshotNotes saved_notes;
    /// These go into each checkpoint, and start as those of the last.
    SnapshotNotes lasting_notes;
};

/// The types that a model's systems name, if it gives them.
[[nodiscard]] Types named_by_systems(const Model& model);

/// Those of the types that are components: no resources, and no markers of the world's own.
[[nodiscard]] Types components_among(Types types, const State& state);

/// `field` is a column's full name.
[[nodiscard]] bool may_be_non_finite(const Model& model, const std::string& field);

} // namespace shoal::harness
