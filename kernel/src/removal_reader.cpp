#include <shoal/kernel/detail/removal_reader.hpp>

namespace shoal::detail {

void RemovalReader::attach(const RunState& run, const TypeInfo& type) {
    if (run.key.system.empty()) {
        throw Error("`each` has no place in the log of removals: call take_removals, or add the body to a Schedule");
    }
    log_ = &add_removal_reader(*run.storage, type, run.key);
    run_ = &run;
}

void RemovalReader::begin() { unread_ = log_->unread(run_->key); }

void RemovalReader::finish_step() noexcept {
    unread_ = std::vector<Entity>();
    if (log_ != nullptr) {
        log_->mark_read(run_->key, run_->record->last_tick);
    }
}

} // namespace shoal::detail
