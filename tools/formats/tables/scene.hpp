#pragma once

// What a `View` makes of a table's rows.

#include "formats/tables/table.hpp"

#include <shoal/harness/view.hpp>

#include <map>

namespace shoal::harness {

using Point = std::array<double, 3>;

/// The types that a view names, among those that the world has met or the program has. No entity need have them yet.
[[nodiscard]] Types types_named_by(const World& world, const View& view);

/// The colour of a value that lies so far along a view's range, from 0 to 1.
[[nodiscard]] inline Colour ramp(double share) { return hue(0.6 + (0.48 * share)); }

/// The names of the vectors among a component's fields, such as `Body.position`.
[[nodiscard]] std::vector<std::string> vector_names(const ComponentColumns& component);

class Scene {
public:
    /// Throws if the view names what the table lacks.
    Scene(const Table& table, const View& view);

    [[nodiscard]] const Table& table() const noexcept { return table_; }
    [[nodiscard]] const View& view() const noexcept { return view_; }
    [[nodiscard]] const Point& box() const noexcept { return box_; }
    /// The columns that give the position. With none, entities are laid out in a square by their slots.
    [[nodiscard]] std::span<const ColumnRef> axes() const noexcept { return axes_; }
    /// Whether floats hold the positions as well as doubles do.
    [[nodiscard]] bool is_single_precision() const noexcept;

    // Positions are wrapped into the box. A row that lacks one is at the origin.
    [[nodiscard]] std::vector<Point> positions(const Chunk& chunk) const;
    /// This and `paint` call the view's functions, so one thread at a time may call them.
    [[nodiscard]] std::vector<Body> bodies(const Chunk& chunk);
    /// Makes `bodies` heed the view's `size`.
    void show_sizes() noexcept { has_sizes_ = true; }
    /// Makes it give the view's colours too, which takes a pass over the rows.
    void paint();
    /// What each row is coloured by: its heading in turns, or else the number or length of `colour`. It is NaN in a row
    /// that has neither.
    [[nodiscard]] std::vector<double> shades(const Chunk& chunk) const;

private:
    struct Look {
        std::string kind;
        Colour colour;
    };

    [[nodiscard]] std::vector<Point> unwrapped(const Chunk& chunk) const;
    [[nodiscard]] Point wrapped(Point position) const;
    [[nodiscard]] std::vector<double> lengths(const Chunk& chunk, std::span<const ColumnRef> columns) const;
    [[nodiscard]] const Look& look_of(const detail::Archetype& archetype);
    void apply_kinds(const Chunk& chunk, std::span<Body> bodies) const;
    void apply_colours(const Chunk& chunk, std::span<Body> bodies, const std::array<double, 2>& range) const;
    void apply_sizes(const Chunk& chunk, std::span<Body> bodies) const;
    [[nodiscard]] std::vector<double> headings(const Chunk& chunk) const;

    const Table& table_;
    const View& view_;
    Point box_;
    std::vector<ColumnRef> axes_;
    std::vector<ColumnRef> colour_;
    std::vector<ColumnRef> heading_;
    std::vector<ColumnRef> size_;
    std::vector<std::optional<ColumnRef>> kinds_;
    bool has_sizes_ = false;
    /// Set by `paint`.
    std::optional<std::array<double, 2>> range_;
    std::map<const detail::Archetype*, Look> looks_;
};

} // namespace shoal::harness
