#include "viewer/frames.hpp"

#include "formats/tables/picture.hpp"
#include "formats/text/text.hpp"
#include "viewer/time_budget.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {
namespace {

constexpr std::uint64_t most_dots = 200'000;
constexpr std::string_view axis_names = "xyz";

Region region_in(const ApiRequest& request) {
    Region region;
    for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
        region.low[axis] = request.real(fmt::format("{}0", axis_names[axis]), -HUGE_VAL);
        region.high[axis] = request.real(fmt::format("{}1", axis_names[axis]), HUGE_VAL);
    }
    return region;
}

std::array<std::uint32_t, 3> axes_in(const ApiRequest& request) {
    const std::string plane = request.text("plane");
    if (plane == "xz") {
        return {0, 2, 1};
    }
    if (plane == "yz") {
        return {1, 2, 0};
    }
    if (!plane.empty() && plane != "xy") {
        throw Error(excerpt(plane) + " is not xy, xz or yz");
    }
    return {0, 1, 2};
}

/// The names that `View::colour` could take, but for those that hold no number.
ViewerJson colour_choices(const ComponentColumns& component) {
    ViewerJson names = vector_names(component);
    for (const Column& column : component.fields) {
        if (!column.is_text() && !column.is_reference()) {
            names.push_back(column.name);
        }
    }
    return names;
}

ViewerJson palette_of(Colour (*colour_at)(double)) {
    constexpr int stops = 32;
    ViewerJson colours;
    for (int stop = 0; stop <= stops; ++stop) {
        colours.push_back(colour_at(static_cast<double>(stop) / stops));
    }
    return colours;
}

template <class Element>
    requires std::is_trivially_copyable_v<Element>
void append_bytes(std::string& bytes, const std::vector<Element>& elements) {
    bytes.append(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element));
}

Reply encoded(const ViewerJson& header, const Sample& sample, const Raster& raster) {
    std::string text = text_of(header);
    text.resize(text.size() + 4 + (8 - (text.size() % 8)), ' '); // The page reads the dots in place.
    std::string bytes;
    bytes.reserve(4 + text.size() + ((sample.dots.size() + sample.marked.size() + 1) * sizeof(Dot)) +
                  (raster.values.size() * sizeof(float)));
    append_bytes(bytes, std::vector{static_cast<std::uint32_t>(text.size())});
    bytes += text;
    append_bytes(bytes, sample.dots);
    append_bytes(bytes, sample.marked);
    append_bytes(bytes, sample.chosen);
    append_bytes(bytes, raster.values);
    return {Reply::ok, std::move(bytes), "application/octet-stream"};
}

} // namespace

std::pair<Types, Types> Frames::note_types() {
    const Types stored = run_.stored();
    Types types = run_.named;
    add_types(types, stored);
    types_ = Probe();
    std::ranges::transform(types, std::back_inserter(types_.components), &ComponentType::name);
    std::ranges::transform(stored, std::back_inserter(types_.stored), &ComponentType::name);
    return {types, stored};
}

ViewerJson Frames::catalogue() {
    const World& world = run_.resources();
    const View& view = run_.model->view;
    const auto [types, stored] = note_types();
    const Table table(world, columns_of(types), stored, 0);
    const Scene scene(table, view);

    ViewerJson json{{"name", run_.model->name},
                    {"summary", run_.model->summary},
                    {"dimensions", std::max<std::size_t>(2, scene.axes().size())},
                    {"box", scene.box()},
                    {"colour", view.heading.empty() ? view.colour : view.heading},
                    {"isHeading", !view.heading.empty()},
                    {"range", view.range},
                    {"hasSizes", !view.size.empty()},
                    {"ramp", palette_of(ramp)},
                    {"wheel", palette_of(hue)},
                    {"ground", ""},
                    {"groundColours", view.ground_colours},
                    {"components", ViewerJson::array()},
                    {"grids", ViewerJson::array()},
                    {"resources", ViewerJson::array()}};
    for (const ComponentColumns& component : table.components()) {
        if (contains(stored, component.type)) {
            json["components"].push_back({{"name", component.name()}, {"fields", colour_choices(component)}});
        }
    }
    for (const auto& [name, path, region, dimensions] : grid_fields(world)) {
        json["grids"].push_back(
            {{"name", name}, {"low", region.low}, {"high", region.high}, {"dimensions", dimensions}});
        if (json["ground"].get<std::string>().empty() && may_be_ground(view, name, path)) {
            json["ground"] = name;
        }
    }
    for (const ComponentType& type : UntypedReader(world).resources()) {
        if (!type.name().starts_with("shoal::detail::")) {
            json["resources"].push_back({{"name", short_name(type.name())}, {"type", type.name()}});
        }
    }
    return json;
}

