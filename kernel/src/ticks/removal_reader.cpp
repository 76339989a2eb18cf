#include "detection.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/parameter.hpp>

namespace shoal::detail {

void RemovalReader::attach(const RunState& run, const TypeInfo& type) {
    if (run.key.system.empty()) {
        throw Error("`each` has no place in the log of removals: call take_removals, or add the body to a Schedule");
    }
    log_ = &add_removal_reader(*run.storage, type, run.key);
    type_ = &type;
    run_ = &run;
}

void RemovalReader::begin() {
    if (const std::uint64_t missed = log_->missed(run_->key); missed != 0) {
        has_reported_loss_ = true;
        throw_missed_backlog(run_->key, missed, "removals of " + name_of(*type_));
    }
    unread_ = log_->unread(run_->key);
}

void RemovalReader::finish_step() noexcept {
    unread_ = std::vector<Entity>();
    if (std::exchange(has_reported_loss_, false)) {
        // Not in `begin`, where other systems may be reading the log. Nothing has been removed since.
        log_->resume(run_->key, ChangeTick{static_cast<std::uint64_t>(run_->storage->clock.now_tick()) - 1});
    } else if (log_ != nullptr) {
        log_->mark_read(run_->key, run_->record->last_tick);
    }
}

} // namespace shoal::detail
