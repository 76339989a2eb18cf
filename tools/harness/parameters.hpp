#pragma once

// A model's parameters by name, as text.

#include "formats/tables/fields.hpp"

#include <shoal/harness/ensemble.hpp>

namespace shoal::harness {

/// A named value, spelled so that it reads back exactly. It is empty if there is none.
struct NamedText {
    std::string name;
    std::string text;
    std::optional<FieldType> number = FieldType::f64;
};

/// The fields of a value, but for those that are an `Entity`.
[[nodiscard]] std::vector<NamedText> fields_of(const UntypedValue& value);

/// Those in the world, which must have them if the model does.
[[nodiscard]] std::vector<NamedText> parameters_in(const World& world, const Model& model);

/// The assignments as `parameters_in` would spell them afterwards. Throws as `set_parameters` does, and if a name comes
/// twice.
[[nodiscard]] std::vector<Assignment> canonical(const Model& model, const std::vector<Assignment>& assignments);
/// The same for sweeps, none of which may be among the `fixed` parameters.
[[nodiscard]] std::vector<Sweep> canonical(const Model& model, const std::vector<Sweep>& given,
                                           std::vector<Assignment> fixed);

} // namespace shoal::harness
