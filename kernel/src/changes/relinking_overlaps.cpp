// The few commands of a relinking whose meaning depends on others: those that share a source, and those that might
// close a loop. Threads find them, and one settles them.

#include "relinking.hpp"

namespace shoal::detail {
namespace {

/// A search that visits more entities than this gives up.
constexpr int longest_search = 32;

} // namespace

/// False if the way is not open after all.
bool Relinking::settle_overlaps(LinkTable::Rewiring::Irregulars& irregulars, const LoopRunner& runner) {
    std::vector<Entity> repeated = gathered(&Piece::repeated);
    if (repeated.empty() && !table_.rules().acyclic) {
        return true;
    }
    std::ranges::sort(repeated);
    runner.run(pieces_.size(), [&](std::size_t index) { find_overlaps(pieces_[index], repeated); });
    if (!closes_no_loop(gathered(&Piece::doubtful))) {
        return false;
    }
    keep_last_moves(gathered(&Piece::repeats), irregulars);
    return true;
}

void Relinking::find_overlaps(Piece& piece, std::span<const Entity> repeated) const {
    for (std::size_t i = 0; !repeated.empty() && i < piece.taken.size(); ++i) {
        if (std::ranges::binary_search(repeated, piece.taken[i].command->target)) {
            piece.repeats.push_back(piece.taken[i]);
        }
    }
    if (table_.rules().acyclic) {
        find_doubtful(piece);
    }
}

/// Commands in a row often share their target, and then its climb.
void Relinking::find_doubtful(Piece& piece) const {
    std::vector<Entity> targets;
    targets.reserve(piece.taken.size());
    for (const auto& [command, nth] : piece.taken) {
        if (command->kind == CommandKind::relate && (targets.empty() || targets.back() != command->other)) {
            targets.push_back(command->other);
        }
    }
    for (unsigned level = 0; level < 3; ++level) {
        std::ranges::for_each(targets, [&](Entity target) { table_.prefetch_climb(target, level); });
    }
    std::erase_if(targets, [this](Entity target) { return is_rooted_apart(target); });
    std::ranges::sort(targets);
    for (std::size_t i = 0; !targets.empty() && i < piece.taken.size(); ++i) {
        const Command& command = *piece.taken[i].command;
        if (command.kind == CommandKind::relate && std::ranges::binary_search(targets, command.other)) {
            piece.doubtful.push_back(&command);
        }
    }
}

/// Null if it has none.
Entity Relinking::old_target_of(Entity source) const noexcept {
    const LinkId link = table_.list_of(source, as_source).first;
    return link != not_found ? table_.entity(link, as_target) : Entity{};
}

/// No source of the batch is the target or above it, so a link to it closes no loop in any order.
bool Relinking::is_rooted_apart(Entity target) const noexcept {
    Entity above = target;
    for (int depth = 0; above && depth < longest_search && !is_source(above); ++depth) {
        above = old_target_of(above);
    }
    return !above;
}

/// A loop at any moment of the batch would also be one among the old and all the new links together.
bool Relinking::closes_no_loop(std::span<const Command* const> doubtful) const {
    if (doubtful.empty()) {
        return true;
    }
    std::vector<const Command*> links;
    for (const Placed& placed : gathered(&Piece::taken)) {
        if (placed.command->kind == CommandKind::relate) {
            links.push_back(placed.command);
        }
    }
    const auto source_of = [](const Command* link) { return link->target.index; };
    std::ranges::sort(links, {}, source_of);
    std::vector<Entity> pending;
    return std::ranges::all_of(doubtful, [&](const Command* command) {
        pending = {command->other};
        for (int visits = 0; !pending.empty() && pending.back() != command->target && visits < longest_search;
             ++visits) {
            const Entity above = pending.back();
            pending.pop_back();
            for (const Command* link : std::ranges::equal_range(links, above.index, {}, source_of)) {
                pending.push_back(link->other);
            }
            if (const Entity old_target = old_target_of(above)) {
                pending.push_back(old_target);
            }
        }
        return pending.empty();
    });
}

/// Each such source moves once, at the place of the last command that changes its target. `repeats` ascend.
void Relinking::keep_last_moves(std::vector<Placed> repeats, LinkTable::Rewiring::Irregulars& irregulars) {
    std::erase_if(irregulars,
                  [&](std::uint32_t nth) { return std::ranges::binary_search(repeats, nth, {}, &Placed::nth); });
    std::ranges::sort(repeats, {}, [](const Placed& placed) { return std::pair(placed.command->target, placed.nth); });
    for (auto next = repeats.begin(); next != repeats.end();) {
        const Entity source = next->command->target;
        Entity target = old_target_of(source);
        std::uint32_t last_move = not_found;
        for (; next != repeats.end() && next->command->target == source; ++next) {
            rewiring_.set_nothing(next->nth);
            const bool relates = next->command->kind == CommandKind::relate;
            if (relates != (next->command->other == target)) {
                target = relates ? next->command->other : Entity{};
                last_move = next->nth;
            }
        }
        if (last_move != not_found) {
            rewiring_.set_move(last_move, source, target, irregulars);
        }
    }
}

} // namespace shoal::detail
