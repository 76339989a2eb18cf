// Whether a new link would close a loop.

#include <shoal/kernel/detail/link_table.hpp>
#include <shoal/kernel/error.hpp>

#include <unordered_set>

namespace shoal::detail {
namespace {

/// A depth-first search from one entity for another, one link at a time.
class LinkSearch {
public:
    LinkSearch(const LinkTable& table, LinkEnd end, Entity start, Entity goal)
        : table_(table), end_(end), goal_(goal), next_(table.list_of(start, end).first) {}

    [[nodiscard]] bool is_exhausted() const noexcept { return next_ == not_found; }

    /// True if this step reaches the goal.
    bool step(FunctionRef<bool(Entity)> is_dying) {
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

/// Searches from both ends in turn, so that the smaller side bounds the cost: a deep chain grows in linear time.
bool closes_loop(const LinkTable& table, Entity source, Entity target, FunctionRef<bool(Entity)> is_dying) {
    // Most forests are shallow, and there the way up is all that needs reading.
    constexpr int short_climb = 4;
    Entity above = target;
    for (int step = 0; table.rules().exclusive && step < short_climb && above != source; ++step) {
        const LinkId link = table.list_of(above, as_source).first;
        if (link == not_found) {
            return false;
        }
        above = table.entity(link, as_target);
    }
    LinkSearch up(table, as_source, target, source);
    LinkSearch down(table, as_target, source, target);
    while (!up.is_exhausted() && !down.is_exhausted()) {
        if (up.step(is_dying) || (!up.is_exhausted() && down.step(is_dying))) {
            return true;
        }
    }
    return source == target;
}

} // namespace

void LinkTable::prefetch_climb(Entity target, unsigned level) const noexcept {
    if (level == 0) {
        prefetch_list(target, as_source);
    } else if (const LinkId link = list_of(target, as_source).first; level == 1) {
        prefetch_link(link);
    } else if (link != not_found) {
        prefetch_list(entity(link, as_target), as_source);
    }
}

void LinkTable::refuse_cycle(Entity source, Entity target, FunctionRef<bool(Entity)> is_dying) const {
    if (rules_.acyclic && closes_loop(*this, source, target, is_dying)) {
        throw Error("can't relate entity " + to_string(source) + " to " + to_string(target) + " by " + name_of(*type_) +
                    ", which is acyclic: that would close a cycle, so first unrelate one of the links that lead back");
    }
}

} // namespace shoal::detail
