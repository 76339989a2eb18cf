#include "type_matching.hpp"

#include "storage/storage.hpp"

#include <set>

namespace shoal::detail {

std::vector<TypeId> match_types(Storage& storage, const Manifest& manifest, const SnapshotMigration& migration) {
    std::multimap<std::string, TypeId> known;
    for (TypeId id = 0; id < storage.types.size(); ++id) {
        known.emplace(name_of(storage.types[id]), id);
    }
    const std::vector<SnapshotInfo::Type>& saved = manifest.info.types;
    std::vector<TypeId> ids;
    std::set<TypeId> taken;
    std::string missing;
    for (std::size_t i = 0; i < saved.size(); ++i) {
        const ComponentLayout& layout = saved[i].layout;
        check_contents(i == 0 || saved[i - 1].layout.name < layout.name, "its types are out of order");
        const auto renamed = migration.renamed.find(layout.name);
        const std::string& name = renamed != migration.renamed.end() ? renamed->second : layout.name;
        if (known.count(name) > 1) {
            throw Error("this world has met two types named " + name + ": rename one");
        }
        const auto found = known.find(name);
        if (found == known.end() && !manifest.traits[i].is_runtime) {
            missing += (missing.empty() ? "" : ", ") + name;
            continue;
        }
        const TypeId id = found != known.end() ? found->second : storage.add_type(ComponentType(layout).detail_info());
        if (storage.types[id].is_sparse != layout.sparse) {
            throw Error(layout.name + (layout.sparse ? " was" : " was not") +
                        " SHOAL_SPARSE when it was saved: declare it as it was");
        }
        storage.types.set_stamped(storage.add_type(storage.types[id]), manifest.traits[i].stamped);
        if (!taken.insert(id).second) {
            throw Error("two saved types would both be loaded as " + name + ": keep one's old name for loading");
        }
        ids.push_back(id);
    }
    if (!missing.empty()) {
        throw Error("it holds types that this world has not met: add " + missing +
                    " to the types of load_snapshot<...>, or give a renamed one's new name in the migration");
    }
    return ids;
}

} // namespace shoal::detail
