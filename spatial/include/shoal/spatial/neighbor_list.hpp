#pragma once

// Verlet lists over a world's entities.

#include <shoal/spatial/detail/pairs/pair_table.hpp>
#include <shoal/spatial/detail/upkeep/held_parameter.hpp>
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
    [[nodiscard]] std::size_t left_out() const noexcept { return table_.members().left_out; }

    /// Of the contents, only the contacts are part of a world's hash. A snapshot also has the positions that the lists
    /// were built from.
    friend void shoal_serialize(Archive& archive, NeighborList& list) { list.serialize(archive); }

private:
    friend detail::PairSource<NeighborList>;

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
};

} // namespace shoal
