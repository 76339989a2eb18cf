#include "index_builder.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/global_id.hpp>
#include <shoal/spatial/detail/upkeep/cores.hpp>
#include <shoal/spatial/detail/upkeep/held_parameter.hpp>

#include <string>

namespace shoal::detail {
namespace {

template <class Real, std::size_t Dim>
IndexBuilder<Real, Dim>& builder_in(IndexContents<Real, Dim>& contents) noexcept {
    return static_cast<IndexBuilder<Real, Dim>&>(contents);
}

template <class Real, std::size_t Dim>
const IndexBuilder<Real, Dim>& builder_in(const IndexContents<Real, Dim>& contents) noexcept {
    return static_cast<const IndexBuilder<Real, Dim>&>(contents);
}

} // namespace

std::uint64_t rank_in_tile(const Storage& tile, Entity entity) noexcept {
    return order_of(key_of_entity(tile, entity));
}

void throw_not_refreshed(const char* what) {
    throw Error(std::string(what) + " is up to date only for a body that takes it as a parameter: take it by const "
                                    "reference in a system, or in world.each([&](const Index& index) {...})");
}

template <class Real, std::size_t Dim>
IndexCore<Real, Dim>::IndexCore(const SpatialOptions& options, const MemberRules& rules)
    : builder_(Indirect<IndexContents<Real, Dim>>::template make<IndexBuilder<Real, Dim>>(options, rules)) {}

template <class Real, std::size_t Dim>
void IndexCore<Real, Dim>::update(const Storage& storage, const LoopRunner& runner) {
    builder_in(*builder_).update(storage, runner);
    builder_->world = &storage;
}

template <class Real, std::size_t Dim>
std::size_t IndexCore<Real, Dim>::left_out() const noexcept {
    return builder_in(*builder_).left_out();
}

template <class Real, std::size_t Dim>
UpkeepCounts IndexCore<Real, Dim>::counts() const noexcept {
    return builder_in(*builder_).counts();
}

template <class Real, std::size_t Dim>
std::vector<Entity> IndexCore<Real, Dim>::members_below(Entity entity) const {
    const IndexUpdater<Real, Dim>& updater = builder_in(*builder_).updater();
    updater.rows().require_alive(entity, "list the members below");
    return updater.hierarchy().tree().members_below(entity);
}

template <class Real, std::size_t Dim>
void IndexCore<Real, Dim>::serialize(Archive& archive) {
    builder_in(*builder_).serialize(archive);
}

template <class Real, std::size_t Dim>
TransformCore<Real, Dim>::TransformCore(const MemberRules& rules)
    : updater_(Indirect<IndexUpdater<Real, Dim>>::make(rules)) {}

template <class Real, std::size_t Dim>
void TransformCore<Real, Dim>::update(const Storage& storage, const LoopRunner& runner) {
    updater_->update(storage, runner, [](typename IndexUpdater<Real, Dim>::Changes) {});
}

template <class Real, std::size_t Dim>
LocalTransform<Real, Dim> TransformCore<Real, Dim>::world_transform(Entity entity) const {
    return updater_->world_transform(entity);
}

template <class Real, std::size_t Dim>
UpkeepCounts TransformCore<Real, Dim>::counts() const noexcept {
    return updater_->counts();
}

template class IndexCore<float, 2>;
template class IndexCore<float, 3>;
template class IndexCore<double, 2>;
template class IndexCore<double, 3>;
template class TransformCore<float, 2>;
template class TransformCore<float, 3>;
template class TransformCore<double, 2>;
template class TransformCore<double, 3>;

} // namespace shoal::detail
