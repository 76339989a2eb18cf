#include "first_trees.hpp"

#include "post.hpp"
#include "tiles/logged_links.hpp"
#include "tiles/shared_rows.hpp"

#include <numeric>

namespace shoal::detail {
namespace {

// Entities go by their slots in the staging world here, which say who holds them.

struct Branch {
    std::uint32_t child;
    std::uint32_t parent;
    std::uint64_t order;
};

struct Ancestor {
    std::uint32_t slot;
    /// It is a number, so that the struct has no padding to send.
    std::uint32_t is_root;
};

/// A slot, and a number that goes with it.
using Numbered = std::array<std::uint32_t, 2>;

/// Sorts them, and adds up the numbers of each slot.
void tally(std::vector<Numbered>& all) {
    std::ranges::sort(all);
    std::size_t size = 0;
    for (const auto [slot, number] : all) {
        if (size != 0 && all[size - 1][0] == slot) {
            all[size - 1][1] += number;
        } else {
            all[size++] = {slot, number};
        }
    }
    all.resize(size);
}

std::size_t place_of(std::span<const Numbered> sorted, std::uint32_t slot) noexcept {
    return static_cast<std::size_t>(std::ranges::lower_bound(sorted, Numbered{slot, 0}) - sorted.begin());
}

/// This rank's side of the work. It starts with the links of the children that it holds, in the order of their slots.
class Forest {
public:
    Forest(TileSet& set, Staging& staging, std::uint64_t slots) : set_(set), staging_(staging) {
        for_each_held_link(staging, slots, [this](std::uint32_t child, Staging::LoggedLink link) {
            branches_.push_back({child, link.parent.index, link.order});
            tops_.push_back({link.parent.index, 0});
        });
        staging.held_links = {};
    }

    /// Each round doubles how far a child has climbed, so one that still climbs after 33 is in or below a loop.
    void find_roots() {
        for (int round = 0;; ++round) {
            const std::vector<Numbered> asked = tally_tops(false);
            if (!set_.team.any(!asked.empty())) {
                return;
            }
            if (round > 33 && !asked.empty()) {
                throw Error("populate has linked entities by ChildOf in a loop, with id " +
                            std::to_string(number_of_key(staging_.key_at(asked.front()[0])) + 1) +
                            " in it: no entity may be its own ancestor");
            }
            const std::vector<Ancestor> answers = ask<Ancestor>(asked, {}, [this](std::uint32_t slot) {
                const auto found = std::ranges::lower_bound(branches_, slot, {}, &Branch::child);
                return found != branches_.end() && found->child == slot ? tops_[found - branches_.begin()]
                                                                        : Ancestor{slot, 1};
            });
            for (Ancestor& top : tops_) {
                top = top.is_root != 0 ? top : answers[place_of(asked, top.slot)];
            }
        }
    }

    /// Returns the links of the trees that this rank now has.
    [[nodiscard]] std::vector<Branch> move_trees() {
        const std::vector<Numbered> asked = tally_tops(true);
        std::vector<Numbered> roots;
        const std::vector<std::uint32_t> ranks = ask<std::uint32_t>(
            asked, [&](std::vector<Numbered> sizes) { roots = deal(std::move(sizes)); },
            [&roots](std::uint32_t slot) { return roots[place_of(roots, slot)][1]; });

        std::map<std::uint32_t, std::pair<std::vector<std::uint32_t>, std::vector<Branch>>> by_rank;
        std::ranges::for_each(roots, [&](Numbered root) { by_rank[root[1]].first.push_back(root[0]); });
        for (std::size_t nth = 0; nth < branches_.size(); ++nth) {
            auto& [slots, branches] = by_rank[ranks[place_of(asked, tops_[nth].slot)]];
            slots.push_back(branches_[nth].child);
            branches.push_back(branches_[nth]);
        }
        std::vector<Branch> own = std::move(by_rank[staging_.rank].second);
        by_rank.erase(staging_.rank);

        std::map<std::uint32_t, Bytes> leaving;
        for (const auto& [rank, moved] : std::exchange(by_rank, {})) {
            std::vector<Entity> rows(moved.first.size());
            std::ranges::transform(moved.first, rows.begin(), [this](std::uint32_t slot) { return row_at(slot); });
            put_list(leaving[rank], moved.first);
            put_list(leaving[rank], moved.second);
            pack_rows(*staging_.part, rows, set_.names, leaving[rank]);
            remove_rows(*staging_.part, rows, {});
        }
        for (const Parcel& parcel : set_.team.exchange(as_parcels(leaving))) {
            Unpacker in(parcel.bytes);
            const Buffer<std::uint32_t> slots = in.list<std::uint32_t>();
            std::ranges::copy(in.list<Branch>(), std::back_inserter(own));
            const std::vector<Entity> rows = append_rows(*staging_.part, in, set_.names, false);
            for (std::size_t nth = 0; nth < slots.size(); ++nth) {
                arrived_.emplace_back(slots[nth], rows[nth]);
            }
        }
        std::ranges::sort(arrived_, {}, &Arrival::first);
        return own;
    }

