#include "relinking.hpp"

namespace shoal::detail {
namespace {

constexpr std::size_t relinks_per_task = 256;

TypeId relation_of(const Storage& storage, const Command& command) {
    return command.kind == CommandKind::relate || command.kind == CommandKind::unrelate
               ? storage.types.find(*command.bundle->types.front())
               : not_found;
}

} // namespace

std::unique_ptr<Relinking> Relinking::plan(Storage& storage, std::span<CommandBuffer* const> buffers,
                                           std::size_t command_count, const LoopRunner& runner) {
    // Only a guess at what most of the batch does: either way gives the same world.
    const std::span<const Command> middle = buffers[buffers.size() / 2]->commands();
    if (!is_large_batch(command_count, storage.entities.slot_count()) || command_count > not_found / 2 ||
        middle.empty()) {
        return nullptr;
    }
    const TypeId relation = relation_of(storage, middle[middle.size() / 2]);
    const LinkTable* table = storage.relations.find(relation);
    if (table == nullptr || !table->rules().exclusive || !table->type().is_tag || storage.listeners.watches(relation)) {
        return nullptr;
    }
    auto relinking = std::make_unique<Relinking>(storage, relation, buffers, command_count);
    return relinking->survey(runner) ? std::move(relinking) : nullptr;
}

Relinking::Relinking(Storage& storage, TypeId relation, std::span<CommandBuffer* const> buffers,
                     std::size_t command_count)
    : storage_(storage), relation_(relation), table_(storage.relations[relation]),
      rewiring_(storage.relations[relation], command_count), pieces_(cut_into_pieces<Piece>(buffers, relinks_per_task)),
      sources_(divide_up(storage.entities.slot_count(), 64)) {}

bool Relinking::takes(const Command& command) const { return relation_of(storage_, command) == relation_; }

bool Relinking::survey(const LoopRunner& runner) {
    const auto holds_for_all = [&](const auto& test) {
        runner.run(pieces_.size(), [&](std::size_t index) { pieces_[index].is_open = test(pieces_[index], index); });
        return std::ranges::all_of(pieces_, &Piece::is_open);
    };
    const auto is_plain = [this](Piece& piece, std::size_t index) {
        return sort_out(piece) && set_edits(piece, static_cast<std::uint32_t>(index * relinks_per_task));
    };
    const auto closes_no_loop = [this](const Piece& piece, std::size_t /*index*/) {
        return std::ranges::all_of(piece.taken, [this](const Command* command) { return is_rooted_apart(command); });
    };
    if (!holds_for_all(is_plain) || (table_.rules().acyclic && !holds_for_all(closes_no_loop))) {
        return false;
    }
    LinkTable::Rewiring::Irregulars irregulars;
    for (const Piece& piece : pieces_) {
        irregulars.insert(irregulars.end(), piece.irregulars.begin(), piece.irregulars.end());
        other_buffers_.insert(other_buffers_.end(), piece.other_buffers.begin(), piece.other_buffers.end());
        skipped_ += piece.skipped;
    }
    other_buffers_.erase(std::ranges::unique(other_buffers_).begin(), other_buffers_.end());
    rewiring_.reserve(std::move(irregulars), runner);
    return true;
}

bool Relinking::sort_out(Piece& piece) const {
    piece.taken.reserve(relinks_per_task);
    for (const CommandRun& run : piece.runs) {
        fetch_soon(run.commands.data());
    }
    for (const auto& [buffer, commands] : piece.runs) {
        for (const Command& command : commands) {
            if (piece.taken.emplace_back(takes(command) ? &command : nullptr) != nullptr) {
                storage_.entities.prefetch(command.target);
                storage_.entities.prefetch(command.other);
                table_.prefetch_list(command.target, as_source);
            } else if (!may_go_first(command)) {
                return false;
            } else if (piece.other_buffers.empty() || piece.other_buffers.back() != buffer) {
                piece.other_buffers.push_back(buffer);
            }
        }
    }
    return true;
}

/// A hook would see the links as they were, and a death takes along what is linked to it at that moment.
bool Relinking::may_go_first(const Command& command) const noexcept {
    if (command.kind == CommandKind::remove) { // Removing a resource despawns its entity.
        const Location* location = storage_.entities.find(command.target);
        if (location == nullptr || storage_.holds_resources(storage_.archetypes[location->archetype])) {
            return false;
        }
    }
    return !storage_.listeners.any() && command.kind != CommandKind::despawn &&
           command.kind != CommandKind::remove_resource && command.kind != CommandKind::clear;
}

bool Relinking::set_edits(Piece& piece, std::uint32_t first) {
    for (const Command* command : piece.taken) {
        if (command != nullptr) {
            table_.prefetch_link(table_.list_of(command->target, as_source).first);
        }
    }
    for (std::uint32_t nth = first; const Command* command : piece.taken) {
        if (command == nullptr) {
            rewiring_.set_nothing(nth++);
        } else if (!set_edit(*command, nth++, piece)) {
            return false;
        }
    }
    if (storage_.types.is_watched(relation_)) {
        touch_sources(piece);
    }
    return true;
}

/// It comes early, while their slots are in the cache. Should the batch fail, an index only looks in vain.
void Relinking::touch_sources(const Piece& piece) const noexcept {
    std::pair<std::uint32_t, std::size_t> last_block{not_found, 0};
    for (const Command* command : piece.taken) {
        if (const Location* location = command != nullptr ? storage_.entities.find(command->target) : nullptr) {
            const std::pair block{location->archetype, location->row / block_rows};
            if (std::exchange(last_block, block) != block) {
                storage_.archetypes[block.first].touch(block.second);
            }
        }
    }
}

bool Relinking::set_edit(const Command& command, std::uint32_t nth, Piece& piece) {
    const Entity source = command.target;
    const Entity target = command.other;
    const auto lives = [this](Entity entity) { return storage_.entities.find(entity) != nullptr; };
    if (!lives(source) || !lives(target)) {
        const auto is_settled = [&](Entity entity) {
            return lives(entity) || (!is_placeholder(entity) && !storage_.entities.may_come(entity));
        };
        ++piece.skipped;
        rewiring_.set_nothing(nth);
        return is_settled(source) && is_settled(target);
    }
    command.kind == CommandKind::relate ? rewiring_.set_relate(nth, source, target, piece.irregulars)
                                        : rewiring_.set_unrelate(nth, source, target, piece.irregulars);
    const std::uint64_t bit = std::uint64_t{1} << (source.index % 64);
    return (std::atomic_ref(sources_[source.index / 64]).fetch_or(bit, std::memory_order_relaxed) & bit) == 0;
}

/// No source of the batch is the new target or above it. If that holds for all, no edit can close a loop in any order.
bool Relinking::is_rooted_apart(const Command* command) const noexcept {
    constexpr int deepest = 32;
    if (command == nullptr || command->kind != CommandKind::relate ||
        storage_.entities.find(command->other) == nullptr) {
        return true;
    }
    Entity entity = command->other;
    for (int depth = 0; depth < deepest && ((sources_[entity.index / 64] >> (entity.index % 64)) & 1U) == 0; ++depth) {
        const LinkId link = table_.list_of(entity, as_source).first;
        if (link == not_found) {
            return true;
        }
        entity = table_.entity(link, as_target);
    }
    return false;
}

void Relinking::carry_out(const LoopRunner& runner) {
    rewiring_.carry_out(runner);
    storage_.note_write(relation_);
    storage_.skipped_commands += skipped_;
}

} // namespace shoal::detail
