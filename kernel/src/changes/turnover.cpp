// Births and deaths that nothing else hangs on need no resolving in order: a birth's id and row follow from how many
// came before it, and of a death only repeats matter. What is left serial reads a few bytes per death, in sequence.

#include "turnover.hpp"

#include "command_pieces.hpp"
#include "gap_filler.hpp"
#include "side_tables.hpp"

#include <shoal/kernel/detail/changes/structure.hpp>

#include <map>

namespace shoal::detail {
namespace {

constexpr std::size_t turnover_per_task = 1024;

struct Death {
    Entity entity;
    Location location;
};

/// A piece's births of one bundle.
struct Brood {
    const Bundle* bundle;
    std::uint32_t count = 0;
    Archetype* archetype = nullptr;
    /// In the bundle's order.
    std::vector<TypeId> components{}; // NOLINT(readability-redundant-member-init)
    /// Bundles that name the same components in another order share an archetype, and so this.
    std::uint32_t* next_row = nullptr;
};

/// Consecutive commands, for one task.
struct alignas(cache_line) Piece {
    CommandStretch commands;
    std::vector<CommandRun> runs;
    std::vector<Brood> broods;
    /// By archetype.
    std::map<std::uint32_t, std::uint32_t> next_rows;
    Buffer<Death> deaths;
    std::size_t first_birth = 0;
    std::size_t skipped = 0;
    bool is_plain = true;

    Brood& brood_of(const Bundle* bundle) {
        const auto known = std::ranges::find(broods, bundle, &Brood::bundle);
        return known != broods.end() ? *known : broods.emplace_back(Brood{bundle});
    }
};

bool brings_placeholder(const Command& spawn) noexcept {
    const Bundle& bundle = *spawn.bundle;
    for (std::size_t i = 0; bundle.has_entity_fields && i < bundle.types.size(); ++i) {
        if (holds_placeholder(*bundle.types[i], spawn.values + bundle.offsets[i])) {
            return true;
        }
    }
    return false;
}

class Turnover {
public:
    Turnover(Storage& storage, QueuedBuffers buffers, std::size_t command_count)
        : storage_(storage), pieces_(cut_into_pieces<Piece>(buffers, command_count, turnover_per_task)) {}

    /// Takes all the memory that is needed. False if the batch is not plain after all.
    bool plan(const LoopRunner& runner) {
        runner.run(pieces_.size(), [this](std::size_t index) { survey(pieces_[index]); });
        if (!std::ranges::all_of(pieces_, &Piece::is_plain) || !place_births()) {
            return false;
        }
        list_deaths();
        storage_.entities.reserve(birth_count_);
        storage_.entities.reserve_deaths(dying_.size());
        for (const Change& change : changes_) {
            storage_.note_structural_change(); // Even making room may move rows.
            change.archetype->reserve(change.births);
            filler_.plan(*change.archetype, change.archetype->size() + change.births, change.gaps);
        }
        return true;
    }

    void carry_out(const LoopRunner& runner) {
        const EntityTable::Intake intake(storage_.entities, birth_count_);
        runner.run(pieces_.size(), [&](std::size_t index) {
            give_birth(pieces_[index], intake);
            const std::size_t first = dying_.size() * index / pieces_.size();
            for (std::size_t i = first; i < dying_.size() * (index + 1) / pieces_.size(); ++i) {
                storage_.entities.vacate(dying_[i]);
            }
        });
        std::ranges::for_each(dying_, [this](Entity entity) { storage_.entities.recycle(entity); });
        filler_.fill(storage_.entities, runner);
        for (const Change& change : changes_) {
            storage_.archetypes.append_rows(*change.archetype, change.births);
            change.archetype->set_size(change.archetype->size() - change.gaps.size());
        }
        storage_.skipped_commands += skipped_;
    }

private:
    /// What one archetype gains and loses.
    struct Change {
        Archetype* archetype;
        std::uint32_t births = 0;
        Buffer<std::uint32_t> gaps{}; // NOLINT(readability-redundant-member-init)
    };

    void survey(Piece& piece) const {
        piece.runs = piece.commands.runs();
        for (const CommandRun run : piece.runs) {
            for (const Command& command : run) {
                storage_.entities.prefetch(command.kind == CommandKind::despawn ? command.target : Entity{});
            }
            for (const Command& command : run) {
                if (command.kind == CommandKind::spawn && !brings_placeholder(command)) {
                    ++piece.brood_of(command.bundle).count;
                } else if (command.kind != CommandKind::despawn || !survey_death(command.target, piece)) {
                    piece.is_plain = false;
                    return;
                }
            }
        }
    }