Sample Frames::ask(const SampleRequest& request, const Marks* marks) {
    Probe probe = types_;
    probe.sample = request;
    probe.sample->is_moved = is_moved_;
    Sample sample = run_.probe(probe, marks).sample;
    is_moved_ = is_moved_ || sample.was_moved;
    return sample;
}

Sample Frames::sample_of(SampleRequest& request, double wanted, double entities, const Marks* marks, bool is_at_rest) {
    request.share = entities > 1.5 * wanted ? wanted / entities : 1; // All are better than nearly all.
    if (request.share < 1 && (request.region.bounds(0) || request.region.bounds(1) || request.region.bounds(2))) {
        // A thin sample tells how many lie in the region.
        constexpr double dots_in_trial = 2000;
        SampleRequest trial = request;
        trial.share = std::min(wanted, dots_in_trial) / entities;
        const double inside = static_cast<double>(ask(trial, nullptr).dots.size() + 1) / trial.share;
        // It goes up by steps, or entities at the sample's edge would flicker.
        request.share *= std::exp2(std::floor(std::log2(std::max(1.0, entities / inside))));
        // If only `adjust` knows where a body is, each candidate costs as much as a dot.
        const double most_adjusted = (is_at_rest ? 16 : 2) * wanted;
        request.share = std::min({request.share, is_moved_ ? most_adjusted / entities : 1, 1.0});
    }
    return ask(request, marks);
}

Reply Frames::frame(const ApiRequest& request, std::uint64_t step, const Marks* marks, bool is_at_rest) {
    const WorkTimer timer;
    if (run_.world != nullptr || types_.stored.empty()) { // For tiles this takes a round, so it waits to be asked for.
        note_types();
    }
    const std::array<std::uint32_t, 3> axes = axes_in(request);
    SampleRequest wanted{.region = region_in(request),
                         .origin = {request.real("x", 0), request.real("y", 0), request.real("z", 0)},
                         .colour = request.text("colour"),
                         .chosen = static_cast<GlobalId>(request.count("chosen"))};
    // An entity that is followed may be anywhere by now, so the region goes to it.
    for (const Dot& dot : request.count("follow") != 0 ? ask(wanted, nullptr).chosen : std::vector<Dot>()) {
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            wanted.origin[axis] += dot.offset[axis];
            wanted.region.low[axis] += dot.offset[axis];
            wanted.region.high[axis] += dot.offset[axis];
        }
    }
    const auto dots = static_cast<double>(std::clamp<std::uint64_t>(request.count("dots", most_dots), 1, most_dots));
    const std::uint64_t entities = run_.count();
    const Sample sample = sample_of(wanted, dots, std::max(1.0, static_cast<double>(entities)), marks, is_at_rest);

    Raster raster;
    if (const std::string field = request.text("ground"); !field.empty()) {
        Probe probe;
        probe.raster = {field, wanted.region, axes, static_cast<std::uint32_t>(std::sqrt(4 * dots))};
        raster = run_.probe(probe).raster;
    }
    ViewerJson header{{"step", step},
                      {"cost", is_at_rest ? 0 : timer.cost().count()},
                      {"entities", entities},
                      {"share", wanted.share},
                      {"origin", wanted.origin},
                      {"plain", sample.dots.size()},
                      {"marked", sample.marked.size()},
                      {"chosen", sample.chosen.size()},
                      {"kinds", ViewerJson::array()},
                      {"raster", {{"size", raster.size}, {"low", raster.low}, {"pixel", raster.pixel}}}};
    for (const auto& [name, components] : sample.kinds) {
        header["kinds"].push_back({{"name", name}, {"components", components}});
    }
    return encoded(header, sample, raster);
}

} // namespace shoal::harness
