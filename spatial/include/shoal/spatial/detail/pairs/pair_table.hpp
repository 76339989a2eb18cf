#pragma once

// The untyped core of every sum over pairs. It copies the members' numbers out of the world, keeps them in groups, and
// decides when its lists have become stale. The loops that list pairs and apply a law are templates, so that they are
// compiled for the user's processor.

#include <optional>
#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/spatial/detail/pairs/groups.hpp>
#include <shoal/spatial/detail/pairs/pair_lists.hpp>
#include <shoal/spatial/options.hpp>

namespace shoal::detail {

/// The pairs that touch, by their entities. A state has `contact_stride` numbers.
template <class Real>
struct Contacts {
    /// The own end, and the other.
    Buffer<std::array<Entity, 2>> ends;
    Buffer<Real> states;
};

template <class Real, std::size_t Dim>
class PairTable {
public:
    PairTable(const PairRules& rules, const NeighborListOptions& options) : rules_(rules) { configure(options); }
    /// Throws if the options make no sense.
    void configure(const NeighborListOptions& options);

    /// Reads the members, and groups them anew only if the lists might miss a pair.
    void refresh(std::span<const MemberRows> parts);
    /// Reads the members and groups them with no skin, for one sum. A table that is used so is never refreshed, and has
    /// no contacts.
    void rebuild(std::span<const MemberRows> parts, bool needs_ids);
    /// Gives each member random bits as its id, from its entity and the key. Only random numbers need them.
    void fill_ids(std::uint64_t key, const LoopRunner& runner);
    /// Says that the lists have been used once more, which goes into the choice of the next skin.
    void count_use() noexcept { ++uses_; }

    /// Lists each pair once, unless that is done. `list` fills a partition. `fresh` is the state of a new contact.
    void list_once(FunctionRef<void(PairPartition<Real>&)> list, std::span<const Real> fresh, const LoopRunner& runner);
    /// The same for lists that hold each pair at both of its ends.
    void list_twice(FunctionRef<void(PairPartition<Real>&)> list, const LoopRunner& runner);

    /// Each entity's slot, by its index. Those that have none get the spare group's, and so does one more at the end.
    [[nodiscard]] std::vector<std::uint32_t> slots_by_entity() const;

    /// In the order of their ends.
    [[nodiscard]] Contacts<Real> contacts() const;
    /// Leaves the contacts to the caller, who knows their type and restores them after this.
    void serialize(Archive& archive);
    void restore(Contacts<Real> contacts) noexcept { kept_ = std::move(contacts); }

    // Tiles decide together when their lists are stale, and pass contacts on with their entities.
    /// Without its sets.
    [[nodiscard]] GhostRules ghost_rules() const;
    /// The next `refresh` groups the members anew, with this skin.
    void expire(double skin, const LoopRunner& runner);
    [[nodiscard]] PackedContacts packed_contacts(const LoopRunner& runner) const;
    void add_contacts(const PackedContacts& arrivals, const LoopRunner& runner);

    [[nodiscard]] const NeighborListOptions& options() const noexcept { return options_; }
    [[nodiscard]] const PairRange<Real, Dim>& range() const noexcept { return range_; }
    /// For a law with a cutoff of its own. Throws unless the lists serve that.
    [[nodiscard]] PairRange<Real, Dim> range_within(double cutoff) const;
    /// With the skin.
    [[nodiscard]] PairRange<Real, Dim> listed_range() const noexcept;
    [[nodiscard]] const MemberColumns<Real, Dim>& members() const noexcept { return now_; }
    [[nodiscard]] const Groups<Real, Dim>& groups() const noexcept { return groups_; }
    /// The members' present numbers, by slot.
    [[nodiscard]] const Real* cells() const noexcept { return is_built_ ? cells_.data() : groups_.shapes.data(); }
    /// A bit for each axis on which some of the group's pairs may lie across the periodic edge.
    [[nodiscard]] unsigned edges_of(std::size_t group) const noexcept { return edges_[group]; }
    [[nodiscard]] PairLists<Real>& half_lists() noexcept { return half_lists_; }
    [[nodiscard]] const PairLists<Real>& full_lists() const noexcept { return full_lists_; }
    [[nodiscard]] std::uint64_t builds() const noexcept { return builds_; }
    [[nodiscard]] double skin() const noexcept { return skin_; }

private:
    void arrange(const MemberColumns<Real, Dim>& members, std::size_t columns, const LoopRunner& runner);
    void gather_rows(const LoopRunner& runner);
    void gather_columns(std::size_t first_column, std::size_t end_column, Real* cells, const LoopRunner& runner) const;
    [[nodiscard]] double choose_skin(double range, std::optional<double> last, double speed) const noexcept;
    /// The groups whose pairs are listed. Within one set, a ghost's pairs are listed at their other end.
    [[nodiscard]] std::uint32_t listed_groups() const noexcept { return groups_.part_starts[rules_.set_count]; }
    [[nodiscard]] std::size_t shape_columns() const noexcept { return Dim + (rules_.is_sized ? 1 : 0); }
    [[nodiscard]] Contacts<Real> touching_pairs(const LoopRunner& runner) const;

    PairRules rules_;
    NeighborListOptions options_;
    PairRange<Real, Dim> range_{};
    MemberColumns<Real, Dim> now_;
    Buffer<Real> cells_;

    // These decide what later sums give, so a snapshot has them.
    /// The members' shapes when they were last grouped.
    MemberColumns<Real, Dim> built_;
    bool is_built_ = false;
    std::uint64_t builds_ = 0;
    double skin_ = 0;
    /// How many sums the lists have served, and how far the fastest member has come meanwhile.
    std::uint64_t uses_ = 0;
    double moved_ = 0;
    /// The contacts, while no list holds them.
    Contacts<Real> kept_;

    // These follow from those.
    bool is_arranged_ = false;
    Groups<Real, Dim> groups_;
    Buffer<std::uint8_t> edges_;
    PairLists<Real> half_lists_;
    PairLists<Real> full_lists_;
};

} // namespace shoal::detail
