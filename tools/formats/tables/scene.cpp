#include "formats/tables/scene.hpp"

#include "formats/text/text.hpp"

#include <shoal/kernel/detail/views/type_view.hpp>

#include <cmath>
#include <numbers>
#include <numeric>

namespace shoal::harness {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// The fields x, y and z, or 0, 1 and 2, of whatever has this name. Returns none unless the first two are there.
std::vector<ColumnRef> axes_of(const ComponentColumns& component, const std::string& name) {
    for (const auto& endings : {std::array{".x", ".y", ".z"}, std::array{"[0]", "[1]", "[2]"}}) {
        std::vector<ColumnRef> axes;
        for (const char* ending : endings) {
            const auto column = std::ranges::find(component.fields, name + ending, &Column::name);
            if (column == component.fields.end() || column->is_text()) {
                break;
            }
            axes.push_back({&component, &*column});
        }
        if (axes.size() >= 2) {
            return axes;
        }
    }
    return {};
}

/// A vector whose name tells of a place is best. One with an x and a y will do, unless its name tells of motion.
std::vector<ColumnRef> likely_axes(const Table& table) {
    std::vector<ColumnRef> best;
    for (const ComponentColumns& component : table.components()) {
        if (!table.stored().empty() && !contains(table.stored(), component.type)) {
            continue; // A system may name a position that no entity has.
        }
        for (const Column& column : component.fields) {
            const std::string name = column.name.substr(0, column.name.find_last_of(".["));
            const auto mentions = [lower = lowercase(name)](std::initializer_list<std::string_view> words) {
                return std::ranges::any_of(
                    words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
            };
            const std::vector<ColumnRef> axes = axes_of(component, name);
            if (!axes.empty() && lowercase(name) == "position") {
                return axes;
            }
            const bool is_better = mentions({"pos", "loc", "place", "transform"}) ||
                                   (best.empty() && column.name.ends_with(".x") && !mentions({"vel", "acc", "force"}));
            best = is_better && !axes.empty() ? axes : best;
        }
    }
    return best;
}

/// A field, or the numbers of a vector or of a component.
std::vector<ColumnRef> numbers_named(const Table& table, const std::string& name) {
    for (const ComponentColumns& component : table.components()) {
        if (std::vector<ColumnRef> axes = axes_of(component, name); !axes.empty()) {
            return axes;
        }
    }
    std::vector<ColumnRef> numbers;
    if (!name.empty()) {
        const auto [component, named] = column_named(table.components(), name);
        for (const Column& column : component->fields) {
            if ((&column == named || !named->field) && !column.is_text() && !column.is_entity()) {
                numbers.push_back({component, &column});
            }
        }
        if (numbers.empty()) {
            throw Error(name + " holds no number");
        }
    }
    return numbers;
}

void each_number(std::span<Body> bodies, const std::vector<double>& numbers,
                 const std::invocable<Body&, double> auto& apply) {
    for (std::size_t row = 0; row < bodies.size(); ++row) {
        if (!std::isnan(numbers[row])) {
            apply(bodies[row], numbers[row]);
        }
    }
}

} // namespace

std::vector<std::string> vector_names(const ComponentColumns& component) {
    std::vector<std::string> names;
    for (const Column& column : component.fields) {
        const std::string name = column.name.substr(0, column.name.find_last_of(".["));
        if (!contains(names, name) && !axes_of(component, name).empty()) {
            names.push_back(name);
        }
    }
    return names;
}

Types types_named_by(const World& world, const View& view) {
    std::vector<std::string> names{view.position, view.colour, view.heading, view.size};
    std::ranges::transform(view.kinds, std::back_inserter(names), &Kind::column);
    const std::vector<const detail::TypeInfo*> known = detail::TypeView(detail::storage_of(world)).all();
    Types types;
    for (const std::string& name : names) {
        const std::string wanted = name.substr(0, name.find_first_of(".["));
        const auto met = std::ranges::find(
            known, wanted, [](const detail::TypeInfo* type) { return short_name(detail::name_of(*type)); });
        if (!wanted.empty()) {
            if (const detail::TypeInfo* type = met != known.end() ? *met : detail::ProgramType::find(wanted)) {
                add_types(types, {ComponentType(*type)});
            }
        }
    }
    return types;
}

Scene::Scene(const Table& table, const View& view) try
    : table_(table), view_(view), box_(view.box ? view.box(table.world()) : Point{}),
      axes_(view.position.empty() ? likely_axes(table) : numbers_named(table, view.position)),
      colour_(numbers_named(table, view.colour)), heading_(numbers_named(table, view.heading)),
      size_(numbers_named(table, view.size)) {
    axes_.resize(std::min<std::size_t>(axes_.size(), 3));
    if (heading_.size() == 1) {
        throw Error("a heading needs two numbers, and " + view.heading + " has one");
    }
    for (const Kind& kind : view.kinds) {
        kinds_.push_back(kind.column.empty() ? std::nullopt
                                             : std::optional(column_named(table.components(), kind.column)));
    }
} catch (const Error& error) {
    throw Error(std::string("in the view, ") + error.what());
}

bool Scene::is_single_precision() const noexcept {
    return !view_.adjust && std::ranges::all_of(axes_, [](ColumnRef axis) {
        return axis.column->field && axis.column->field->number == FieldType::f32;
    });
}

std::vector<Point> Scene::unwrapped(const Chunk& chunk) const {
    std::vector<Point> points(chunk.size);
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        const std::vector<double> numbers = table_.reals(chunk, axes_[axis]);
        const std::optional<FlatField>& field = axes_[axis].column->field;
        const double to_centre = field && is_real(field->number) ? 0 : 0.5; // A whole number names a cell.
        for (std::size_t row = 0; row < chunk.size; ++row) {
            points[row][axis] = numbers[row] + to_centre;
        }
    }
    const auto side = static_cast<std::uint32_t>(std::sqrt(table_.size())) + 1;
    auto point = points.begin();
    for (const RowRun& run : chunk.runs.first(axes_.empty() ? chunk.runs.size() : 0)) {
        for (const Entity entity : run.entities()) {
            const auto number = static_cast<std::uint32_t>(table_.id_of_row(entity) - 1);
            const std::uint32_t line = number / side;
            *point++ = {static_cast<double>(number % side), static_cast<double>(line), 0};
        }
    }
    return points;
}

