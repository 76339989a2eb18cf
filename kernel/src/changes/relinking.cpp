#include "relinking.hpp"

namespace shoal::detail {
namespace {

/// Each waits for memory several times, so even a few dozen are worth a task.
std::size_t commands_per_task(std::size_t command_count) noexcept {
    return std::clamp<std::size_t>(command_count / 8, 64, 256);
}

TypeId relation_of(const Storage& storage, const Command& command) {
    return command.kind == CommandKind::relate || command.kind == CommandKind::unrelate
               ? storage.types.find(*command.bundle->types.front())
               : not_found;
}

/// Only a guess at what much of the batch does: either way gives the same world.
TypeId likely_relation(const Storage& storage, QueuedBuffers buffers) {
    constexpr std::size_t samples = 4;
    const std::span<const Command> middle = buffers[buffers.size() / 2].buffer->commands();
    const std::size_t first = (middle.size() - std::min(middle.size(), samples)) / 2;
    for (const Command& command : middle.subspan(first, std::min(middle.size(), samples))) {
        if (const TypeId relation = relation_of(storage, command); relation != not_found) {
            return relation;
        }
    }
    return not_found;
}

} // namespace

std::unique_ptr<Relinking> Relinking::plan(Storage& storage, QueuedBuffers buffers, std::size_t command_count,
                                           const LoopRunner& runner) {
    if (!is_large_batch(command_count, storage.entities.slot_count()) || command_count > not_found / 2) {
        return nullptr;
    }
    const TypeId relation = likely_relation(storage, buffers);
    const LinkTable* table = storage.relations.find(relation);
    if (table == nullptr || !table->rules().exclusive || !table->type().is_tag || storage.listeners.watches(relation)) {
        return nullptr;
    }
    auto relinking = std::make_unique<Relinking>(storage, relation, buffers, command_count);
    return relinking->survey(runner) ? std::move(relinking) : nullptr;
}

Relinking::Relinking(Storage& storage, TypeId relation, QueuedBuffers buffers, std::size_t command_count)
    : storage_(storage), relation_(relation), table_(storage.relations[relation]),
      rewiring_(storage.relations[relation], command_count), piece_size_(commands_per_task(command_count)),
      pieces_(cut_into_pieces<Piece>(buffers, command_count, piece_size_)),
      sources_(divide_up(storage.entities.slot_count(), 64)) {}

bool Relinking::survey(const LoopRunner& runner) {
    constexpr std::size_t words_per_task = 4096;
    run_in_pieces(runner, sources_.size(), words_per_task,
                  [this](std::size_t first, std::size_t last) { std::fill_n(&sources_[first], last - first, 0); });
    runner.run(pieces_.size(), [this](std::size_t index) {
        Piece& piece = pieces_[index];
        piece.is_open = sort_out(piece, static_cast<std::uint32_t>(index * piece_size_)) && drop_skipped(piece);
        if (piece.is_open) {
            set_edits(piece);
        }
    });
    LinkTable::Rewiring::Irregulars irregulars = gathered(&Piece::irregulars);
    if (!std::ranges::all_of(pieces_, &Piece::is_open) || !settle_overlaps(irregulars, runner)) {
        return false;
    }
    for (const Piece& piece : pieces_) {
        other_count_ += piece.other_count;
        skipped_ += piece.skipped;
    }
    rewiring_.reserve(std::move(irregulars), runner);
    return true;
}

bool Relinking::sort_out(Piece& piece, std::uint32_t first) {
    piece.taken.reserve(piece_size_);
    const std::vector<CommandRun> runs = piece.commands.runs();
    for (const CommandRun run : runs) {
        fetch_soon(run.data());
    }
    for (std::uint32_t nth = first; const CommandRun run : runs) {
        for (const Command& command : run) {
            if (relation_of(storage_, command) == relation_) {
                piece.taken.push_back({&command, nth++});
                storage_.entities.prefetch(command.target);
                storage_.entities.prefetch(command.other);
                table_.prefetch_list(command.target, as_source);
                continue;
            }
            if (!may_go_first(command)) {
                return false;
            }
            rewiring_.set_nothing(nth++);
            ++piece.other_count;
            CommandRun* last = &command == run.data() || piece.others.empty() ? nullptr : &piece.others.back();
            if (last != nullptr && std::to_address(last->end()) == &command) {
                *last = {last->data(), last->size() + 1};
            } else {
                piece.others.emplace_back(&command, 1);
            }
        }
    }
    return true;
}

/// A hook would see the links as they were, and a death takes along what is linked to it at that moment.
bool Relinking::may_go_first(const Command& command) const noexcept {
    if (command.kind == CommandKind::remove) { // Removing a resource despawns its entity.
        const Location location = storage_.entities.find(command.target);
        if (!location || storage_.holds_resources(storage_.archetypes[location.archetype])) {
            return false;
        }
    }
    return !storage_.listeners.any() && command.kind != CommandKind::despawn &&
           command.kind != CommandKind::remove_resource && command.kind != CommandKind::clear;
}

/// False if an end that doesn't live may be born in this batch.
bool Relinking::drop_skipped(Piece& piece) {
    const auto lives = [this](Entity entity) { return storage_.entities.is_alive(entity); };
    const auto is_settled = [&](Entity entity) {
        return lives(entity) || (!is_placeholder(entity) && !storage_.entities.may_come(entity));
    };
    bool are_settled = true;
    piece.skipped = std::erase_if(piece.taken, [&](const Placed& placed) {
        const Command& command = *placed.command;
        if (lives(command.target) && lives(command.other)) {
            table_.prefetch_link(table_.list_of(command.target, as_source).first);
            return false;
        }
        rewiring_.set_nothing(placed.nth);
        are_settled = are_settled && is_settled(command.target) && is_settled(command.other);
        return true;
    });
    return are_settled;
}

void Relinking::set_edits(Piece& piece) {
    for (const auto& [command, nth] : piece.taken) {
        const Entity source = command->target;
        fetch_for_store(&sources_[source.index / 64]);
        command->kind == CommandKind::relate ? rewiring_.set_relate(nth, source, command->other, piece.irregulars)
                                             : rewiring_.set_unrelate(nth, source, command->other, piece.irregulars);
    }
    // In a loop of its own, since each locked instruction waits for all the stores before it.
    for (const Placed& placed : piece.taken) {
        const Entity source = placed.command->target;
        const std::uint64_t bit = std::uint64_t{1} << (source.index % 64);
        if ((std::atomic_ref(sources_[source.index / 64]).fetch_or(bit, std::memory_order_relaxed) & bit) != 0) {
            piece.repeated.push_back(source);
        }
    }
    if (storage_.types.is_watched(relation_)) {
        touch_sources(piece);
    }
}

/// It comes early, while their slots are in the cache. Should the batch fail, an index only looks in vain.
void Relinking::touch_sources(const Piece& piece) const noexcept {
    std::pair<std::uint32_t, std::size_t> last_block{not_found, 0};
    for (const Placed& placed : piece.taken) {
        const Location location = storage_.entities.location_at(placed.command->target.index);
        const std::pair block{location.archetype, location.row / block_rows};
        if (std::exchange(last_block, block) != block) {
            storage_.archetypes[block.first].touch(block.second);
        }
    }
}

void Relinking::carry_out(const LoopRunner& runner) {
    rewiring_.carry_out(runner);
    storage_.note_write(relation_);
    storage_.skipped_commands += skipped_;
}

} // namespace shoal::detail
