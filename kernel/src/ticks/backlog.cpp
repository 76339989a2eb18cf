#include "backlog.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {

bool exceeds_backlog_limit(const Storage& storage, const SystemKey& reader, std::uint64_t bytes,
                           std::uint64_t latest) noexcept {
    // A large world's reader may miss a few of its turns, however much comes in each.
    constexpr std::uint64_t spare_turns = 8;
    constexpr std::uint64_t bytes_per_entity = 16;
    const std::uint64_t per_step = spare_turns * std::max(latest, bytes_per_entity * storage.entities.slot_count());
    if (bytes <= std::max(storage.backlog_limit, per_step)) {
        return false;
    }
    const auto record = storage.systems.records().find(reader);
    return record == storage.systems.records().end() || bytes / record->second.period > per_step;
}

void throw_missed_backlog(const SystemKey& reader, std::uint64_t count, const std::string& what) {
    const std::string who = reader.system.empty() ? "take_removals" : "system \"" + reader.system + '"';
    throw Error(who + " has missed " + std::to_string(count) + ' ' + what +
                ", which went unread for so long that they were freed: read them more often, or raise the limit with "
                "World::set_backlog_limit. From here on it gets them again");
}

} // namespace shoal::detail
