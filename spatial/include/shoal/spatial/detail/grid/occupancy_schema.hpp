#pragma once

// What an `OccupancyGrid`'s declaration says, and what it stores for that.

#include <shoal/spatial/detail/grid/occupancy.hpp>
#include <shoal/spatial/detail/grid/places.hpp>
#include <shoal/spatial/detail/index/members.hpp>
#include <shoal/spatial/detail/upkeep/held_parameter.hpp>
#include <shoal/spatial/detail/upkeep/member_rows.hpp>

namespace shoal::detail {

/// Reads one component from the rows of a block.
template <Value T>
class ColumnReader {
public:
    ColumnReader() = default;
    ColumnReader(const Storage& storage, const Archetype& archetype, std::size_t block) {
        const ComponentView component(storage, component_info<T>());
        for (std::size_t field = 0; field < columns_.size(); ++field) {
            columns_[field] = component.column(archetype, block, field);
        }
    }

    [[nodiscard]] T operator[](std::size_t row) const noexcept { return load_cells<T>(cells_in(row)); }
    /// For a system that may write T on this row.
    void restore(std::size_t row, T value) const noexcept { construct_cells(cells_in(row), value); }

private:
    [[nodiscard]] auto cells_in(std::size_t row) const noexcept {
        return [this, row]<class Cell>(std::type_identity<Cell>, std::size_t field) -> Cell& {
            return reinterpret_cast<Cell*>(const_cast<std::byte*>(columns_[field]))[row];
        };
    }

    std::array<const std::byte*, type_info_of<T>.column_count()> columns_{};
};

template <Value T>
struct CarriedColumn {
    Buffer<T> values;
};

/// A copy starts empty, and is filled from its own world.
template <Value... Carried>
class OccupancyContents : CarriedColumn<Carried>... {
public:
    OccupancyContents() = default;
    OccupancyContents(const OccupancyContents& /*other*/) noexcept : OccupancyContents() {}
    OccupancyContents(OccupancyContents&&) noexcept = default;
    OccupancyContents& operator=(const OccupancyContents& /*other*/) noexcept { // NOLINT(*-self-assignment)
        *this = OccupancyContents();
        return *this;
    }
    OccupancyContents& operator=(OccupancyContents&&) noexcept = default;
    ~OccupancyContents() = default;

    /// By cell if there is one member to a cell, and otherwise by slot.
    template <Value T>
    [[nodiscard]] const T* column() const noexcept {
        static_assert(occurrences<T, Carried...> != 0, "the index has no copy of this: name it in Carry");
        return CarriedColumn<T>::values.data();
    }
    /// Lengthens the columns to at least this.
    void make_room([[maybe_unused]] std::size_t size) {
        ((size > CarriedColumn<Carried>::values.size() ? CarriedColumn<Carried>::values.resize(size, blank<Carried>())
                                                       : void()),
         ...);
    }
    void prefetch([[maybe_unused]] std::size_t index) const noexcept {
        (fetch_for_store(&CarriedColumn<Carried>::values[index]), ...);
    }
    /// `source(std::type_identity<T>)` gives each value.
    void carry([[maybe_unused]] std::size_t index, [[maybe_unused]] auto source) noexcept {
        ((CarriedColumn<Carried>::values[index] = source(std::type_identity<Carried>{})), ...);
    }

    Occupancy core;
    WorldVersion version;
    HoldCount holds;
};

template <class Position, class Carried, class... Terms>
struct OccupancyTypes;

template <class Place, class... Components, class... Terms>
struct OccupancyTypes<Place, TypeList<Components...>, Terms...> {
    static_assert(Split<Place> && (WholePlace<Place, 2> || WholePlace<Place, 3>) && !Sparse<Place>,
                  "an OccupancyGrid is over a component whose SHOAL_FIELDS are two or three whole numbers of one type, "
                  "and which is not sparse: for floats, use a SpatialIndex");
    static_assert(((Filter<Terms> || is_carry<Terms> || std::same_as<Terms, OnePerCell>) && ...),
                  "an OccupancyGrid's terms are With, Without, OnOrOff, Carry and OnePerCell");
    static_assert(((std::is_trivially_copyable_v<Components> && !Tag<Components> && !Sparse<Components>) && ...),
                  "Carry copies plain values from the member's row: filter on a tag with With, and reach any other "
                  "type through a Lookup");

    using Position = Place;
    using Contents = OccupancyContents<Components...>;
    static constexpr std::size_t dimensions = FieldsOf<Place>::count;
    static constexpr bool is_single = occurrences<OnePerCell, Terms...> != 0;
    /// The position comes first.
    static constexpr std::array reads{&type_info_of<Place>, &type_info_of<Components>...};

    /// Reads what the index holds of a block's rows.
    struct Reader : ColumnReader<Components>... {
        Reader() = default;
        Reader(const Storage& storage, const Archetype& archetype, std::size_t block)
            : ColumnReader<Components>(storage, archetype, block)..., positions(storage, archetype, block) {}

        /// A source for `carry`.
        [[nodiscard]] auto row(std::size_t row) const noexcept {
            return
                [this, row]<class T>(std::type_identity<T>) { return static_cast<const ColumnReader<T>&>(*this)[row]; };
        }

        ColumnReader<Place> positions;
    };

    /// A source for `carry`: the values of a spawn, in which the types of `reads` lie at `offsets`. It is asked in
    /// order.
    static auto spawned(const std::byte* values, const std::size_t* offsets) noexcept {
        return [=]<class T>(std::type_identity<T>) mutable { return *reinterpret_cast<const T*>(values + *++offsets); };
    }

    static RowFilter filter() {
        return member_filter(TypeList<Place, Components...>{},
                             TypeList<std::conditional_t<Filter<Terms>, Terms, Carry<>>...>{});
    }
};

TypeList<> carried_by(OnePerCell);

template <class Position, class... Terms>
using OccupancySchema =
    OccupancyTypes<Position, decltype((TypeList<>{} + ... + decltype(carried_by(Terms{})){})), Terms...>;

} // namespace shoal::detail
