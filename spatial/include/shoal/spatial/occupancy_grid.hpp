#pragma once

// Who is in each cell of a grid.

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/spatial/detail/grid/lattice.hpp>
#include <shoal/spatial/detail/grid/match_counter.hpp>
#include <shoal/spatial/detail/grid/occupancy_parameter.hpp>
#include <shoal/spatial/detail/index/scan.hpp>

namespace shoal {

/// An index of the entities that have a `Position` of whole numbers and pass the `With` and `Without` among `Terms`.
/// Insert it as a resource, and take it by const reference in a body. It then shows the world as it was when that body
/// began or, with `InRandomOrder`, as the last turn left it.
template <class Position, class... Terms>
class OccupancyGrid : public detail::Lattice<detail::OccupancySchema<Position, Terms...>::dimensions> {
    using Schema = detail::OccupancySchema<Position, Terms...>;
    using Base = detail::Lattice<Schema::dimensions>;

public:
    using Coordinates = typename Base::Coordinates;

    class Occupant {
    public:
        Entity entity;

        operator Entity() const noexcept { return entity; }

        [[nodiscard]] Position cell() const noexcept {
            return detail::place_at<Position>(grid_->shape().cell_numbered(cell_));
        }
        /// A component named in `Carry`.
        template <detail::Value T>
        [[nodiscard]] T get() const noexcept {
            return grid_->contents_.template column<T>()[Schema::is_single ? cell_ : slot_];
        }

    private:
        friend OccupancyGrid;

        Occupant(const OccupancyGrid& grid, std::uint32_t cell, std::uint32_t slot) noexcept
            : entity(grid.contents_.core.entities[slot]), grid_(&grid), cell_(cell), slot_(slot) {}

        const OccupancyGrid* grid_;
        std::uint32_t cell_;
        std::uint32_t slot_;
    };

    /// One cell.
    OccupancyGrid() : OccupancyGrid({.cells = {1, 1, 1}}) {}
    explicit OccupancyGrid(const GridOptions& options) : Base(options, typeid(OccupancyGrid)) {
        this->template require_nameable<Position>();
    }

    /// How many members it has.
    [[nodiscard]] std::size_t size() const { return core().member_count; }
    [[nodiscard]] std::size_t empty_count() const { return this->cell_count() - core().occupied; }

    template <detail::WholePlace<Schema::dimensions> Place = Position>
    [[nodiscard]] bool is_empty(const Place& cell) const {
        return !core().template is_taken<Schema::is_single>(this->cell_number(cell));
    }
    template <detail::WholePlace<Schema::dimensions> Place = Position>
    [[nodiscard]] std::size_t count(const Place& cell) const {
        std::size_t found = 0;
        each_occupant(cell, [&](const Occupant& /*occupant*/) { ++found; });
        return found;
    }

    // These call `visit(occupant)` for each in turn, until it returns false.
    template <std::invocable<const Occupant&> Visit, detail::WholePlace<Schema::dimensions> Place = Position>
    void each_occupant(const Place& cell, Visit visit) const {
        if (const std::uint32_t number = this->cell_number(cell); core().heads[number] != 0) {
            visit_cell(number, visit);
        }
    }
    template <std::invocable<const Occupant&> Visit, detail::WholePlace<Schema::dimensions> Place = Position>
    void each_neighbor(const Place& centre, GridNeighborhood around, Visit visit) const {
        // The cells that have members are listed first, since a branch on each would be mispredicted.
        constexpr std::size_t batch = 128;
        const bool may_fill_batch = around.radius > (Schema::dimensions == 2 ? 5 : 2);
        const std::uint32_t* const heads = core().heads.data();
        std::array<std::uint32_t, batch> cells;
        std::size_t count = 0;
        const auto visit_listed = [&] {
            const auto visit_members = [&](std::uint32_t cell) { return visit_cell(cell, visit); };
            return detail::visit_all(detail::Slots(cells.data(), std::exchange(count, 0)), visit_members);
        };
        this->visit_around(this->cell_of(centre), around, [&](const Coordinates& /*cell*/, std::ptrdiff_t number) {
            cells[count] = static_cast<std::uint32_t>(number);
            count += heads[number] != 0 ? 1 : 0;
            return !may_fill_batch || count < batch || visit_listed();
        });
        visit_listed();
    }

