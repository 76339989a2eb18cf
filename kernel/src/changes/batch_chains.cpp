// The stages of a batch that turn spawns, inserts and removes into rows. The commands on one entity form a chain, so
// its row moves once however many there are, and of several values for one component only the last is written.

#include "change_scope.hpp"

#include <shoal/kernel/detail/support/isa.hpp>

#include <bit>

namespace shoal::detail {
namespace {

/// Stands for the target of a move until `add_new_edges` has added the edges that lead there.
constexpr std::uint32_t unknown_archetype = not_found - 1;

constexpr const TypeInfo* marker_type = &type_info_of<IsResource>;
constexpr Bundle marker_bundle = bundle_of_one(marker_type);

const BundlePart* find_part(const BundleInfo& bundle, TypeId component) noexcept {
    const auto found = std::ranges::find(bundle.parts, component, &BundlePart::component);
    return found != bundle.parts.end() ? &*found : nullptr;
}

} // namespace

void Batch::chain(std::size_t bucket, std::size_t bucket_count) {
    const auto hash = [](std::uint32_t index) { return index * 0x9E37'79B9U; };
    // Neighbours share a bucket, since their commands often share cache lines.
    const auto is_mine = [&](std::uint32_t index) {
        return index != not_found && (std::uint64_t{hash(index / 256)} * bucket_count) >> 32U == bucket;
    };
    const std::span<const std::uint32_t> keys(scratch_.chain_keys.data(), command_count_);
    const std::size_t count = bucket_count == 1 ? inserts_and_removes_ : std::ranges::count_if(keys, is_mine);
    const std::size_t size = std::min(std::bit_ceil((2 * count) + 2), std::size_t{1} << 32U);
    grow_to(scratch_.chain_ends[bucket], size);
    const std::span<ChainEnd> ends(scratch_.chain_ends[bucket].data(), size);
    std::ranges::fill(ends, ChainEnd{});
    const auto end_of = [&, shift = 32 - std::countr_zero(size)](std::uint32_t index) -> ChainEnd& {
        std::size_t slot = hash(index) >> shift;
        while (ends[slot].index != index && ends[slot].index != not_found) {
            slot = (slot + 1) & (size - 1);
        }
        return ends[slot];
    };

    for (std::uint32_t number = 0; number < keys.size(); ++number) {
        if (is_mine(keys[number])) {
            const std::uint32_t previous = std::exchange(end_of(keys[number]), {keys[number], number}).command;
            if (previous != not_found) {
                scratch_.edits[previous].next = number;
                scratch_.edits[number].previous = previous;
            }
        }
    }
    // A chain ends where its entity dies.
    for (const Deaths::Death& death : state_.deaths.list()) {
        std::uint32_t number = is_mine(death.entity.index) ? end_of(death.entity.index).command : not_found;
        for (; number != not_found && number > death.command; number = scratch_.edits[number].previous) {
            scratch_.edits[number].action = RowAction::none;
            skipped_commands_.fetch_add(1, std::memory_order_relaxed);
        }
        if (number != not_found) {
            scratch_.edits[number].next = not_found;
        }
    }
}

// NOLINTBEGIN(clang-analyzer-core.CallAndMessage): a chain that has no source starts with a spawn.
/// Threads can't add edges, and so get `unknown_archetype` if one is missing.
template <bool AddsEdges>
[[gnu::always_inline]] inline std::uint32_t Batch::final_archetype(const RowMove& move) {
    const Archetype* archetype = move.from ? &storage_.archetypes[move.from.archetype] : nullptr;
    const auto follow = [&](const Bundle* bundle, Edit edit) {
        const ArchetypeEdge* edge = AddsEdges ? &storage_.edges.find_or_add(archetype->index(), edit, bundle, storage_)
                                              : storage_.edges.find({archetype->index(), edit, bundle});
        archetype = edge != nullptr ? edge->target : nullptr;
    };
    for (std::uint32_t number = move.id; number != not_found; number = scratch_.edits[number].next) {
        const RowEdit& edit = scratch_.edits[number];
        if (edit.action == RowAction::spawn) {
            archetype = edit.bundle->home;
        } else if (edit.action != RowAction::spawn_resource) {
            follow(edit.bundle->bundle, edit.action == RowAction::insert ? Edit::insert : Edit::remove);
        } else if (AddsEdges) {
            archetype = edit.bundle->home;
            follow(&marker_bundle, Edit::insert);
        }
        if (archetype == nullptr) {
            return unknown_archetype;
        }
    }
    return archetype->index();
}
// NOLINTEND(clang-analyzer-core.CallAndMessage)

void Batch::resolve(std::size_t task) {
    TaskLists<RowMove>::Writer moves(state_.mover.moves, task);
    TaskLists<std::uint32_t>::Writer with_effects(scratch_.with_effects, task);
    const auto first = static_cast<std::uint32_t>(task * items_per_task);
    const std::size_t end = std::min(command_count_, first + items_per_task);
    Births::Cursor births(births_, first);
    const auto has_edit = [this](std::size_t number) { return scratch_.edits[number].action != RowAction::none; };
    for_each_chosen(first, end, has_edit, [&](std::uint32_t number) {
        RowEdit& edit = scratch_.edits[number];
        if (edit.action == RowAction::spawn) {
            edit.entity = births.next();
        }
        const BundleInfo& bundle = *edit.bundle;
        if (bundle.is_tracked || bundle.has_sparse || edit.action == RowAction::spawn_resource ||
            (bundle.has_managed && !edit.is_birth())) {
            with_effects.add(number);
        }
        if (edit.previous == not_found) {
            RowMove& move = moves.add(
                {edit.is_birth() ? Location{} : storage_.entities.directory().location_of(edit.place), {}, number});
            move.to.archetype = final_archetype<false>(move);
            if (move.to.archetype == unknown_archetype) [[unlikely]] {
                scratch_.ranges[task].has_new_edges = true;
            }
        }
    });
}

void Batch::add_new_edges() {
    for (std::size_t task = 0; task < scratch_.ranges.size(); ++task) {
        for (RowMove& move : scratch_.ranges[task].has_new_edges ? state_.mover.moves[task] : std::span<RowMove>()) {
            if (move.to.archetype == unknown_archetype) {
                move.to.archetype = final_archetype<true>(move);
            }
        }
    }
}

/// A search stops at the next command that names the component. So all searches for one component together walk a chain
/// once in each direction, however long it is.
inline const Batch::RowEdit* Batch::find_mention(const RowEdit& from, std::uint32_t RowEdit::* link,
                                                 TypeId component) const noexcept {
    for (std::uint32_t number = from.*link; number != not_found; number = scratch_.edits[number].*link) {
        if (find_part(*scratch_.edits[number].bundle, component) != nullptr) {
            return &scratch_.edits[number];
        }
    }
    return nullptr;
}

bool Batch::was_removed_before(const RowEdit& edit, TypeId component) const noexcept {
    const RowEdit* earlier = find_mention(edit, &RowEdit::previous, component);
    while (earlier != nullptr && earlier->action != RowAction::remove) {
        earlier = find_mention(*earlier, &RowEdit::previous, component);
    }
    return earlier != nullptr;
}

/// Lists what one command does besides moving a row.
void Batch::plan_effects(std::uint32_t number) {
    const RowEdit& edit = scratch_.edits[number];
    const bool removes = edit.action == RowAction::remove;
    for (const BundlePart& part : edit.bundle->parts) {
        const bool is_last = find_mention(edit, &RowEdit::next, part.component) == nullptr;
        if (part.set != nullptr && is_last) {
            scratch_.sparse_edits.push_back(
                {&part, edit.entity, removes ? nullptr : edit.values, was_removed_before(edit, part.component)});
        }
        if (!storage_.types.is_tracked(part.component) && part.type->is_trivial) {
            continue;
        }
        // A value that a later command supersedes never reaches the row, and stays where its own command put it.
        EventLog::Values values{.in_row = {}, .brought = is_last || removes ? nullptr : edit.values + part.offset};
        if (const RowEdit* earlier = find_mention(edit, &RowEdit::previous, part.component); earlier == nullptr) {
            values.in_row = edit.is_birth() ? ComponentRef{} : storage_.find(edit.entity, part.component);
        } else if (earlier->action != RowAction::remove) {
            values.superseded = earlier->values + find_part(*earlier->bundle, part.component)->offset;
        }
        state_.events.add_edit(number, removes ? Edit::remove : Edit::insert, edit.entity, part, values);
    }
    if (edit.action == RowAction::spawn_resource && storage_.listeners.listens_to(storage_.resource_marker)) {
        state_.events.add(number, {EventKind::add, storage_.resource_marker, edit.entity, {}, nullptr, nullptr});
    }
}

void Batch::reserve_sparse_values() {
    if (scratch_.sparse_edits.empty()) {
        return;
    }
    sparse_arrivals_.resize(storage_.types.size());
    for (const SparseEdit& edit : scratch_.sparse_edits) {
        sparse_arrivals_[edit.part->component] = 0;
    }
    storage_.note_side_change();
    for (const SparseEdit& edit : scratch_.sparse_edits) {
        if (edit.values != nullptr && !edit.part->set->contains(edit.entity)) {
            edit.part->set->reserve(edit.entity.index, ++sparse_arrivals_[edit.part->component]);
        }
    }
}

/// Moves one entity's trivial or managed cells to its new row, and writes the values of that kind that it is given.
template <bool IsTrivial>
[[gnu::always_inline]] inline void Batch::write_row(const RowMove& move) const noexcept {
    const Archetype* const source = move.from ? &storage_.archetypes[move.from.archetype] : nullptr;
    const Archetype& target = storage_.archetypes[move.to.archetype];
    if (!IsTrivial && target.is_trivial() && (source == nullptr || source->is_trivial())) {
        return;
    }
    const Row row(target, move.to.row);
    if (source != nullptr && source != &target) {
        IsTrivial ? move_trivial_cells({*source, move.from.row}, row)
                  : move_managed_cells({*source, move.from.row}, row);
    }
    if (IsTrivial && source == &target) {
        target.touch(move.to.row / block_rows);
    } else if (IsTrivial) {
        settle_in(storage_.entities, scratch_.edits[move.id].entity, target, move.to.row);
    }
    if (IsTrivial && source == nullptr) {
        target.mark_born(move.to.row, 1, storage_.clock.now());
    }
    write_values<IsTrivial>(move, source, target, row);
}

template <bool IsTrivial>
[[gnu::always_inline]] inline void Batch::write_values(const RowMove& move, const Archetype* source,
                                                       const Archetype& target, const Row& row) const noexcept {
    const bool stamps = IsTrivial && target.has_stamps();
    for (std::uint32_t number = move.id; number != not_found; number = scratch_.edits[number].next) {
        const RowEdit& edit = scratch_.edits[number];
        for (const BundlePart& part : edit.bundle->parts) {
            if (edit.action == RowAction::remove || part.set != nullptr ||
                find_mention(edit, &RowEdit::next, part.component) != nullptr) {
                continue;
            }
            const bool replaces = source != nullptr && source->has(part.component);
            if (part.type->is_trivial == IsTrivial) {
                store_value(row, row.columns_of(part.component), *part.type, edit.values + part.offset, replaces);
            }
            if (stamps && source != nullptr) {
                target.mark(part.component, move.to.row, storage_.clock.now(),
                            !replaces || was_removed_before(edit, part.component));
            }
        }
    }
}

SHOAL_DETAIL_FLATTEN void Batch::write_rows(const LoopRunner& runner) {
    state_.mover.for_each(
        runner, [this](const RowMove& move) { write_row<true>(move); },
        [this](const RowMove& move) { write_row<false>(move); });
}

} // namespace shoal::detail
