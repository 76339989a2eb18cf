#include "death_order.hpp"

#include <unordered_set>

namespace shoal::detail {

void put_children_first(const Storage& storage, std::vector<Entity>& dying) {
    std::vector<const LinkTable*> cascades;
    for (const TypeId relation : storage.relations.types()) {
        const LinkTable& table = storage.relations[relation];
        const auto has_sources = [&table](Entity entity) { return table.list_of(entity, as_target).size != 0; };
        if (table.rules().on_target_death == OnTargetDeath::despawn_source && std::ranges::any_of(dying, has_sources)) {
            cascades.insert(cascades.begin(), &table);
        }
    }
    if (cascades.empty()) {
        return;
    }

    // A depth-first walk with a stack of its own, since a chain may be millions long.
    struct Visit {
        Entity entity;
        bool is_ready;
    };
    std::unordered_set<Entity> unvisited(dying.begin(), dying.end());
    std::vector<Visit> stack;
    for (; !dying.empty(); dying.pop_back()) {
        stack.push_back({dying.back(), false});
    }
    while (!stack.empty()) {
        const auto [entity, is_ready] = stack.back();
        stack.pop_back();
        if (is_ready) {
            dying.push_back(entity);
        } else if (unvisited.erase(entity) != 0) {
            stack.push_back({entity, true});
            for (const LinkTable* table : cascades) {
                for (LinkId link = table->list_of(entity, as_target).last; link != not_found;
                     link = table->previous(link, as_target)) {
                    stack.push_back({table->entity(link, as_source), false});
                }
            }
        }
    }
}

} // namespace shoal::detail
