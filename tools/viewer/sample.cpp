#include "viewer/sample.hpp"

#include "viewer/row_choice.hpp"

namespace shoal::harness {
namespace {

class Sampler {
public:
    Sampler(const Table& table, const View& view, const SampleRequest& request, const Marks* marks, Sample& sample)
        : storage_(detail::storage_of(table.world())), request_(request), marks_(marks), sample_(sample),
          view_(view_for(view)), scene_(table, view_) {
        scene_.show_sizes();
    }

    void add_all() {
        std::vector<RowRun> runs = choose_rows(scene_, request_.share, request_.is_moved ? Region() : request_.region);
        for (const Entity match : marks_ != nullptr ? marks_->listed() : std::span<const Entity>()) {
            Lottery(request_.share).takes(match.index) ? void() : add_row_of(storage_, match, runs);
        }
        constexpr std::size_t rows_per_chunk = 256;
        for (std::span<const RowRun> rest = runs; !rest.empty();) {
            Chunk chunk{rest.first(0), 0};
            while (chunk.runs.size() < rest.size() && chunk.size < rows_per_chunk) {
                const RowRun& run = rest[chunk.runs.size()];
                detail::fetch_soon(run.entities().data());
                chunk = {rest.first(chunk.runs.size() + 1), chunk.size + run.count};
            }
            add_dots(chunk, false);
            rest = rest.subspan(chunk.runs.size());
        }
        runs.clear();
        add_row_of(storage_, entity_with_id(scene_.table().world(), request_.chosen), runs);
        add_dots({runs, runs.size()}, true);
    }

private:
    View view_for(View view) {
        if (!request_.colour.empty()) {
            view.heading.clear();
            view.colour = request_.colour == "-" ? "" : request_.colour;
        }
        if (view.adjust) {
            view.adjust = [this, adjust = view.adjust](const World& world, Body& body) {
                const Body before = body;
                adjust(world, body);
                sample_.was_moved = sample_.was_moved || body.position != before.position;
                has_own_colour_.push_back(request_.colour.empty() && body.colour != before.colour);
            };
        }
        return view;
    }

    std::uint8_t kind_of(const Body& body, const detail::Archetype& archetype) {
        const detail::Archetype* const told_by = view_.kinds.empty() ? &archetype : nullptr;
        // The names are compared by their addresses, which hold for as long as the scene does.
        const std::pair key(body.kind.data(), told_by);
        auto known = kind_numbers_.find(key);
        if (known == kind_numbers_.end()) {
            SampledKind kind{std::string(body.kind), {}};
            for (const ComponentColumns& component :
                 told_by != nullptr ? scene_.table().components() : std::span<const ComponentColumns>()) {
                const detail::TypeId id = detail::id_of(storage_, component.type.detail_info());
                id != detail::not_found&& archetype.has(id) ? kind.components.push_back(component.name()) : void();
            }
            known = kind_numbers_.emplace(key, sample_.number_of(kind)).first;
        }
        return known->second;
    }

    [[nodiscard]] bool is_in_region(const Point& at) const noexcept {
        const auto [low, high] = request_.region;
        return at[0] >= low[0] && at[0] <= high[0] && at[1] >= low[1] && at[1] <= high[1] && at[2] >= low[2] &&
               at[2] <= high[2];
    }

    [[nodiscard]] Dot dot_of(const Body& body, Entity key, double shade, bool has_own_colour,
                             std::uint8_t kind) const noexcept {
        constexpr double largest = std::numeric_limits<float>::max();
        Dot dot{detail::id_of_key(key),  has_own_colour ? double{NAN} : shade, {}, body.size, {}, kind,
                has_own_colour ? 1U : 0U};
        for (std::size_t axis = 0; axis < dot.offset.size(); ++axis) {
            dot.offset[axis] =
                static_cast<float>(std::clamp(body.position[axis] - request_.origin[axis], -largest, largest));
            const float part = body.colour[axis] > 0 ? std::min(body.colour[axis], 1.0F) : 0; // It may be NaN.
            dot.colour[axis] = static_cast<std::uint8_t>(UINT8_MAX * part);
        }
        return dot;
    }

    void add_dots(const Chunk& chunk, bool is_chosen) {
        has_own_colour_.clear();
        const std::vector<Body> bodies = scene_.bodies(chunk);
        const std::vector<double> shades = scene_.shades(chunk);
        has_own_colour_.resize(chunk.size);
        std::size_t nth = 0;
        for (const RowRun& run : chunk.runs) {
            for (const Entity key : keys_of(storage_, run)) {
                const Body& body = bodies[nth];
                const double shade = shades[nth];
                const bool has_own_colour = has_own_colour_[nth++];
                if (body.size > 0 && (is_chosen || is_in_region(body.position))) {
                    std::vector<Dot>& plain =
                        marks_ != nullptr && marks_->has(body.entity) ? sample_.marked : sample_.dots;
                    (is_chosen ? sample_.chosen : plain)
                        .push_back(dot_of(body, key, shade, has_own_colour, kind_of(body, *run.archetype)));
                }
            }
        }
    }

    const detail::Storage& storage_;
    const SampleRequest& request_;
    const Marks* marks_;
    Sample& sample_;
    /// For each body of a chunk, whether `View::adjust` has coloured it.
    std::vector<bool> has_own_colour_;
    View view_;
    Scene scene_;
    std::map<std::pair<const char*, const detail::Archetype*>, std::uint8_t> kind_numbers_;
};

} // namespace

std::uint8_t Sample::number_of(const SampledKind& kind) {
    const auto number = static_cast<std::size_t>(std::ranges::find(kinds, kind) - kinds.begin());
    if (number == kinds.size() && number < most_kinds) {
        kinds.push_back(kind);
    }
    return static_cast<std::uint8_t>(number);
}

void Sample::merge(const Sample& more) {
    std::array<std::uint8_t, most_kinds + 1> numbers{};
    numbers.back() = most_kinds;
    std::ranges::transform(more.kinds, numbers.begin(), [this](const SampledKind& kind) { return number_of(kind); });
    for (const auto list : {&Sample::dots, &Sample::marked, &Sample::chosen}) {
        for (Dot dot : more.*list) {
            dot.kind = numbers[dot.kind];
            (this->*list).push_back(dot);
        }
    }
    was_moved = was_moved || more.was_moved;
}

void add_sample(const Table& table, const View& view, const SampleRequest& request, const Marks* marks,
                Sample& sample) {
    Sampler(table, view, request, marks, sample).add_all();
}

} // namespace shoal::harness
