#pragma once

#include "command_pieces.hpp"

#include <shoal/kernel/detail/storage.hpp>

namespace shoal::detail {

/// Commands name entities from all over the world, and each would wait for its cache misses in turn. This runs ahead of
/// their resolution, across buffers, and fetches what each will read: one level of loads after another.
class Lookahead {
public:
    Lookahead(const Storage& storage, std::span<const CommandRun> runs) noexcept : storage_(storage), runs_(runs) {}

    /// Comes before each command. It gains its lead over the first ones.
    void step() {
        take_next();
        if (taken_ < lead * levels * 2) {
            take_next();
        }
    }

private:
    static constexpr std::size_t lead = 16;
    static constexpr unsigned levels = 3;

    struct Upcoming {
        /// Null unless it is a `relate`.
        const LinkTable* table = nullptr;
        Entity source;
        Entity target;
    };

    void take_next() {
        for (; rest_.empty() && !runs_.empty(); runs_ = runs_.subspan(1)) {
            rest_ = runs_.front().commands;
            const std::span<const Command> later = runs_[std::min(lead, runs_.size() - 1)].commands;
            fetch_soon(later.data());
            fetch_soon(later.data() + std::min<std::size_t>(later.size(), 2));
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
    std::span<const Command> rest_;
    std::array<Upcoming, std::bit_ceil(levels* lead)> recent_{};
    std::size_t taken_ = 0;
};

} // namespace shoal::detail
