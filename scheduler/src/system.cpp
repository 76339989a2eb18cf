#include "system.hpp"

#include <algorithm>

namespace shoal::detail {

bool System::keeps_state() const noexcept {
    const auto needs_record = [](const OwnedRoutine& part) { return part->uses().keeps_state; };
    return period != 1 || needs_record(routine) || std::ranges::any_of(conditions, needs_record);
}

bool System::runs_alone() const noexcept {
    const auto takes_world = [](const OwnedRoutine& part) { return part->uses().takes_world; };
    return takes_world(routine) || std::ranges::any_of(conditions, takes_world);
}

bool System::is_due() const {
    if (period != 1 && record != nullptr && record->steps % period != 0) {
        return false;
    }
    return std::ranges::all_of(conditions, [this](const OwnedRoutine& condition) {
        condition->begin(tick);
        condition->run_serially();
        condition->end();
        return verdict;
    });
}

std::string joined_names(std::span<System* const> systems, const char* separator) {
    std::string names;
    for (const System* system : systems) {
        names.append(names.empty() ? "" : separator).append(system->name);
    }
    return names;
}

} // namespace shoal::detail
