#pragma once

// How a system gets the pairs of a `NeighborList` or of a `SpatialIndex`: what it declares, how the table is brought up
// to date before its first row, and which member each row is.

#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/detail/upkeep/tile_cover.hpp>
#include <shoal/spatial/neighbor_list.hpp>
#include <shoal/spatial/spatial_index.hpp>

#include <atomic>

namespace shoal::detail {

template <class Filter>
inline constexpr bool admits_off = std::same_as<Filter, OnOrOff>;
template <class... Components>
inline constexpr bool admits_off<With<Components...>> = (std::same_as<Components, SwitchedOff> || ...);

/// Makes a system visit only the rows that have all of `Required` and pass the filters.
template <class Required, class Filters>
struct MemberVisit;

template <class... Required, class... Filters>
struct MemberVisit<TypeList<Required...>, TypeList<Filters...>> {
    static constexpr bool selects_rows = (Sparse<Required> || ...) || (Parameter<Filters>::detail_selects_rows || ...);

    static void declare(SystemAccess access) {
        access.detail_uses().note_on_filters = ". A neighbour list's own filters count too, and it excludes "
                                               "SwitchedOff unless it is declared with OnOrOff";
        Parameter<With<Required...>>::declare(access);
        (Parameter<Filters>::declare(access), ...);
        // An entity that is off is no member, even if the system asks for it.
        if constexpr (!(admits_off<Filters> || ...)) {
            Parameter<Without<SwitchedOff>>::declare(access);
        }
    }
};

/// The rows of a schema's sets, part by part. `Source` is the list or the index.
template <class Source, class PairsOf>
class PairMembers {
public:
    using Schema = PairsOf;
    using Table = PairTable<typename Schema::Real, Schema::dimensions>;
    using OwnVisit = MemberVisit<typename Schema::Own::Required, typename Schema::Own::Filters>;

    /// Finds the member of each row in one block.
    struct Numbering {
        /// A row that is in no set gets the member that stands for padding.
        [[nodiscard]] std::size_t member_in(std::size_t row) const noexcept {
            for (const std::optional<MemberRows::Numbering>& set : sets) {
                if (set && set->has(row)) {
                    return set->member_in(row);
                }
            }
            return padding;
        }

        /// Calls `visit(row, member)` for a block's rows, which are mostly consecutive members.
        void visit_rows(std::size_t rows, const std::invocable<std::size_t, std::size_t> auto& visit) const {
            if (const std::optional<MemberRows::Numbering> own = sets.front(); own && own->selection == nullptr) {
                for (std::size_t row = 0; row < rows; ++row) {
                    visit(row, own->first_member + row);
                    __asm__ volatile(""); // Or g++ builds vectors of what it loads, lane by lane.
                }
                return;
            }
            for (std::size_t row = 0; row < rows; ++row) {
                visit(row, member_in(row));
            }
        }

        std::array<std::optional<MemberRows::Numbering>, Schema::rules.set_count> sets;
        std::size_t padding;
    };

    static void declare(SystemAccess access) {
        visit_reads([&](const TypeInfo& type) { access.detail_uses().add_indexed(type, Use::Indexed::once); });
    }
    void attach(SystemContext /*context*/) { rows_ = {}; }

    [[nodiscard]] Numbering numbering(BlockContext block) const noexcept {
        Numbering found{{}, 0};
        for (std::size_t set = 0; set < found.sets.size(); ++set) {
            found.sets[set] =
                rows_[2 * set].numbering(*block.detail_state().matched, block.detail_state().block_in_archetype);
            if (found.sets[set]) {
                found.sets[set]->first_member += found.padding; // NOLINT(bugprone-unchecked-optional-access)
            }
            found.padding += rows_[2 * set].size() + rows_[(2 * set) + 1].size();
        }
        return found;
    }

protected:
    std::span<const MemberRows> find_rows(SystemContext context) {
        for (std::size_t part = 0; part < rows_.size(); part += context.detail_state().is_in_tile ? 1 : 2) {
            rows_[part].update(*context.detail_state().storage, filters_[part], context.runner());
        }
        return rows_;
    }

    static void visit_reads(const std::invocable<const TypeInfo&> auto& visit) {
        visit(*Schema::rules.position);
        for (std::size_t set = 0; set < Schema::rules.set_count; ++set) {
            std::ranges::for_each(Schema::rules.reads[set], [&](const TypeInfo* type) { visit(*type); });
        }
    }

private:
    template <int Set>
    static RowFilter ghosts_of_set() {
        RowFilter filter;
        filter.ghosts = filter.required.emplace_back(&component_info<GhostOf<Source, Set>>());
        return filter;
    }

