#pragma once

#include <shoal/kernel/detail/detection.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/parameter.hpp>

namespace shoal::detail {

/// One system's place in one removal log.
class RemovalReader {
public:
    void attach(const RunState& run, const TypeInfo& type) {
        if (run.key.system.empty()) {
            throw Error(
                "`each` has no place in the log of removals: call take_removals, or add the body to a Schedule");
        }
        log_ = &add_removal_reader(*run.storage, type, run.key);
        run_ = &run;
    }
    /// Copies, since a system that takes the world may add to the log as it reads.
    void begin() { unread_ = log_->unread(run_->key); }
    [[nodiscard]] std::span<const Entity> unread() const noexcept { return unread_; }
    /// The system's last tick has moved on only if it ran and the step succeeded.
    void finish_step() noexcept {
        unread_ = std::vector<Entity>();
        if (log_ != nullptr) {
            log_->mark_read(run_->key, run_->record->last_tick);
        }
    }

private:
    RemovalLog* log_ = nullptr;
    const RunState* run_ = nullptr;
    std::vector<Entity> unread_;
};

} // namespace shoal::detail
