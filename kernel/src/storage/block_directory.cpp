#include <shoal/kernel/detail/storage/block_directory.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

void BlockDirectory::extend(RowPlaces& places, std::uint32_t archetype, std::size_t blocks) {
    if (blocks <= places.block_count()) {
        return;
    }
    const std::size_t more = blocks - places.block_count();
    if (more > block_limit_ - entries_.size()) {
        throw Error("the world is out of rows: it has room for " + std::to_string(block_limit_ * block_rows) +
                    " in all its archetypes, spare ones included; `trim` frees those");
    }
    reserve_more(entries_, more);
    reserve_more(places.shifts_, more);
    append(places, archetype, blocks);
}

void BlockDirectory::clear() noexcept {
    entries_.clear();
    place_count_ = 0;
    memory_version_ += journal_size + 1; // Too much has changed for the journal.
}

void BlockDirectory::renumber(RowPlaces& places, std::uint32_t archetype, std::size_t blocks) noexcept {
    places.shifts_.clear();
    append(places, archetype, blocks);
}

/// Both vectors have room.
void BlockDirectory::append(RowPlaces& places, std::uint32_t archetype, std::size_t blocks) noexcept {
    const auto shift = static_cast<std::uint32_t>(place_count_ - (places.block_count() * block_rows));
    entries_.resize(entries_.size() + blocks - places.block_count(), {archetype, shift});
    while (places.shifts_.size() < blocks) {
        places.shifts_.push_back(shift);
    }
    place_count_ = entries_.size() * block_rows;
}

} // namespace shoal::detail