    std::array<RowFilter, member_parts> filters_{Schema::Own::filter(), ghosts_of_set<0>(), Schema::Other::filter(),
                                                 ghosts_of_set<Schema::has_two_sets ? 1 : 0>()};
    std::array<MemberRows, 2 * Schema::rules.set_count> rows_;
};

template <class Source>
class PairSource {
    static_assert(sizeof(Source) == 0, "pairs come from a NeighborList, or from a SpatialIndex whose position is not a "
                                       "LocalTransform");
};

/// A list keeps its table, and its lists for as long as they last.
template <class Position, class... Terms>
class PairSource<NeighborList<Position, Terms...>>
    : public PairMembers<NeighborList<Position, Terms...>, PairSchema<Position, Terms...>> {
    using List = NeighborList<Position, Terms...>;
    using Members = PairMembers<List, PairSchema<Position, Terms...>>;

public:
    static constexpr bool writes = true;
    static constexpr bool has_cutoff = true;

    static void declare(SystemAccess access) {
        access.write_outside_rows<List>();
        Members::declare(access);
    }

    void attach(SystemContext context) {
        Members::attach(context);
        Members::visit_reads([&](const TypeInfo& type) { count_writes(*context.detail_state().storage, type); });
    }

    /// The table stays as it is until `release`, even for a body that takes the list again.
    template <class Law = NoLanes>
    typename Members::Table& refreshed(SystemContext context, const Law& /*law*/ = {}, bool /*needs_ids*/ = true) {
        const Storage& storage = *context.detail_state().storage;
        auto& list = whole_resource<List>(require_resource<List>(context));
        const std::span<const MemberRows> rows = this->find_rows(context);
        const VersionView versions(storage);
        WorldVersion now{.structure = versions.structure(), .world = &storage};
        Members::visit_reads([&](const TypeInfo& type) { now.writes += versions.writes(type); });
        if (list.holds_.count == 0 && list.version_ != now) {
            list.version_ = {}; // In case it throws.
            list.table_.refresh(rows);
            list.version_ = now;
        }
        list.table_.count_use();
        held_ = &list;
        ++list.holds_.count;
        return list.table_;
    }
    void release() noexcept {
        if (held_ != nullptr) {
            --std::exchange(held_, nullptr)->holds_.count;
        }
    }

private:
    List* held_ = nullptr;
};

/// An index gives only its members and its box. The table is built anew for each sum, and so is no part of the world.
template <PositionComponent Position, class... Terms>
class PairSource<SpatialIndex<Position, Terms...>>
    : public PairMembers<SpatialIndex<Position, Terms...>, PairSchema<Position, Terms...>> {
    using Index = SpatialIndex<Position, Terms...>;
    using Members = PairMembers<Index, PairSchema<Position, Terms...>>;

public:
    static constexpr bool writes = false;
    static constexpr bool has_cutoff = false;

    static void declare(SystemAccess access) {
        access.read_outside_rows<Index>();
        Members::declare(access);
    }

    typename Members::Table& refreshed(SystemContext context, const auto& law, bool needs_ids) {
        const Index& index = whole_resource<Index>(require_resource<Index>(context));
        if (const Cover* cover = CoreAccess::cover_of(index)) {
            require_pairs_covered(*cover, static_cast<double>(law.cutoff), Members::Schema::is_sized);
        }
        typename Members::Table& table = borrow(context.detail_state().is_in_tile);
        table.configure({.cutoff = static_cast<double>(law.cutoff),
                         .box = CoreAccess::core_of(index).contents().table.options().box});
        table.rebuild(this->find_rows(context), needs_ids);
        return table;
    }
    void release() noexcept {
        if (std::exchange(has_borrowed_, false)) {
            scratch_->is_lent.store(false, std::memory_order_release);
        }
    }

private:
    struct Scratch {
        typename Members::Table table{Members::Schema::rules, {}};
        std::atomic<bool> is_lent = false;
    };

    /// A tile takes the table that its thread has just used for another, since that is still in the cache.
    typename Members::Table& borrow(bool is_in_tile) {
        static thread_local std::weak_ptr<Scratch> latest;
        const auto take = [](const std::shared_ptr<Scratch>& scratch) {
            return scratch != nullptr && !scratch->is_lent.exchange(true, std::memory_order_acquire);
        };
        release();
        if (std::shared_ptr<Scratch> warm = is_in_tile ? latest.lock() : nullptr; take(warm)) {
            scratch_ = std::move(warm);
        } else {
            while (!take(scratch_)) {
                scratch_ = std::make_shared<Scratch>();
            }
            if (is_in_tile) {
                latest = scratch_;
            }
        }
        has_borrowed_ = true;
        return scratch_->table;
    }

    std::shared_ptr<Scratch> scratch_;
    bool has_borrowed_ = false;
};

} // namespace shoal::detail
