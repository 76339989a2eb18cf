// Whether a new link would close a loop.

#include "link_cut_forest.hpp"
#include "topological_order.hpp"

#include <shoal/kernel/error.hpp>

#include <unordered_set>

namespace shoal::detail {
namespace {

/// A search of up to this many steps costs less than keeping an index.
constexpr std::size_t short_search = 16;

/// A depth-first search from one entity for another, one link at a time.
class LinkSearch {
public:
    LinkSearch(const LinkTable& table, LinkEnd end, Entity start, Entity goal)
        : table_(table), end_(end), goal_(goal), next_(table.list_of(start, end).first) {}

    [[nodiscard]] bool is_exhausted() const noexcept { return next_ == not_found; }

    /// True if this step reaches the goal.
    bool step(const DyingTest& is_dying) {
        const Entity reached = table_.entity(next_, opposite(end_));
        next_ = table_.next(next_, end_);
        // An exclusive relation is a forest, where no entity is reached twice.
        const LinkId deeper = table_.list_of(reached, end_).first;
        if (deeper != not_found && !is_dying(reached) && (table_.rules().exclusive || seen_.insert(reached).second)) {
            if (next_ != not_found) {
                postponed_.push_back(next_);
            }
            next_ = deeper;
        } else if (next_ == not_found && !postponed_.empty()) {
            next_ = postponed_.back();
            postponed_.pop_back();
        }
        return reached == goal_;
    }

private:
    const LinkTable& table_;
    LinkEnd end_;
    Entity goal_;
    LinkId next_;
    std::vector<LinkId> postponed_;
    std::unordered_set<Entity> seen_;
};

/// Most forests are shallow, and there the way up is all that needs reading.
bool has_root_nearby(const LinkTable& table, Entity source, Entity target) noexcept {
    constexpr int short_climb = 4;
    Entity above = target;
    for (int step = 0; step < short_climb && above != source; ++step) {
        const LinkId link = table.list_of(above, as_source).first;
        if (link == not_found) {
            return true;
        }
        above = table.entity(link, as_target);
    }
    return false;
}

} // namespace

CycleCheck::CycleCheck() noexcept = default;
CycleCheck::~CycleCheck() = default;

inline bool CycleCheck::closes_loop(const LinkTable& table, Entity source, Entity target, const DyingTest& is_dying) {
    if (!forest_ && table.rules().exclusive && has_root_nearby(table, source, target)) [[likely]] {
        return false;
    }
    if (searched_ > table.id_count()) {
        build_index(table, is_dying);
    }
    if (order_) {
        return !order_->admit(source, target, is_dying);
    }
    return forest_ ? ask_forest(table, source, target, is_dying)
                   : search(table, source, target, is_dying, SIZE_MAX) == true;
}

/// It searches from both ends in turn, so that the smaller side bounds the cost.
std::optional<bool> CycleCheck::search(const LinkTable& table, Entity source, Entity target, const DyingTest& is_dying,
                                       std::size_t most_steps) {
    LinkSearch up(table, as_source, target, source);
    LinkSearch down(table, as_target, source, target);
    for (std::size_t steps = 0; !up.is_exhausted() && !down.is_exhausted(); ++steps) {
        if (steps == most_steps) {
            return std::nullopt;
        }
        searched_ += steps < short_search ? 0 : 1;
        if (up.step(is_dying) || (!up.is_exhausted() && down.step(is_dying))) {
            return true;
        }
    }
    return source == target;
}

bool CycleCheck::ask_forest(const LinkTable& table, Entity source, Entity target, const DyingTest& is_dying) {
    forest_->reserve(source.index);
    forest_->reserve(target.index);
    if (search(table, source, target, is_dying, short_search) == std::nullopt) {
        edits_left_ = table.id_count();
    }
    if (!forest_->is_ancestor(source.index, target.index)) {
        return false;
    }
    // The forest learns of the dying only here, where one of them keeps a loop from closing.
    for (Entity above = target; is_dying.may_pass() && above != source;
         above = table.entity(table.list_of(above, as_source).first, as_target)) {
        if (is_dying(above)) {
            forest_->cut(above.index);
            return false;
        }
    }
    return true;
}

[[gnu::noinline]] void CycleCheck::build_index(const LinkTable& table, const DyingTest& is_dying) {
    if (table.rules().exclusive) {
        OwningPointer<LinkCutForest> forest = make_owned<LinkCutForest>();
        table.for_each([&](LinkId link) {
            const Entity source = table.entity(link, as_source);
            const Entity target = table.entity(link, as_target);
            forest->reserve(source.index);
            forest->reserve(target.index);
            if (!is_dying(source)) {
                forest->link(source.index, target.index);
            }
        });
        forest_ = std::move(forest);
        edits_left_ = table.id_count();
    } else {
        order_ = make_owned<TopologicalOrder>(table, is_dying);
    }
    searched_ = 0;
}

void CycleCheck::edit_forest(Entity source, Entity target, bool is_attached) noexcept {
    if (edits_left_-- == 0) {
        drop_index();
    } else if (is_attached) {
        forest_->link(source.index, target.index);
    } else {
        forest_->cut(source.index);
    }
}

void CycleCheck::drop_index() noexcept {
    forest_ = {};
    order_ = {};
}

void LinkTable::prefetch_climb(Entity target, unsigned level) const noexcept {
    if (level == 0) {
        prefetch_list(target, as_source);
    } else if (const LinkId link = list_of(target, as_source).first; level == 1) {
        prefetch_link(link);
    } else if (link != not_found) {
        prefetch_list(entity(link, as_target), as_source);
    }
}

void LinkTable::refuse_cycle(Entity source, Entity target, const DyingTest& is_dying) {
    try {
        if (!cycle_check_.closes_loop(*this, source, target, is_dying)) {
            return;
        }
        throw Error("can't relate entity " + to_string(source) + " to " + to_string(target) + " by " + name_of(*type_) +
                    ", which is acyclic: that would close a cycle, so first unrelate one of the links that lead back");
    } catch (...) {
        if (is_dying.may_pass()) {
            cycle_check_.drop_index(); // The batch fails, so the dying live on, and it may have left them out.
        }
        throw;
    }
}

} // namespace shoal::detail