    [[nodiscard]] Entity row_at(std::uint32_t slot) const noexcept {
        return staging_.holds(slot) ? staging_.held_rows.get(slot)
                                    : std::ranges::lower_bound(arrived_, slot, {}, &Arrival::first)->second;
    }

private:
    using Arrival = std::pair<std::uint32_t, Entity>;

    /// The tops that are roots, or the others, and how many of this rank's children each has below it.
    [[nodiscard]] std::vector<Numbered> tally_tops(bool are_roots) const {
        std::vector<Numbered> tops;
        for (const Ancestor top : tops_) {
            (top.is_root != 0) == are_roots ? tops.push_back({top.slot, 1}) : void();
        }
        tally(tops);
        return tops;
    }

    /// Gives each root a rank in place of its tree's size. Trees stay here if they are about a rank's share, and are
    /// otherwise spread evenly around all ranks.
    [[nodiscard]] std::vector<Numbered> deal(std::vector<Numbered> roots) const {
        const auto add_size = [](double sum, Numbered root) { return sum + root[1] + 1; };
        const double total = std::accumulate(roots.begin(), roots.end(), 0.0, add_size);
        const double share = static_cast<double>(staging_.shared_rows) / staging_.ranks;
        const auto pieces =
            static_cast<std::uint64_t>(std::clamp<double>(std::round(total / share), 1, staging_.ranks));
        double before = 0;
        for (Numbered& root : roots) {
            const double after = add_size(before, root);
            const auto piece = static_cast<std::uint64_t>((before + after) / 2 / total * static_cast<double>(pieces));
            root[1] = static_cast<std::uint32_t>((staging_.rank + (piece * staging_.ranks / pieces)) % staging_.ranks);
            before = after;
        }
        return roots;
    }

    /// Returns what the holder of each slot answers. Before that, `hear` may get the tally of all that a rank is asked.
    template <Plain Answer>
    [[nodiscard]] std::vector<Answer> ask(std::span<const Numbered> questions,
                                          const std::function<void(std::vector<Numbered>)>& hear,
                                          FunctionRef<Answer(std::uint32_t)> answer) const {
        std::map<std::uint32_t, Bytes> by_rank;
        std::ranges::for_each(questions, [&](Numbered one) { put(by_rank[staging_.holder_of(one[0])], one); });
        std::vector<Numbered> heard;
        std::vector<std::pair<std::uint32_t, std::size_t>> ends;
        for (const Parcel& parcel : exchange_with_all(set_.team, std::move(by_rank))) {
            for (Unpacker in(parcel.bytes); !in.empty();) {
                heard.push_back(in.get<Numbered>());
            }
            ends.emplace_back(parcel.rank, heard.size());
        }
        if (hear) {
            std::vector<Numbered> all = heard;
            tally(all);
            hear(std::move(all));
        }
        std::map<std::uint32_t, Bytes> replies;
        for (std::size_t nth = 0; const auto& [rank, end] : ends) {
            for (; nth < end; ++nth) {
                put(replies[rank], answer(heard[nth][0]));
            }
        }
        const std::vector<Parcel> parcels = exchange_with_all(set_.team, std::move(replies));
        std::map<std::uint32_t, Unpacker> from;
        std::ranges::for_each(parcels, [&from](const Parcel& parcel) { from.emplace(parcel.rank, parcel.bytes); });
        std::vector<Answer> answers(questions.size());
        std::ranges::transform(questions, answers.begin(), [&](Numbered one) {
            return from.at(staging_.holder_of(one[0])).template get<Answer>();
        });
        return answers;
    }

    TileSet& set_;
    Staging& staging_;
    std::vector<Branch> branches_;
    /// The highest ancestor that each of those children knows of.
    std::vector<Ancestor> tops_;
    std::vector<Arrival> arrived_;
};

} // namespace

void gather_trees(TileSet& set, Populated& made) {
    Staging& staging = *made.staging;
    if (staging.logged_links != 0) {
        Storage& common = storage_of(made.world);
        share_linked_rows(common);
        Forest forest(set, staging, common.entities.slot_count());
        forest.find_roots();
        std::vector<Branch> branches = forest.move_trees();
        std::ranges::sort(branches, {}, &Branch::order);
        for (const Branch& branch : branches) {
            link_child(*staging.part, forest.row_at(branch.child), forest.row_at(branch.parent));
        }
    }
    staging.held_rows = {};
}

} // namespace shoal::detail
