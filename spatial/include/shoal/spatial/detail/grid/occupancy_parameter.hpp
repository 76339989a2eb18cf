#pragma once

// Keeps an `OccupancyGrid` in step with its world: before a system's first row, and after each turn if rows take turns.

#include <shoal/kernel/commands.hpp>
#include <shoal/spatial/detail/grid/member_slots.hpp>
#include <shoal/spatial/detail/grid/occupancy_schema.hpp>

namespace shoal::detail {

template <class Grid, class Schema>
class OccupancyParameter : public ParameterBase {
    using Position = typename Schema::Position;
    static constexpr bool is_single = Schema::is_single;

public:
    /// It is used only if the rows take turns.
    struct Cursor {
        /// It is 0 for a row that is no member.
        [[nodiscard]] std::uint32_t slot_in(std::size_t row) const noexcept {
            if (members.selection != nullptr) [[unlikely]] {
                return members.has(row) ? static_cast<std::uint32_t>(members.member_in(row) + 1) : 0;
            }
            return static_cast<std::uint32_t>(members.first_member + row + 1) & slot_mask;
        }

        MemberRows::Numbering members{};
        /// No bits in a block without members, and otherwise all.
        std::uint32_t slot_mask = 0;
        typename Schema::Reader reader;
    };

    static constexpr bool writes = true;
    static constexpr unsigned detail_forms = row_form | chunk_form;

    static void declare(SystemAccess access) {
        access.write_outside_rows<Grid>();
        // This marks the write as a cache's. The work is left to `begin`, which has the members' rows.
        access.detail_uses().list.back().refresh = [](SystemContext /*context*/) {};
        for (const TypeInfo* type : Schema::reads) {
            access.detail_uses().add_indexed(*type, Use::Indexed::after_each_turn);
        }
    }
    void attach(SystemContext context) {
        slots_.attach(*context.detail_state().storage, Schema::filter(), Schema::reads);
    }
    void begin(SystemContext context) {
        Grid& grid = whole_resource<Grid>(require_resource<Grid>(context));
        takes_turns_ = context.detail_state().uses->takes_turns;
        slots_.update(context.runner());
        auto& contents = grid.contents_;
        // A visitor that takes the grid again must see what its running lookup sees.
        if (contents.holds.count == 0 && (contents.version != slots_.version() || contents.core.has_had_turns())) {
            contents.version = {};
            refill(grid, context.runner());
            contents.version = slots_.version();
        }
        if (takes_turns_) {
            contents.core.begin_turns();
            newborn_.clear();
            const std::vector<RowWrite>& written = context.detail_state().uses->row_writes;
            writes_carried_ = std::ranges::any_of(written, [](const RowWrite& write) {
                return std::ranges::any_of(std::span(Schema::reads).subspan(1),
                                           [&](const TypeInfo* type) { return same_type(*type, *write.type); });
            });
        }
        ++contents.holds.count;
        grid_ = &grid;
    }
    [[nodiscard]] Cursor open(BlockContext block) const {
        const BlockState& state = block.detail_state();
        const auto members =
            takes_turns_ ? slots_.rows().numbering(*state.matched, state.block_in_archetype) : std::nullopt;
        return members ? Cursor{*members,
                                UINT32_MAX,
                                {slots_.storage(), *state.matched->archetype, state.block_in_archetype}}
                       : Cursor{};
    }
    [[nodiscard]] const Grid& fetch(const Cursor& /*cursor*/, RowRange /*rows*/) const noexcept { return *grid_; }
    void end(SystemContext /*context*/) noexcept { finish_step(true); }
    void finish_step(bool /*succeeded*/) noexcept {
        if (grid_ != nullptr) {
            --std::exchange(grid_, nullptr)->contents_.holds.count;
        }
    }

    void detail_expect_turn(const Cursor& cursor, std::size_t row) const noexcept {
        const std::uint32_t slot = cursor.slot_in(row);
        fetch_for_store(&core().cells[slot]);
        if constexpr (!is_single) {
            fetch_for_store(&core().next[slot]);
            fetch_for_store(&core().previous[slot]);
        }
    }
    /// A turn usually looks at the cells around its own, which in a large grid are far from the last turn's.
    void detail_await_turn(const Cursor& cursor, std::size_t row) const noexcept {
        constexpr std::int64_t most_cached_cells = 1 << 18;
        constexpr int reach = Schema::dimensions == 2 && is_single ? 2 : 1;
        constexpr int planes = Schema::dimensions == 3 ? reach : 0;
        const std::int64_t count = grid_->shape().cell_count;
        if (count <= most_cached_cells) {
            return;
        }
        const std::int64_t first = std::int64_t{core().cells[cursor.slot_in(row)]} - reach;
        const std::int64_t line = grid_->shape().cells[0];
        const std::int64_t plane = line * grid_->shape().cells[1];
        for (int z = -planes; z <= planes; ++z) {
            for (int y = -reach; y <= reach; ++y) {
                const std::int64_t cell = std::clamp<std::int64_t>(first + (y * line) + (z * plane), 0, count - 1);
                if constexpr (is_single) {
                    fetch_soon(&core().taken[cell / 32]);
                    grid_->contents_.prefetch(cell + reach);
                } else {
                    fetch_soon(&core().heads[cell + reach]);
                }
            }
        }
    }
    // In one turn, the dead leave first, then the row moves, and then the newborn arrive. So each can take a cell that
    // the one before has left.
    void detail_hear(const Command& command) {
        if (command.kind == CommandKind::despawn) {
            remove(slots_.slot_of(command.target));
        } else if (command.kind == CommandKind::spawn) {
            const std::size_t* offsets = slots_.offsets_in(*command.bundle);
            slots_.note_spawn(command.target, offsets != nullptr ? add(command, offsets) : 0);
        }
    }
    void detail_end_turn(const Cursor& cursor, std::size_t row) {
        if (const std::uint32_t slot = cursor.slot_in(row); slot != 0) {
            follow(cursor.reader, row, slot);
        }
        if (!newborn_.empty()) {
            grid_->contents_.make_room(is_single ? 0 : core().cells.size());
            for (const auto& [slot, cell, values, offsets] : newborn_) {
                require_free(cell, slot);
                grid_->contents_.carry(is_single ? cell : slot, Schema::spawned(values, offsets));
                core().template enter<is_single>(slot, cell);
            }
            newborn_.clear();
        }
    }

private:
    struct Newborn {
        std::uint32_t slot;
        std::uint32_t cell;
        const std::byte* values;
        const std::size_t* offsets;
    };

