#include "row_mirror.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>

#include <cstring>

namespace shoal::detail {
namespace {

constexpr std::size_t blocks_per_task = 8;
/// Tasks are short, because each departure waits for memory twice.
constexpr std::size_t departures_per_task = 64;

using RowFlags = std::array<std::uint8_t, block_rows>;

/// Flags the cells whose bits differ, and then makes them the same.
template <class Cell>
void sync_cells(Cell* __restrict copies, const Cell* __restrict cells, std::size_t count, RowFlags& flags) noexcept {
    if (std::memcmp(copies, cells, count * sizeof(Cell)) == 0) { // NOLINT(bugprone-suspicious-memory-comparison)
        return;
    }
    // Cells are compared in words of 32 bits, which even the oldest vector instructions can do.
    using Words = std::array<std::uint32_t, sizeof(Cell) / sizeof(std::uint32_t)>;
    std::uint8_t* __restrict differs = flags.data();
    for (std::size_t row = 0; row < count; ++row) {
        const auto a = std::bit_cast<Words>(copies[row]);
        const auto b = std::bit_cast<Words>(cells[row]);
        differs[row] |= static_cast<std::uint8_t>(((a.front() ^ b.front()) | (a.back() ^ b.back())) != 0);
    }
    std::copy_n(cells, count, copies);
}

} // namespace

template <std::floating_point Real>
void RowMirror<Real>::resize_rows(Rows& rows, std::size_t size, std::size_t columns) {
    if (size < rows.entities.size()) {
        std::ranges::copy_if(std::span(rows.entities).subspan(size), std::back_inserter(dropped_),
                             &Entity::operator bool);
    }
    if (size == 0) {
        rows = {};
    } else if (size != rows.entities.size()) {
        rows.entities.resize(size);
        rows.columns.resize(columns);
        std::ranges::for_each(rows.columns, [&](Buffer<Real>& column) { column.resize(size, 0); });
    }
}

template <std::floating_point Real>
void RowMirror<Real>::resize(const MemberRows& members, std::size_t archetypes, std::size_t columns) {
    archetypes_.resize(std::max(archetypes, archetypes_.size()));
    for (const MatchedArchetype& matched : members.match().archetypes()) {
        Rows& rows = archetypes_[matched.archetype->index()];
        resize_rows(rows, matched.archetype->size(), columns);
        rows.rank = matched.rank;
        rows.is_matched = true;
    }
    for (const std::uint32_t index : occupied_) {
        if (!archetypes_[index].is_matched) {
            resize_rows(archetypes_[index], 0, columns);
        }
    }
    occupied_.clear();
    for (const MatchedArchetype& matched : members.match().archetypes()) {
        occupied_.push_back(matched.archetype->index());
        archetypes_[occupied_.back()].is_matched = false;
    }
    archetypes_.resize(archetypes);
}

template <std::floating_point Real>
void RowMirror<Real>::update(const Storage& storage, const MemberRows& members, BlockTracker& seen,
                             std::span<const FieldId> fields, News news) {
    const RowView world(storage);
    dropped_.clear();
    blocks_.clear();
    change_count_ = 0;
    news == News::moved_rows ? resize(members, world.archetype_count(), fields.size())
                             : archetypes_.resize(world.archetype_count());
    if (news == News::nothing) {
        return;
    }
    std::vector<const RowMask*> selections;
    for (const MatchedArchetype& matched : members.match().archetypes()) {
        seen.take_new(storage, *matched.archetype, [&](std::size_t block) {
            blocks_.push_back({matched.archetype->index(), static_cast<std::uint32_t>(block)});
            selections.push_back(members.own_numbering(matched, block).selection);
        });
    }
    resize_for_overwrite(displaced_, blocks_.size() * block_rows);
    std::atomic<std::size_t> changes = dropped_.size();
    run_in_pieces(members.runner(), blocks_.size(), blocks_per_task, [&](std::size_t first, std::size_t last) {
        changes += on_best_simd([&] {
            std::size_t count = 0;
            for (; first < last; ++first) {
                compare(world, selections[first], fields, first);
                RowMask either = blocks_[first].changed;
                std::ranges::transform(either.words, blocks_[first].displaced.words, either.words.begin(),
                                       std::bit_or{});
                count += either.count();
            }
            return count;
        });
    });
    change_count_ = changes;
}

template <std::floating_point Real>
void RowMirror<Real>::compare(RowView world, const RowMask* selection, std::span<const FieldId> fields,
                              std::size_t index) noexcept {
    Block& block = blocks_[index];
    const Archetype& archetype = world.archetype(block.archetype);
    Rows& rows = archetypes_[block.archetype];
    const std::size_t first = std::size_t{block.block} * block_rows;
    const std::span<const Entity> entities = archetype.entities_in(block.block);
    const RowMask members = selection != nullptr ? *selection : RowMask::first(entities.size());

    RowFlags differs{};
    if (selection != nullptr || std::memcmp(&rows.entities[first], entities.data(), entities.size_bytes()) != 0) {
        for (std::size_t row = 0; row < entities.size(); ++row) {
            const Entity now = members.has(row) ? entities[row] : Entity{};
            if (const Entity before = std::exchange(rows.entities[first + row], now); before != now) {
                differs[row] = 1;
                if (before) {
                    block.displaced.add(row);
                    displaced_[(index * block_rows) + row] = before;
                }
            }
        }
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const FieldId& id = fields[i];
        if (const std::byte* cells = id.component.column(archetype, block.block, id.field)) {
            sync_cells(&rows.columns[i][first], reinterpret_cast<const Real*>(cells), entities.size(), differs);
            continue;
        }
        std::array<Real, block_rows> sparse{};
        members.for_each([&](std::size_t row) {
            sparse[row] = *reinterpret_cast<const Real*>(field_cell(id.component.find(entities[row]), id.field));
        });
        sync_cells(&rows.columns[i][first], sparse.data(), entities.size(), differs);
    }
    for (std::size_t word = 0; word < members.words.size(); ++word) {
        block.changed.words[word] =
            members.words[word] & pack_flags(std::span<const std::uint8_t, 64>(&differs[64 * word], 64));
    }
}

template <std::floating_point Real>
RowMask RowMirror<Real>::members_in(std::uint32_t archetype, std::size_t block) const noexcept {
    const std::span<const Entity> entities = rows_of(archetype).entities;
    RowMask members;
    for (std::size_t row = block * block_rows; row < std::min(entities.size(), (block + 1) * block_rows); ++row) {
        if (entities[row]) {
            members.add(row % block_rows);
        }
    }
    return members;
}

template <std::floating_point Real>
std::vector<Entity> RowMirror<Real>::departed(const EntityTable& table, const LoopRunner& runner) const {
    std::vector<Entity> entities = dropped_;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
        blocks_[index].displaced.for_each(
            [&](std::size_t row) { entities.push_back(displaced_[(index * block_rows) + row]); });
    }
    run_in_pieces(runner, entities.size(), departures_per_task, [&](std::size_t first, std::size_t last) {
        const std::span part = std::span(entities).subspan(first, last - first);
        std::ranges::for_each(part, [&](Entity entity) { table.prefetch(entity); });
        std::ranges::replace_if(part, [&](Entity entity) { return is_member(table, entity); }, Entity{});
    });
    std::erase(entities, Entity{});
    std::ranges::sort(entities, {}, order_of);
    return entities;
}

template class RowMirror<float>;
template class RowMirror<double>;

} // namespace shoal::detail
