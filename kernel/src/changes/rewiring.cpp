#include "rewiring.hpp"

#include <shoal/kernel/detail/iteration/read_ahead.hpp>

#include <bit>

namespace shoal::detail {
namespace {

/// Neighbouring targets' lists share cache lines.
constexpr std::uint32_t targets_per_stripe = 16;

/// A few short lanes for a small batch, and then longer ones.
std::uint32_t lanes_for(std::size_t edit_count) noexcept {
    const std::size_t lanes = std::max(std::min<std::size_t>(edit_count / 64, 8), edit_count / 256);
    return static_cast<std::uint32_t>(std::bit_floor(std::clamp<std::size_t>(lanes, 1, 256)));
}

} // namespace

LinkTable::Rewiring::Rewiring(LinkTable& table, std::size_t edit_count)
    : table_(table), edits_(edit_count), buckets_(2 * edit_count), lanes_(lanes_for(edit_count)) {}

/// One last bucket takes the edits that have no part in a phase.
std::uint32_t LinkTable::Rewiring::bucket_of(Phase phase, std::uint32_t target) const noexcept {
    return target != not_found ? (phase * lanes_) + ((target / targets_per_stripe) & (lanes_ - 1)) : 2 * lanes_;
}

void LinkTable::Rewiring::set_nothing(std::uint32_t nth) noexcept {
    edits_[nth] = {{}, {}, not_found, not_found};
    buckets_[nth] = buckets_[edits_.size() + nth] = bucket_of(leaving, not_found);
}

inline LinkTable::Rewiring::Edit LinkTable::Rewiring::edit_of(Entity source, Entity target) const noexcept {
    const LinkId link = table_.list_of(source, as_source).first;
    return {source, target, link, link != not_found ? table_.entity(link, as_target).index : not_found};
}

void LinkTable::Rewiring::set_relate(std::uint32_t nth, Entity source, Entity target, Irregulars& irregulars) {
    const Edit edit = edit_of(source, target);
    edit.old_target == target.index ? set_nothing(nth) : set_edit(nth, edit, irregulars);
}

void LinkTable::Rewiring::set_unrelate(std::uint32_t nth, Entity source, Entity target, Irregulars& irregulars) {
    const Edit edit = edit_of(source, {});
    edit.old_target != target.index ? set_nothing(nth) : set_edit(nth, edit, irregulars);
}

void LinkTable::Rewiring::set_move(std::uint32_t nth, Entity source, Entity target, Irregulars& irregulars) {
    const Edit edit = edit_of(source, target);
    edit.link == not_found && !target ? set_nothing(nth) : set_edit(nth, edit, irregulars);
}

inline void LinkTable::Rewiring::set_edit(std::uint32_t nth, Edit edit, Irregulars& irregulars) {
    edits_[nth] = edit;
    buckets_[nth] = bucket_of(leaving, edit.old_target);
    buckets_[edits_.size() + nth] = bucket_of(joining, edit.target ? edit.target.index : not_found);
    if (edit.link == not_found || !edit.target || !table_.lists_[as_target].is_reserved(edit.target.index)) {
        irregulars.push_back(nth);
    }
}

void LinkTable::Rewiring::reserve(Irregulars irregulars, const LoopRunner& runner) {
    irregulars_ = std::move(irregulars);
    std::size_t needed = table_.size_;
    for (const std::uint32_t nth : irregulars_) {
        if (const Edit& edit = edits_[nth]; edit.target) {
            table_.lists_[as_source].reserve(edit.source.index);
            table_.lists_[as_target].reserve(edit.target.index);
            needed += edit.link == not_found ? 1 : 0;
        }
    }
    while (table_.links_.size() < needed) {
        table_.add_free_link();
    }
    sort_.sort(buckets_, (2 * std::size_t{lanes_}) + 1, runner);
}

void LinkTable::Rewiring::carry_out(const LoopRunner& runner) {
    table_.cycle_check_.drop_index();
    retargets_sorted_ = irregulars_.empty() && table_.sorted_[as_source].is_current();
    tell_sorted_links(as_target);
    if (!retargets_sorted_) {
        tell_sorted_links(as_source);
    }
    table_.linked_counts_[as_target] -= run_phase<leaving>(runner);
    begin_and_end_links();
    table_.linked_counts_[as_target] += run_phase<joining>(runner);
}

template <LinkTable::Rewiring::Phase Which>
std::size_t LinkTable::Rewiring::run_phase(const LoopRunner& runner) {
    constexpr std::size_t lead = 16;
    std::atomic<std::size_t> total = 0;
    runner.run(lanes_, [&](std::size_t lane) {
        const Indices starts = sort_.starts().subspan((std::size_t{Which} * lanes_) + lane, 2);
        const Indices order = sort_.order().subspan(starts[0], starts[1] - starts[0]);
        const auto edit_at = [&](std::size_t i) -> const Edit& { return edits_[order[i] - (Which * edits_.size())]; };
        std::size_t lists = 0;
        run_staggered(
            order.size(), lead, [&](std::size_t i) { fetch_whole(edit_at(i)); },
            [&](std::size_t i) { prefetch(Which, edit_at(i), 0); },
            [&](std::size_t i) { prefetch(Which, edit_at(i), 1); },
            [&](std::size_t i) {
                const Edit& edit = edit_at(i);
                const bool is_only_link = Which == leaving ? table_.delist(edit.link, as_target) : join(edit);
                lists += is_only_link ? 1 : 0;
            });
        total.fetch_add(lists, std::memory_order_relaxed);
    });
    return total;
}

/// It reads only what belongs to the edit's own lane.
inline void LinkTable::Rewiring::prefetch(Phase phase, const Edit& edit, unsigned level) const noexcept {
    if (level == 0) {
        table_.prefetch_link(edit.link);
        table_.lists_[as_target].prefetch(phase == leaving ? edit.old_target : edit.target.index);
    } else if (phase == leaving) {
        table_.prefetch_link(table_.previous(edit.link, as_target));
        table_.prefetch_link(table_.next(edit.link, as_target));
    } else {
        table_.prefetch_link(table_.list_of(edit.target, as_target).last);
        if (retargets_sorted_) {
            table_.sorted_[as_source].prefetch_for_retarget(edit.source.index);
        }
    }
}

bool LinkTable::Rewiring::join(const Edit& edit) noexcept {
    if (retargets_sorted_) {
        table_.sorted_[as_source].retarget(edit.source.index, edit.target.index);
    }
    table_.place_last(edit.link, as_target, edit.target);
    return table_.enlist(edit.link, as_target);
}

/// Their sources' end. The phases do the targets'.
void LinkTable::Rewiring::begin_and_end_links() noexcept {
    for (const std::uint32_t nth : irregulars_) {
        Edit& edit = edits_[nth];
        if (edit.link == not_found) {
            edit.link = table_.first_free_;
            table_.first_free_ = std::exchange(table_.links_[edit.link].next_in_chain, not_found);
            table_.place_last(edit.link, as_source, edit.source);
            table_.linked_counts_[as_source] += table_.enlist(edit.link, as_source) ? 1 : 0;
            table_.links_[edit.link].is_attached = true;
            ++table_.size_;
        } else if (!edit.target) {
            table_.linked_counts_[as_source] -= table_.delist(edit.link, as_source) ? 1 : 0;
            table_.links_[edit.link].is_attached = false;
            --table_.size_;
            table_.release(edit.link);
        }
    }
}

void LinkTable::Rewiring::tell_sorted_links(LinkEnd end) noexcept {
    SortedLinks& sorted = table_.sorted_[end];
    const auto note = [&](std::uint32_t source, std::uint32_t target, bool is_attached) {
        sorted.note(end == as_source ? source : target, end == as_source ? target : source, is_attached);
    };
    for (std::size_t nth = 0; nth < edits_.size() && sorted.is_followed(); ++nth) {
        const Edit& edit = edits_[nth];
        if (edit.old_target != not_found) {
            note(edit.source.index, edit.old_target, false);
        }
        if (edit.target) {
            note(edit.source.index, edit.target.index, true);
        }
    }
}

} // namespace shoal::detail
