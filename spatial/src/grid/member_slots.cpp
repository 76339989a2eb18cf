#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/markers.hpp>
#include <shoal/spatial/detail/grid/member_slots.hpp>

namespace shoal::detail {

void MemberSlots::attach(Storage& storage, RowFilter filter, std::span<const TypeInfo* const> reads) {
    *this = {};
    storage_ = &storage;
    entities_ = RowView(storage);
    filter_ = std::move(filter);
    reads_ = reads;
    for (const TypeInfo* type : reads) {
        count_writes(storage, *type);
    }
}

void MemberSlots::update(const LoopRunner& runner) {
    rows_.update(*storage_, filter_, runner);
    const VersionView versions(*storage_);
    version_ = {versions.structure(), 0, storage_};
    for (const TypeInfo* type : reads_) {
        version_.writes += versions.writes(*type);
    }
    spawned_.clear();
}

std::uint32_t MemberSlots::slot_of(Entity entity) const noexcept {
    if (is_placeholder(entity)) {
        const bool is_known = entity.generation == placeholder_generation_ && entity.index < spawned_.size();
        return is_known ? spawned_[entity.index] : 0;
    }
    const Location location = entities_.entities().find(entity);
    const MatchedArchetype* matched = location ? rows_.match().find(*storage_, location.archetype) : nullptr;
    if (matched == nullptr) {
        return 0;
    }
    const MemberRows::Numbering members = rows_.own_numbering(*matched, location.row / block_rows);
    const std::size_t row = location.row % block_rows;
    return members.has(row) ? static_cast<std::uint32_t>(members.member_in(row) + 1) : 0;
}

const std::size_t* MemberSlots::add_bundle(const Bundle& bundle) {
    const auto place_of = [&](const TypeInfo* type) -> std::size_t {
        return std::ranges::find_if(bundle.types, [=](const TypeInfo* held) { return same_type(*held, *type); }) -
               bundle.types.begin();
    };
    const auto has = [&](const TypeInfo* type) { return place_of(type) != bundle.types.size(); };
    KnownBundle known{&bundle, {}};
    if (std::ranges::all_of(filter_.required, has) && std::ranges::none_of(filter_.excluded, has) &&
        (!has(&type_info_of<SwitchedOff>) || filter_.visits_switched_off(*storage_))) {
        for (const TypeInfo* type : reads_) {
            known.offsets.push_back(bundle.offsets[place_of(type)]);
        }
    }
    return bundles_.emplace_back(std::move(known)).offsets.data();
}

} // namespace shoal::detail