    [[nodiscard]] Occupancy& core() const noexcept { return grid_->contents_.core; }

    void refill(Grid& grid, const LoopRunner& runner) const {
        auto& contents = grid.contents_;
        contents.core.begin_update(grid.shape(), slots_.rows().size());
        contents.make_room(is_single ? grid.cell_count() + Occupancy::padding : slots_.rows().size() + 1);
        slots_.rows().for_each_block([&](const MemberBlock& block) { read_block(grid, block); });
        contents.core.end_update(grid.shape(), is_single, runner);
    }
    SHOAL_DETAIL_FLATTEN static void read_block(Grid& grid, const MemberBlock& block) {
        const typename Schema::Reader reader(block.storage, block.archetype, block.block);
        const std::size_t count = block.entities().size();
        const std::size_t first = block.first_member + 1;
        std::ranges::copy(block.entities(), &grid.contents_.core.entities[first]);
        std::uint32_t* __restrict const cells = &grid.contents_.core.new_cells[first];
        // The usual case has no branch, and is vectorised.
        unsigned odd = block.selection != nullptr ? 1 : 0;
        for (std::size_t row = 0; row < count; ++row) {
            const auto numbers = numbers_of(reader.positions[row]);
            odd |= grid.is_inside(numbers) ? 0 : 1;
            cells[row] = grid.number_of(place_at<typename Grid::Coordinates>(numbers));
        }
        const auto carry = [&](std::size_t member, std::size_t row) {
            grid.contents_.carry(is_single ? cells[member] : first + member, reader.row(row));
        };
        if (odd == 0) [[likely]] {
            for (std::size_t row = 0; row < count; ++row) {
                carry(row, row);
            }
            return;
        }
        std::size_t member = 0;
        (block.selection != nullptr ? *block.selection : RowMask::first(count)).for_each([&](std::size_t row) {
            cells[member] =
                grid.number_of(grid.checked_cell(numbers_of(reader.positions[row]), block.entities()[member]));
            carry(member++, row);
        });
    }

    void require_free(std::uint32_t cell, std::uint32_t slot) const {
        if (is_single && core().template is_taken<true>(cell)) [[unlikely]] {
            Occupancy::throw_taken(grid_->shape(), cell, core().entities[core().heads[cell]], core().entities[slot]);
        }
    }

    /// A move that is refused is undone.
    void follow(const typename Schema::Reader& reader, std::size_t row, std::uint32_t slot) const {
        const std::uint32_t from = core().cells[slot];
        if (from == Occupancy::nowhere) {
            return;
        }
        if (writes_carried_) {
            grid_->contents_.carry(is_single ? from : slot, reader.row(row));
        }
        std::uint32_t to = from;
        try {
            const auto cell = numbers_of(reader.positions[row]);
            // Only an error needs the entity, which would be a cache miss.
            to = grid_->number_of(grid_->checked_cell(cell, grid_->is_inside(cell) ? Entity{} : core().entities[slot]));
            if (to == from) {
                return;
            }
            require_free(to, slot);
        } catch (...) {
            reader.positions.restore(row, place_at<Position>(grid_->shape().cell_numbered(from)));
            throw;
        }
        core().template leave<is_single>(slot);
        core().template enter<is_single>(slot, to);
        if constexpr (is_single) {
            grid_->contents_.carry(to, reader.row(row));
        }
    }

    std::uint32_t add(const Command& spawn, const std::size_t* offsets) {
        const auto& position = *reinterpret_cast<const Position*>(spawn.values + offsets[0]);
        const std::uint32_t cell = grid_->number_of(grid_->cell_of(position));
        const std::uint32_t slot = core().add_slot(spawn.target);
        newborn_.push_back({slot, cell, spawn.values, offsets});
        return slot;
    }
    void remove(std::uint32_t slot) {
        if (core().cells[slot] != Occupancy::nowhere) {
            core().template leave<is_single>(slot);
        } else if (!newborn_.empty()) [[unlikely]] {
            std::erase_if(newborn_, [slot](const Newborn& born) { return born.slot == slot; });
        }
    }

    Grid* grid_ = nullptr;
    bool takes_turns_ = false;
    bool writes_carried_ = false;
    MemberSlots slots_;
    /// Those of the present turn.
    std::vector<Newborn> newborn_;
};

} // namespace shoal::detail
