#pragma once

// Who is in each cell of a grid.

#include <shoal/kernel/archive.hpp>
#include <shoal/spatial/detail/grid/lattice.hpp>
#include <shoal/spatial/detail/grid/occupancy_parameter.hpp>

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
        Position cell;

        operator Entity() const noexcept { return entity; }

        /// A component named in `Carry`.
        template <detail::Value T>
        [[nodiscard]] T get() const noexcept {
            static_assert(std::derived_from<typename Schema::Carried, detail::CarriedValue<T>>,
                          "the index has no copy of this: name it in Carry");
            return static_cast<const detail::CarriedValue<T>&>(carried_).value;
        }

    private:
        friend OccupancyGrid;

        Occupant(const OccupancyGrid& grid, std::uint32_t slot, const Coordinates& at) noexcept
            : entity(grid.contents_.core.entities[slot]), cell(detail::place_at<Position>(at)),
              carried_(grid.contents_.carried[slot]) {}

        typename Schema::Carried carried_;
    };

    /// One cell.
    OccupancyGrid() : OccupancyGrid({.cells = {1, 1, 1}}) {}
    explicit OccupancyGrid(const GridOptions& options) : Base(options, typeid(OccupancyGrid)) {
        this->template require_nameable<Position>();
    }

    /// How many members it has.
    [[nodiscard]] std::size_t size() const { return core().member_count; }
    [[nodiscard]] std::size_t empty_count() const { return this->cell_count() - core().occupied; }

    [[nodiscard]] bool is_empty(const Position& cell) const { return first_in(this->cell_of(cell)) == 0; }
    [[nodiscard]] std::size_t count(const Position& cell) const {
        std::size_t found = 0;
        for (std::uint32_t slot = first_in(this->cell_of(cell)); slot != 0; slot = after(slot)) {
            ++found;
        }
        return found;
    }

    // These call `visit(occupant)` for each in turn, until it returns false.
    template <std::invocable<const Occupant&> Visit>
    void each_occupant(const Position& cell, Visit visit) const {
        static_cast<void>(core());
        visit_cell(this->cell_of(cell), visit);
    }
    template <std::invocable<const Occupant&> Visit>
    void each_neighbor(const Position& centre, GridNeighborhood around, Visit visit) const {
        static_cast<void>(core());
        this->visit_around(this->cell_of(centre), around, [&](const Coordinates& cell) { return visit_cell(cell, visit); });
    }

    /// One of a cell's members, each as likely, or none if it is empty.
    [[nodiscard]] std::optional<Occupant> random_occupant(const Position& cell, Random& random) const {
        const Coordinates at = this->cell_of(cell);
        std::uint32_t slot = first_in(at);
        if (slot == 0) {
            return std::nullopt;
        }
        for (std::size_t skipped = after(slot) != 0 ? random.below(count(cell)) : 0; skipped > 0; --skipped) {
            slot = after(slot);
        }
        return Occupant(*this, slot, at);
    }

    /// One of the neighbourhood's empty cells, each as likely, or none.
    [[nodiscard]] std::optional<Position> random_empty_around(const Position& centre, GridNeighborhood around,
                                                              Random& random) const {
        const Coordinates from = this->cell_of(centre);
        const std::uint32_t* const heads = core().heads.data();
        std::uint32_t left = 0;
        this->visit_around(from, around, [&](const Coordinates& cell) {
            left += heads[this->number_of(cell)] == 0 ? 1 : 0;
            return true;
        });
        if (left == 0) {
            return std::nullopt;
        }
        left = random.below(left) + 1;
        Coordinates chosen = from;
        this->visit_around(from, around, [&](const Coordinates& cell) {
            left -= heads[this->number_of(cell)] == 0 ? 1 : 0;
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
        } while (cells.heads[cell] != 0);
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

private:
    friend detail::OccupancyParameter<OccupancyGrid, Schema>;

    [[nodiscard]] const detail::Occupancy& core() const {
        contents_.holds.require("an OccupancyGrid");
        return contents_.core;
    }
    [[nodiscard]] std::uint32_t first_in(const Coordinates& cell) const { return core().heads[this->number_of(cell)]; }
    [[nodiscard]] std::uint32_t after(std::uint32_t slot) const noexcept {
        return Schema::is_single ? 0 : contents_.core.next[slot];
    }

    bool visit_cell(const Coordinates& cell, auto& visit) const {
        std::uint32_t slot = contents_.core.heads[this->number_of(cell)];
        if constexpr (Schema::is_single) {
            // Read even for an empty cell, so that a simple visitor needs no branch.
            const Occupant occupant(*this, slot, cell);
            return slot == 0 || detail::visit_and_continue(visit, occupant);
        } else {
            while (slot != 0 && detail::visit_and_continue(visit, Occupant(*this, slot, cell))) {
                slot = after(slot);
            }
            return slot == 0;
        }
    }

    detail::OccupancyContents<typename Schema::Carried> contents_;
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
