#include "viewer/query_box.hpp"

#include "formats/tables/columns.hpp"
#include "search/preview.hpp"
#include "viewer/inspector.hpp"

#include <shoal/kernel/untyped.hpp>
#include <shoal/query/query_terms.hpp>

namespace shoal::harness {
namespace {

constexpr std::size_t most_rows_listed = 20;
/// Several pages may be open, and a frame may be on its way with the number of an older answer.
constexpr std::size_t most_marks_kept = 4;

/// An entity with the values that the query asks of it, or null.
ViewerJson describe_match(const World& world, Entity entity, const Types& types) {
    if (!entity) {
        return nullptr;
    }
    ViewerJson json{{"entity", id_text(world, entity)}, {"components", ViewerJson::array()}};
    for (const ComponentType& type : types) {
        if (UntypedReader(world).has(entity, type)) {
            json["components"].push_back(
                {{"name", short_name(type.name())}, {"fields", describe_fields(world, entity, type)}});
        }
    }
    return json;
}

} // namespace

ViewerJson QueryBox::answer(const World& world, const std::string& text, Seconds limit) {
    const WatchClock::time_point start = WatchClock::now();
    const Query<> query = QueryTerms::parse(text, world).query();
    const detail::EntityTable& entities = detail::RowView(detail::storage_of(world)).entities();
    Marks marks(entities.slot_count());
    std::vector<std::vector<Entity>> rows;
    const detail::QueryPreview found =
        detail::preview(query, world, limit, [&](std::span<const std::span<const std::uint32_t>> columns) {
            for (const std::span<const std::uint32_t> column : columns) {
                for (const std::uint32_t index : column) {
                    index != detail::not_found ? marks.add(entities, index) : void();
                }
            }
            for (std::size_t row = 0; !columns.empty() && row < columns[0].size() && rows.size() < most_rows_listed;
                 ++row) {
                std::ranges::transform(columns, std::back_inserter(rows.emplace_back()),
                                       [&](std::span<const std::uint32_t> column) {
                                           return detail::entity_or_null(entities, column[row]);
                                       });
            }
        });

    ViewerJson json{{"count", std::to_string(found.count)},
                    {"isCountExact", found.is_count_exact},
                    {"isCutOff", !found.has_visited_all},

                    {"plan", found.plan},
                    {"sources", query.sources()},
                    {"rows", ViewerJson::array()},
                    {"entities", marks.size()},
                    {"marks", ++last_number_}};
    const std::vector<Types> asked = detail::components_by_source(query);
    for (const std::vector<Entity>& row : rows) {
        ViewerJson& cells = json["rows"].emplace_back();
        for (const Entity entity : row) {
            cells.push_back(describe_match(world, entity, asked[cells.size()]));
        }
    }
    if (kept_.size() == most_marks_kept) {
        kept_.pop_front();
    }
    kept_.emplace_back(last_number_, std::move(marks));
    json["seconds"] = Seconds(WatchClock::now() - start).count();
    return json;
}

const Marks* QueryBox::marks(std::uint64_t number) const {
    const auto found = std::ranges::find(kept_, number, &std::pair<std::uint64_t, Marks>::first);
    return found != kept_.end() ? &found->second : nullptr;
}

} // namespace shoal::harness
