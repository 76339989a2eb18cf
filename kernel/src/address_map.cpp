#include <shoal/kernel/detail/address_map.hpp>

#include <algorithm>

namespace shoal::detail {

void AddressMap::insert(const void* key, std::uint32_t value) {
    // At most a quarter full, so that nearly every lookup ends at its first probe.
    if (4 * (size_ + 1) > entries_.size()) {
        std::vector<Entry> old(std::max<std::size_t>(4, 2 * entries_.size()));
        old.swap(entries_);
        for (const Entry& entry : old) {
            if (entry.key != nullptr) {
                entries_[position_of(entry.key)] = entry;
            }
        }
    }
    entries_[position_of(key)] = {key, value};
    ++size_;
}

} // namespace shoal::detail