Point Scene::wrapped(Point position) const {
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
        const double x = std::isnan(position[axis]) ? 0 : position[axis];
        const bool is_outside = box_[axis] != 0 && (x < 0 || x >= box_[axis]);
        position[axis] = is_outside ? x - (box_[axis] * std::floor(x / box_[axis])) : x;
    }
    return position;
}

std::vector<Point> Scene::positions(const Chunk& chunk) const {
    std::vector<Point> points = unwrapped(chunk);
    auto point = points.begin();
    for (const RowRun& run : chunk.runs) {
        for (const Entity entity : run.entities()) {
            if (view_.adjust) {
                Body body{entity, {}, *point, {}, 1};
                view_.adjust(table_.world(), body);
                *point = body.position;
            }
            *point = wrapped(*point);
            ++point;
        }
    }
    return points;
}

std::vector<double> Scene::lengths(const Chunk& chunk, std::span<const ColumnRef> columns) const {
    std::vector<double> result = table_.reals(chunk, columns.front());
    for (const ColumnRef column : columns.subspan(1)) {
        std::ranges::transform(result, table_.reals(chunk, column), result.begin(),
                               [](double a, double b) { return std::sqrt((a * a) + (b * b)); });
    }
    return result;
}

const Scene::Look& Scene::look_of(const detail::Archetype& archetype) {
    const auto [entry, is_new] = looks_.try_emplace(&archetype);
    Look& look = entry->second;
    if (is_new) {
        // By the components' names, so that a set of them has one colour in every picture.
        std::size_t letters = 0;
        for (const ComponentColumns& component : table_.components()) {
            const detail::TypeId id = detail::id_of(detail::storage_of(table_.world()), component.type.detail_info());
            if (id != detail::not_found && archetype.has(id)) {
                letters = std::accumulate(component.name().begin(), component.name().end(), letters);
                look.kind +=
                    component.type.detail_info().is_tag ? (look.kind.empty() ? "" : "+") + component.name() : "";
            }
        }
        look = {look.kind.empty() ? "Entity" : look.kind, hue(static_cast<double>(letters) * std::numbers::phi)};
    }
    return look;
}

