#pragma once

// Before a system takes an index or a list, each tile gets ghosts of the members near it, with just the components that
// were declared. An index's are chosen anew each time. A list's are renewed in place for as long as its skin lasts.

#include "post.hpp"

namespace shoal::detail {

/// Serves for one stage.
class GhostExchange {
public:
    /// Migrates entities if any is further outside its tile than the sources allow, or than `slack`.
    GhostExchange(TileSet& set, std::span<const TypeInfo* const> sources, double slack);

    [[nodiscard]] bool is_needed() const noexcept { return !sources_.empty(); }
    /// It comes straight after the constructor.
    void send();
    [[nodiscard]] Post& post() noexcept { return post_; }
    /// Once the tile's post has arrived.
    void receive(Tile& tile) const;

private:
    struct Source {
        const TypeInfo* type;
        std::string name;
        GhostRules rules;
        Positions::Type position;
        GhostState* state;
        /// Its ghosts are chosen anew.
        bool is_fresh = true;
        /// A list's members have moved too far for its skin.
        bool has_drifted = false;

        [[nodiscard]] bool is_list() const noexcept { return static_cast<bool>(rules.choose_skin); }
    };

    [[nodiscard]] Source examine(const TypeInfo& type);
    void size_ghosts(Source& source, double overhang);
    void choose(Tile& tile, const Source& source, std::size_t set) const;
    void pack(Tile& tile, std::size_t source, std::size_t set);
    /// Covers rounding in the sources' own precision.
    [[nodiscard]] double padding(const Source& source, double width) const noexcept;

    TileSet& set_;
    std::vector<Source> sources_;
    Post post_;
};

/// The components of a set's ghosts, each once, with the position first.
[[nodiscard]] std::vector<const TypeInfo*> ghost_types(const GhostRules& rules, std::size_t set);

/// Throws unless the source has a reach, positions that tiles can read, and the periodic box of the tiles.
void check_source(const TypeInfo& type, const GhostRules& rules, const TileGrid& grid);

} // namespace shoal::detail
