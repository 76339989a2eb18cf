#pragma once

#include "member_matching.hpp"
#include "saved_schemas.hpp"

namespace shoal::detail {

/// Reads whole values into the program's types as they are now, matching members by name.
class ValueDecoder {
public:
    /// How the values of one saved schema become those of one of the program's.
    struct Conversion {
        const SavedSchema* saved;
        /// Null if the values are to be dropped.
        const Schema* schema;
        /// The saved bytes can be copied into the value as they are.
        bool is_copy = false;
        /// These two have an entry for each part of the saved schema. A member that is gone is null.
        std::vector<const Conversion*> parts{};     // NOLINT(readability-redundant-member-init)
        std::vector<const SchemaMember*> members{}; // NOLINT(readability-redundant-member-init)
    };

    ValueDecoder(ByteReader& in, const SnapshotMigration& migration) : in_(in), schemas_(in), migration_(migration) {}

    /// Reads a saved schema. Throws unless its values can become those of `schema`, which is null to drop them.
    [[nodiscard]] const Conversion& read_schema(const Schema* schema) { return convert(schemas_.read(), schema); }
    /// Reads into `count` default-constructed values that lie side by side.
    void read(const Conversion& conversion, void* values, std::size_t count = 1);

private:
    class Parts;

    const Conversion& convert(const SavedSchema& saved, const Schema* schema);
    void plan_members(Conversion& conversion);
    void read_value(const Conversion& conversion, void* value);
    void read_members(const Conversion& conversion, void* value);
    void read_list(const Conversion& conversion, void* list);
    void read_variant(const Conversion& conversion, void* variant);

    ByteReader& in_;
    SchemaReader schemas_;
    const SnapshotMigration& migration_;
    std::map<std::pair<const SavedSchema*, const Schema*>, Conversion> conversions_;
    std::size_t depth_ = 0;
};

} // namespace shoal::detail