void Scene::apply_kinds(const Chunk& chunk, std::span<Body> bodies) const {
    for (std::size_t nth = kinds_.size(); nth-- > 0;) {
        const Kind& kind = view_.kinds[nth];
        const std::optional<ColumnRef>& column = kinds_[nth];
        const std::vector<double> marks = column ? table_.reals(chunk, *column) : std::vector<double>(chunk.size, 1);
        for (std::size_t row = 0; row < chunk.size; ++row) {
            if (std::abs(marks[row]) > 0) {
                bodies[row] = {bodies[row].entity, kind.name, bodies[row].position, kind.colour, kind.size};
            }
        }
    }
}

std::vector<double> Scene::headings(const Chunk& chunk) const {
    std::vector<double> turns = table_.reals(chunk, heading_[0]);
    std::ranges::transform(turns, table_.reals(chunk, heading_[1]), turns.begin(),
                           [](double x, double y) { return std::atan2(y, x) / full_turn; });
    return turns;
}

std::vector<double> Scene::shades(const Chunk& chunk) const {
    if (!heading_.empty()) {
        return headings(chunk);
    }
    return colour_.empty() ? std::vector<double>(chunk.size, NAN) : lengths(chunk, colour_);
}

void Scene::apply_colours(const Chunk& chunk, std::span<Body> bodies, const std::array<double, 2>& range) const {
    if (!colour_.empty()) {
        each_number(bodies, lengths(chunk, colour_),
                    [low = range[0], span = range[1] - range[0]](Body& body, double value) {
                        body.colour = ramp(std::clamp(span != 0 ? (value - low) / span : 0, 0.0, 1.0));
                    });
    }
    if (!heading_.empty()) {
        each_number(bodies, headings(chunk), [](Body& body, double turns) { body.colour = hue(turns); });
    }
}

void Scene::apply_sizes(const Chunk& chunk, std::span<Body> bodies) const {
    if (!size_.empty()) {
        each_number(bodies, lengths(chunk, size_),
                    [](Body& body, double size) { body.size *= static_cast<float>(std::clamp(size, 0.0, 1e6)); });
    }
}

std::vector<Body> Scene::bodies(const Chunk& chunk) {
    const std::vector<Point> points = unwrapped(chunk);
    std::vector<Body> bodies;
    bodies.reserve(chunk.size);
    const detail::Archetype* archetype = nullptr;
    const Look* look = nullptr;
    for (const RowRun& run : chunk.runs) {
        if (look == nullptr || archetype != run.archetype) {
            archetype = run.archetype;
            look = &look_of(*archetype);
        }
        for (const Entity entity : run.entities()) {
            bodies.push_back({entity, look->kind, points[bodies.size()], look->colour, 1});
        }
    }
    apply_kinds(chunk, bodies);
    if (range_) {
        apply_colours(chunk, bodies, *range_);
    }
    if (has_sizes_) {
        apply_sizes(chunk, bodies);
    }
    for (Body& body : bodies) {
        if (view_.adjust) {
            view_.adjust(table_.world(), body);
        }
        body.size = std::isnan(body.position[0]) ? 0 : body.size;
        body.position = wrapped(body.position);
    }
    return bodies;
}

void Scene::paint() {
    show_sizes();
    range_ = view_.range;
    if (!colour_.empty() && view_.range[0] == view_.range[1]) {
        std::array<double, 2> found{HUGE_VAL, -HUGE_VAL};
        for (const Chunk& chunk : table_.chunks()) {
            for (const double value : lengths(chunk, colour_)) {
                found = std::isfinite(value) ? std::array{std::min(found[0], value), std::max(found[1], value)} : found;
            }
        }
        range_ = found[0] <= found[1] ? found : view_.range;
    }
}

} // namespace shoal::harness
