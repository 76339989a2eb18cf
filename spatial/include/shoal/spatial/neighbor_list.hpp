#pragma once

// Verlet lists over a world's entities.

#include <shoal/spatial/detail/pairs/pair_table.hpp>
#include <shoal/spatial/detail/upkeep/held_parameter.hpp>
#include <shoal/spatial/detail/upkeep/tile_cover.hpp>
#include <shoal/spatial/pair_law.hpp>

namespace shoal {
namespace detail {

template <class Source>
class PairSource;

} // namespace detail

/// Verlet lists: for each entity that has a `Position` and fits the terms, those within the cutoff and the skin. Insert
/// it as a resource, and take `PairSum`, `NeighborForce` or `Neighbors` in a system. No pair is ever missed.
template <detail::PositionComponent Position, detail::ListTerm... Terms>
class NeighborList {
    using Schema = detail::PairSchema<Position, Terms...>;
    using Real = detail::RealOf<Position>;
    static_assert(!Schema::Own::carries_whole_types && !Schema::Other::carries_whole_types,
                  "a neighbour list carries fields to its laws: give each type in Carry its SHOAL_FIELDS");

public:
    /// What a law takes.
    using Pairs = detail::PairLanes<Schema>;

    NeighborList() : NeighborList(NeighborListOptions{}) {}
    explicit NeighborList(const NeighborListOptions& options) : table_(Schema::rules, options) {}

    // These tell of when a system last took the list.
    /// How many times the lists were built.
    [[nodiscard]] std::uint64_t builds() const noexcept { return table_.builds(); }
    [[nodiscard]] double skin() const noexcept { return table_.skin(); }
    /// How many members had a NaN, an infinite position or a negative radius. They are in no pair.
    [[nodiscard]] std::size_t left_out() const {
        if (is_in_tile_) {
            detail::throw_whole_in_tile("left_out");
        }
        return table_.members().left_out;
    }

    /// Of the contents, only the contacts are part of a world's hash. A snapshot also has the positions that the lists
    /// were built from.
    friend void shoal_serialize(Archive& archive, NeighborList& list) { list.serialize(archive); }

    [[nodiscard]] static const detail::Tiling& detail_tiling() noexcept {
        static constexpr detail::Tiling tiling{
            .ghost_tags = {&detail::type_info_of<detail::GhostOf<NeighborList, 0>>,
                           &detail::type_info_of<detail::GhostOf<NeighborList, Schema::has_two_sets ? 1 : 0>>},
            .ghost_rules = ghost_rules,
            .set_cover = set_cover,
            .contacts = Schema::has_contacts ? packed_contacts : nullptr,
            .add_contacts = add_contacts};
        return tiling;
    }

private:
    friend detail::PairSource<NeighborList>;

    static detail::GhostRules ghost_rules(const void* list) {
        detail::GhostRules rules = static_cast<const NeighborList*>(list)->table_.ghost_rules();
        const auto& [own, other] = Schema::rules.reads;
        rules.sets.push_back(
            {Schema::Own::filter(), &detail::type_info_of<detail::GhostOf<NeighborList, 0>>, {own.begin(), own.end()}});
        if constexpr (Schema::has_two_sets) {
            rules.sets.push_back({Schema::Other::filter(),
                                  &detail::type_info_of<detail::GhostOf<NeighborList, 1>>,
                                  {other.begin(), other.end()}});
        }
        return rules;
    }

    static void set_cover(void* address, const detail::Cover& cover, const LoopRunner& runner) {
        NeighborList& list = *static_cast<NeighborList*>(address);
        list.is_in_tile_ = true;
        list.version_ = {};
        if (cover.new_skin) {
            list.table_.expire(*cover.new_skin, runner);
        }
    }

    static detail::PackedContacts packed_contacts(void* list, const LoopRunner& runner) {
        return static_cast<NeighborList*>(list)->table_.packed_contacts(runner);
    }

    static void add_contacts(void* list, const detail::PackedContacts& arrivals, const LoopRunner& runner) {
        static_cast<NeighborList*>(list)->table_.add_contacts(arrivals, runner);
    }

    void serialize(Archive& archive) {
        table_.serialize(archive);
        if constexpr (Schema::has_contacts) {
            // They go as their own type, so that a snapshot matches their members by name.
            detail::Contacts<Real> contacts = table_.contacts();
            std::vector<typename Schema::State> states;
            for (std::size_t i = 0; i < contacts.states.size(); i += Schema::rules.contact_stride) {
                states.push_back(Schema::state_of(&contacts.states[i]));
            }
            std::vector<std::array<Entity, 2>> ends(contacts.ends.begin(), contacts.ends.end());
            archive(ends, states);
            if (archive.is_loading()) {
                detail::require_length(states.size(), ends.size());
                contacts.ends.assign(ends.begin(), ends.end());
                contacts.states.clear();
                for (const auto& state : states) {
                    std::ranges::copy(Schema::numbers_of(state), std::back_inserter(contacts.states));
                }
                table_.restore(std::move(contacts));
            }
        }
        if (archive.is_loading()) {
            version_ = {};
        }
    }

    detail::PairTable<Real, Schema::dimensions> table_;
    detail::WorldVersion version_;
    detail::HoldCount holds_;
    bool is_in_tile_ = false;
};

} // namespace shoal