    /// How many members of the neighbourhood carry this value. With `OnePerCell` it compares a line of cells at once.
    template <detail::Value T, detail::WholePlace<Schema::dimensions> Place = Position>
    [[nodiscard]] int count_around(const Place& centre, GridNeighborhood around, const T& value) const {
        static_assert(detail::Countable<T>, "count_around compares a component of 1, 2 or 4 bytes of whole numbers or "
                                            "enums: count anything else with each_neighbor");
        if constexpr (Schema::is_single) {
            const Coordinates from = this->cell_of(centre);
            detail::MatchCounter counter(core().taken.data(), contents_.template column<T>(), value);
            this->visit_runs(from, around, [&](std::ptrdiff_t first, int length) { counter.add(first, length); });
            return counter.total() - (around.has_centre ? 0 : counter.in_cell(this->number_of(from)));
        } else {
            int found = 0;
            each_neighbor(centre, around, [&](const Occupant& occupant) {
                found += detail::bits_in(occupant.template get<T>()) == detail::bits_in(value) ? 1 : 0;
            });
            return found;
        }
    }

    /// One of a cell's members, each as likely, or none if it is empty.
    template <detail::WholePlace<Schema::dimensions> Place = Position>
    [[nodiscard]] std::optional<Occupant> random_occupant(const Place& cell, Random& random) const {
        const std::uint32_t number = this->cell_number(cell);
        std::uint32_t slot = core().heads[number];
        if (slot == 0) {
            return std::nullopt;
        }
        for (std::size_t skipped = after(slot) != 0 ? random.below(count(cell)) : 0; skipped > 0; --skipped) {
            slot = after(slot);
        }
        return Occupant(*this, number, slot);
    }

    /// One of the neighbourhood's empty cells, each as likely, or none.
    template <detail::WholePlace<Schema::dimensions> Place = Position>
    [[nodiscard]] std::optional<Position> random_empty_around(const Place& centre, GridNeighborhood around,
                                                              Random& random) const {
        const Coordinates from = this->cell_of(centre);
        const std::uint32_t* const heads = core().heads.data();
        std::uint32_t left = 0;
        this->visit_around(from, around, [&](const Coordinates& /*cell*/, std::ptrdiff_t number) {
            left += heads[number] == 0 ? 1 : 0;
            return true;
        });
        if (left == 0) {
            return std::nullopt;
        }
        left = random.below(left) + 1;
        Coordinates chosen = from;
        this->visit_around(from, around, [&](const Coordinates& cell, std::ptrdiff_t number) {
            left -= heads[number] == 0 ? 1 : 0;
            chosen = cell;
            return left != 0;
        });
        return detail::place_at<Position>(chosen);
    }

    /// One of all empty cells, each as likely, in constant time. Throws if there is none.
    [[nodiscard]] Position random_empty(Random& random) const {
        const detail::Occupancy& cells = core();
        if (empty_count() == 0) [[unlikely]] {
            this->shape().refuse("is full, so no empty cell can be drawn: ask `empty_count` first");
        }
        std::uint32_t cell = 0;
        do {
            cell = cells.lists_empties() ? cells.empties[random.below(cells.empties.size())]
                                         : random.below(this->shape().cell_count);
        } while (cells.template is_taken<Schema::is_single>(cell));
        return detail::place_at<Position>(this->shape().cell_numbered(cell));
    }

    /// Its contents follow from the world's, so only the options are kept.
    friend void shoal_serialize(Archive& archive, OccupancyGrid& grid) {
        GridOptions options = grid.options();
        archive(options);
        if (archive.is_loading()) {
            grid = OccupancyGrid(options);
        }
    }

    [[nodiscard]] static const detail::Tiling& detail_tiling() noexcept {
        static constexpr detail::Tiling tiling{.refusal =
                                                   "its searches cover the whole grid: "
                                                   "use a SpatialIndex, and settle who gets a cell with ClaimOn"};
        return tiling;
    }

private:
    friend detail::OccupancyParameter<OccupancyGrid, Schema>;

    [[nodiscard]] const detail::Occupancy& core() const {
        contents_.holds.require("an OccupancyGrid");
        return contents_.core;
    }
    [[nodiscard]] std::uint32_t after(std::uint32_t slot) const noexcept {
        return Schema::is_single ? 0 : contents_.core.next[slot];
    }

    /// For a cell that has a member.
    bool visit_cell(std::uint32_t cell, auto& visit) const {
        std::uint32_t slot = contents_.core.heads[cell];
        do {
            if (!detail::visit_and_continue(visit, Occupant(*this, cell, slot))) {
                return false;
            }
            slot = after(slot);
        } while (slot != 0);
        return true;
    }

    typename Schema::Contents contents_;
};

template <class Position, class... Terms>
struct Parameter<const OccupancyGrid<Position, Terms...>&>
    : detail::OccupancyParameter<OccupancyGrid<Position, Terms...>, detail::OccupancySchema<Position, Terms...>> {};

template <class Position, class... Terms>
struct Parameter<OccupancyGrid<Position, Terms...>> : Parameter<const OccupancyGrid<Position, Terms...>&> {
    static_assert(sizeof(Position) == 0, "a system can't copy or change an OccupancyGrid: take it by const reference, "
                                         "and move an entity by writing its position");
};

} // namespace shoal
