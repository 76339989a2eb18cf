#include "index_updater.hpp"

#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/markers.hpp>

namespace shoal::detail {

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
std::vector<const TypeInfo*> IndexUpdater<Real, Dim>::followed_types() const {
    std::vector<const TypeInfo*> types = rules_.carried;
    for (const TypeInfo* type : {rules_.position, rules_.extent, rules_.is_nested ? &type_info_of<ChildOf> : nullptr}) {
        if (type != nullptr) {
            types.push_back(type);
        }
    }
    return types;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
auto IndexUpdater<Real, Dim>::versions_in(const Storage& storage) const -> Versions {
    const VersionView world(storage);
    const auto writes_to = [&](const TypeInfo* type) { return type != nullptr ? world.writes(*type) : 0; };
    Versions now{.places = {world.structure(), writes_to(rules_.position) + writes_to(rules_.extent)},
                 .links = rules_.is_nested ? world.writes(type_info_of<ChildOf>) : 0};
    for (const TypeInfo* type : rules_.carried) {
        now.carried += writes_to(type);
    }
    return now;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexUpdater<Real, Dim>::update(const Storage& storage, const LoopRunner& runner,
                                     FunctionRef<void(Changes)> apply) {
    if (state_.storage != &storage || state_.identity.expired()) {
        state_ = {};
    }
    const Versions now = versions_in(storage);
    if (now != state_.versions || !is_intact_) {
        const bool is_first = !std::exchange(is_intact_, false);
        if (is_first) {
            mirror_ = {};
            hierarchy_ = {};
            state_ = {};
        }
        const bool is_restructured = now.places.structure != state_.versions.places.structure;
        catch_up(storage, runner, now);
        // A trim renumbers the archetypes, and what then counts as changed would depend on their old numbers.
        const std::uint64_t trims = VersionView(storage).trims();
        const bool is_renumbered = std::exchange(trims_, trims) != trims;
        apply({is_first || is_renumbered, is_restructured || now.carried != state_.versions.carried});
        state_.versions = now;
        is_intact_ = true;
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexUpdater<Real, Dim>::catch_up(const Storage& storage, const LoopRunner& runner, const Versions& now) {
    std::vector<FieldId> fields;
    for (const TypeInfo* type : {rules_.position, rules_.extent}) {
        for (std::uint32_t field = 0; type != nullptr && field < type->fields.size(); ++field) {
            fields.push_back({ComponentView(storage, *type), field});
        }
    }
    // Sparse components come, go and change without touching their entities' blocks.
    const bool blocks_tell =
        !rules_.filter.selects_rows() && std::ranges::all_of(followed_types(), [&](const TypeInfo* type) {
            return VersionView(storage).has_block_versions(*type);
        });
    if (std::exchange(state_.storage, &storage) == nullptr) {
        state_.identity = RowView(storage).identity();
    }
    state_.members.update(storage, rules_.filter, runner);
    using News = typename RowMirror<Real>::News;
    const std::uint64_t match_version = state_.members.match().version();
    // The blocks that the mirror lists also tell where carried values are to be renewed.
    const bool is_written = now.places.writes != state_.versions.places.writes ||
                            now.carried != state_.versions.carried || now.links != state_.versions.links;
    News news = blocks_tell && !is_written ? News::nothing : News::writes;
    if (std::exchange(state_.match_version, match_version) != match_version) {
        news = News::moved_rows;
    }
    mirror_.update(storage, state_.members, state_.seen_by_mirror, fields, news);
    if (rules_.is_nested) {
        const bool may_be_relinked =
            now.places.structure != state_.versions.places.structure || now.links != state_.versions.links;
        hierarchy_.update(storage, state_.members.match(), mirror_, state_.seen_by_hierarchy, may_be_relinked, runner);
        members_placed_ += hierarchy_.placed().size();
    }
    if (!blocks_tell) {
        state_.seen_by_mirror.forget();
        state_.seen_by_hierarchy.forget();
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
ExtentKind IndexUpdater<Real, Dim>::extent_kind() const noexcept {
    if (rules_.extent == nullptr) {
        return ExtentKind::none;
    }
    return rules_.extent->fields.size() == 1 ? ExtentKind::ball : ExtentKind::box;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
LocalTransform<Real, Dim> IndexUpdater<Real, Dim>::world_transform(Entity entity) const {
    const Location location = rows().entities().find(entity);
    if (!location || !mirror_.is_member(location)) {
        rows().throw_missing(entity, *rules_.position);
    }
    if (const auto* world = hierarchy_.world_transform(entity)) {
        return *world;
    }
    LocalTransform<Real, Dim> local;
    visit_fields<LocalTransform<Real, Dim>>(local, [&](Real& field, std::size_t index) {
        field = mirror_.rows_of(location.archetype).columns[index][location.row];
    });
    return local;
}

template class IndexUpdater<float, 2>;
template class IndexUpdater<float, 3>;
template class IndexUpdater<double, 2>;
template class IndexUpdater<double, 3>;

} // namespace shoal::detail