    bool survey_death(Entity entity, Piece& piece) const {
        const Location location = storage_.entities.find(entity);
        if (!location) {
            ++piece.skipped;
            return !is_placeholder(entity) && !storage_.entities.may_come(entity);
        }
        piece.deaths.push_back({entity, location});
        const Archetype& archetype = storage_.archetypes[location.archetype];
        return archetype.is_trivial() && !storage_.holds_resources(archetype) &&
               leaves_nothing_behind(storage_, entity);
    }

    Change& change_of(std::uint32_t archetype) {
        if (archetype >= change_indices_.size()) {
            change_indices_.resize(storage_.archetypes.size(), not_found);
        }
        if (change_indices_[archetype] == not_found) {
            change_indices_[archetype] = static_cast<std::uint32_t>(changes_.size());
            changes_.push_back({&storage_.archetypes[archetype]});
        }
        return changes_[change_indices_[archetype]];
    }

    bool place_births() {
        for (Piece& piece : pieces_) {
            piece.first_birth = birth_count_;
            for (Brood& brood : piece.broods) {
                if (!brood.bundle->is_trivial || brood.bundle->has_sparse || is_watched(storage_, *brood.bundle)) {
                    return false;
                }
                const auto& [archetype, components] = storage_.archetypes.home_of(*brood.bundle, storage_.types);
                Change& change = change_of(archetype->index());
                brood.archetype = archetype;
                brood.components = components;
                brood.next_row =
                    &piece.next_rows.try_emplace(archetype->index(), archetype->size() + change.births).first->second;
                change.births += brood.count;
                birth_count_ += brood.count;
            }
        }
        return true;
    }

    void list_deaths() {
        std::size_t most = 0;
        for (const Piece& piece : pieces_) {
            skipped_ += piece.skipped;
            most += piece.deaths.size();
        }
        dying_.reserve(most);
        std::vector<bool> is_dying(most != 0 ? storage_.entities.slot_count() : 0);
        for (const Piece& piece : pieces_) {
            for (const auto& [entity, location] : piece.deaths) {
                if (is_dying[entity.index]) {
                    ++skipped_;
                    continue;
                }
                is_dying[entity.index] = true;
                dying_.push_back(entity);
                change_of(location.archetype).gaps.push_back(location.row);
            }
        }
    }

    void give_birth(Piece& piece, const EntityTable::Intake& intake) const noexcept {
        std::size_t nth = piece.first_birth;
        for (const CommandRun run : piece.runs) {
            for (const Command& command : run) {
                if (command.kind != CommandKind::spawn) {
                    continue;
                }
                const Brood& brood = *std::ranges::find(piece.broods, command.bundle, &Brood::bundle);
                const Archetype& archetype = *brood.archetype;
                const std::uint32_t row = (*brood.next_row)++;
                archetype.entity(row) = intake.create(nth++, archetype.place_of(row));
                archetype.mark_born(row, 1, storage_.clock.now());
                for (std::size_t i = 0; i < brood.components.size(); ++i) {
                    archetype.write(brood.components[i], *brood.bundle->types[i], row,
                                    command.values + brood.bundle->offsets[i], false);
                }
            }
        }
    }

    Storage& storage_;
    Buffer<Piece> pieces_;
    std::vector<std::uint32_t> change_indices_;
    std::vector<Change> changes_;
    Buffer<Entity> dying_;
    GapFiller filler_;
    std::size_t birth_count_ = 0;
    std::size_t skipped_ = 0;
};

bool starts_plainly(const CommandBuffer* buffer) noexcept {
    return buffer->commands().empty() || buffer->commands().front().kind == CommandKind::spawn ||
           buffer->commands().front().kind == CommandKind::despawn;
}

} // namespace

bool apply_turnover(Storage& storage, QueuedBuffers buffers, std::size_t command_count, const LoopRunner& runner) {
    if (!is_large_batch(command_count, storage.entities.slot_count()) || !starts_plainly(buffers.front().buffer) ||
        !starts_plainly(buffers.back().buffer)) {
        return false;
    }
    Turnover turnover(storage, buffers, command_count);
    if (!turnover.plan(runner)) {
        return false;
    }
    turnover.carry_out(runner);
    return true;
}

} // namespace shoal::detail
