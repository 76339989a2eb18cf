#pragma once

#include <shoal/kernel/detail/ticks/detection.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/parameter.hpp>

namespace shoal::detail {

/// One system's place in one removal log.
class RemovalReader {
public:
    void attach(const RunState& run, const TypeInfo& type);
    /// Copies, since a system that takes the world may add to the log as it reads. Throws if some were not kept.
    void begin();
    [[nodiscard]] std::span<const Entity> unread() const noexcept { return {unread_.data(), unread_.size()}; }
    /// The system's last tick has moved on only if it ran and the step succeeded.
    void finish_step() noexcept;

private:
    RemovalLog* log_ = nullptr;
    const TypeInfo* type_ = nullptr;
    bool has_reported_loss_ = false;
    const RunState* run_ = nullptr;
    std::vector<Entity> unread_;
};

} // namespace shoal::detail
