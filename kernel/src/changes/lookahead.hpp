#pragma once

#include "command_pieces.hpp"

#include <shoal/kernel/detail/storage/storage.hpp>

namespace shoal::detail {

/// Commands name entities from all over the world, and each would wait for its cache misses in turn. This runs ahead of
/// their resolution, across buffers, and fetches what each will read: one level of loads after another.
class Lookahead {
public:
    Lookahead(const Storage& storage, std::span<const CommandRun> runs) : storage_(storage), runs_(runs) {
        for (const CommandRun run : runs.first(std::min(run_lead, runs.size()))) {
            fetch_start(run);
        }
        while (taken_ < 2 * lead && !(rest_.empty() && runs_.empty())) {
            take_next();
        }
    }

    /// Comes before each command. It gains the rest of its lead over the first ones.
    void step() {
        take_next();
        if (taken_ < lead * levels * 2) {
            take_next();
        }
    }

private:
    static constexpr std::size_t lead = 16;
    static constexpr std::size_t run_lead = 32;
    static constexpr unsigned levels = 3;

    struct Upcoming {
        /// Null unless it is a `relate`.
        const LinkTable* table = nullptr;
        Entity source;
        Entity target;
    };

    static void fetch_start(CommandRun run) noexcept {
        fetch_soon(run.data());
        fetch_soon(run.data() + std::min<std::size_t>(run.size(), 2));
    }

    void take_next() {
        for (; rest_.empty() && !runs_.empty(); runs_ = runs_.subspan(1)) {
            rest_ = runs_.front();
            fetch_start(runs_[std::min(run_lead, runs_.size() - 1)]);
        }
        Upcoming& upcoming = recent_[taken_ % recent_.size()] = {};
        if (!rest_.empty()) {
            const Command& command = rest_.front();
            rest_ = rest_.subspan(1);
            storage_.entities.prefetch(command.target);
            if (command.kind == CommandKind::relate) {
                storage_.entities.prefetch(command.other);
                upcoming = {storage_.relations.find(storage_.types.find(*command.bundle->types.front())),
                            command.target, command.other};
            }
        }
        for (unsigned level = 0; level < levels; ++level) {
            if (const Upcoming& link = recent_[(taken_ - (level * lead)) % recent_.size()]; link.table != nullptr) {
                link.table->prefetch(link.source, link.target, level);
            }
        }
        ++taken_;
    }

    const Storage& storage_;
    std::span<const CommandRun> runs_;
    CommandRun rest_;
    std::array<Upcoming, std::bit_ceil(levels* lead)> recent_{};
    std::size_t taken_ = 0;
};

} // namespace shoal::detail
