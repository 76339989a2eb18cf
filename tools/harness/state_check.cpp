#include "harness/state_check.hpp"

#include "formats/tables/grid_images.hpp"

#include <shoal/kernel/untyped.hpp>

#include <shoal/kernel/detail/views/type_view.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shoal::harness {
namespace {

/// Reading every field costs as much as several steps of the lightest scenario.
constexpr std::uint64_t steps_between_scans = 1024;

template <std::floating_point Real>
bool are_finite(std::span<const Real> values) {
    // With no early exit the loop vectorises.
    unsigned others = 0;
    for (const Real value : values) {
        others |= std::abs(value) <= std::numeric_limits<Real>::max() ? 0U : 1U;
    }
    return others == 0;
}

/// Returns the name of a field of this type that is infinite or NaN somewhere, or nothing.
std::string non_finite_in(World& world, const Model& model, const ComponentType& type) {
    std::vector<FieldLayout> fields = type.layout().fields;
    const std::string name = fields.empty() ? "" : short_name(type.name());
    std::erase_if(fields, [&](const FieldLayout& field) {
        return !is_real(field.type) || may_be_non_finite(model, detail::path_of_member(name, field.name));
    });
    std::string found;
    if (!fields.empty()) {
        Untyped(world).each({.reads = {type}, .on_or_off = true}, [&](const UntypedRows& rows) {
            for (const FieldLayout& field : fields) {
                if (found.empty() &&
                    !(field.type == FieldType::f32 ? are_finite(rows.read<float>(type, field.name))
                                                   : are_finite(rows.read<double>(type, field.name)))) {
                    found = detail::path_of_member(name, field.name);
                }
            }
        });
    }
    return found;
}

std::string non_finite_in(const GridImage& grid, const Model& model) {
    for (const FlatField& field : grid.values.layout.fields) {
        const bool is_checked = is_real(field.number) && !may_be_non_finite(model, grid.name_of(field));
        for (std::size_t cell = 0; is_checked && cell < grid.values.count; ++cell) {
            if (!std::isfinite(grid.at(field, cell))) {
                return grid.name_of(field);
            }
        }
    }
    return {};
}

} // namespace

std::string non_finite_field(World& world, const Model& model, bool in_grids) {
    std::string found;
    if (in_grids) {
        for (const GridImage& grid : grid_images(world)) {
            found = found.empty() ? non_finite_in(grid, model) : found;
        }
        return found;
    }
    for (const detail::TypeInfo* type : detail::TypeView(detail::storage_of(world)).all()) {
        found = found.empty() ? non_finite_in(world, model, ComponentType(*type)) : found;
    }
    return found;
}

StateCheck::StateCheck(Subject& subject)
    : subject_(subject), model_step_(subject.steps), fields_step_(subject.steps), grids_step_(subject.steps) {
    check_fields();
    ask_model();
}

void StateCheck::after_step() {
    // A model's check is serial, so it is spread out where a step has enough work for many threads.
    if (subject_.model.check &&
        subject_.steps - model_step_ >= std::clamp<std::uint64_t>(subject_.state.count() / 4096, 1, 16)) {
        ask_model();
    }
    if (subject_.steps - fields_step_ >= steps_between_scans) {
        check_fields();
    }
}

void StateCheck::check_now() {
    if (model_step_ != subject_.steps) {
        ask_model();
    }
    if (fields_step_ != subject_.steps) {
        check_fields();
    }
}

// A scan before every row would take several times as long as a large, light model's step.
void StateCheck::before_record(bool is_frame) {
    if (is_frame || subject_.steps - fields_step_ >= std::clamp<std::uint64_t>(subject_.state.count() / 4096, 1, 64)) {
        check_now();
    }
}

void StateCheck::check_all() {
    check_now();
    check_fields(true);
}

void StateCheck::ask_model() {
    const auto ask = [this, &state = subject_.state, &notes = subject_.lasting_notes] {
        return state.tiles() != nullptr ? state.tiles()->check(notes)
                                        : subject_.model.check(*state.world(), subject_.settings, notes);
    };
    if (const std::string sign = subject_.model.check ? ask() : ""; !sign.empty()) {
        throw Error(fmt::format("the run blew up {}: {}", steps_since(model_step_), sign));
    }
    model_step_ = subject_.steps;
}

void StateCheck::check_fields(bool in_grids) {
    const State& state = subject_.state;
    std::uint64_t& last_sound = in_grids ? grids_step_ : fields_step_;
    const std::string field = state.tiles() != nullptr ? state.tiles()->non_finite_field(in_grids)
                                                       : non_finite_field(*state.world(), subject_.model, in_grids);
    if (!field.empty()) {
        throw Error(
            fmt::format("the state went non-finite {}: {} is infinite or NaN. Start from a sound state, or if that "
                        "is meant, list the field in the model's `non_finite`",
                        steps_since(last_sound), field));
    }
    last_sound = subject_.steps;
}

std::string StateCheck::steps_since(std::uint64_t last_sound) const {
    if (last_sound + 1 == subject_.steps) {
        return fmt::format("in step {}", subject_.steps);
    }
    return last_sound == subject_.steps ? fmt::format("by step {}", subject_.steps)
                                        : fmt::format("after step {} and by step {}", last_sound, subject_.steps);
}

} // namespace shoal::harness
