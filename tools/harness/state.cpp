#include "state.hpp"
#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {

std::vector<std::uint64_t> State::counts(const Types& types) const {
    if (tiles_ != nullptr) {
        return tiles_->counts(types);
    }
    std::vector<std::uint64_t> counts{world_->count()};
    std::ranges::for_each(types,
                          [&](const ComponentType& type) { counts.push_back(UntypedReader(*world_).count(type)); });
    return counts;
}

Types State::stored_types() const {
    return tiles_ != nullptr ? tiles_->stored_types() : harness::stored_types(*world_);
}

std::optional<std::uint64_t> State::hash() const {
    try {
        return tiles_ != nullptr ? tiles_->hash() : world_->hash();
    } catch (const Error&) {
        return std::nullopt;
    }
}

Table State::table(RowOrder order, const Types& types) const {
    return tiles_ != nullptr ? Table(tiles_->pages(), types) : Table(*world_, order, types);
}

void State::save(const std::string& path, const SnapshotNotes& notes) const {
    tiles_ != nullptr ? tiles_->save(path, notes) : save_snapshot(*world_, path, notes);
}

} // namespace shoal::harness
