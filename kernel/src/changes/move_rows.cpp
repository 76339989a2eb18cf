// Carries out a batch of row changes in two parallel passes. First each entity moves to a row past its new archetype's
// end, or dies. Then rows from each archetype's end fill the gaps. Within a pass no two moves touch the same row.

#include "gap_filler.hpp"
#include "row_changes.hpp"

namespace shoal::detail {
namespace {

/// Each misses the cache in every column of two rows.
constexpr std::size_t changes_per_task = 64;

/// What one archetype gains and loses.
struct Traffic {
    Archetype* archetype = nullptr;
    std::uint32_t arrivals = 0;
    std::vector<std::uint32_t> gaps;
};

class RowMover {
public:
    RowMover(Storage& storage, RowChanges& batch) : storage_(storage), batch_(batch) {}
    RowMover(const RowMover&) = delete;
    RowMover& operator=(const RowMover&) = delete;
    ~RowMover() {
        for (const Traffic& traffic : traffic_) {
            storage_.archetypes.batch_slot(traffic.archetype->index()) = not_found;
        }
    }

    /// Gives each change its row, and takes all the memory that the moves need.
    void plan() {
        for (RowChange& change : batch_.changes) {
            const bool has_row = change.birth == nullptr;
            if (has_row && change.from.archetype == change.to.archetype) {
                moves_in_parallel_ = moves_in_parallel_ && (change.first_value == not_found ||
                                                            storage_.archetypes[change.from.archetype].is_trivial());
                continue;
            }
            if (has_row) {
                traffic_of(change.from.archetype).gaps.push_back(change.from.row);
            }
            if (change.to.archetype != not_found) {
                Traffic& traffic = traffic_of(change.to.archetype);
                change.to.row = static_cast<std::uint32_t>(traffic.archetype->size()) + traffic.arrivals++;
            }
        }
        for (const Traffic& traffic : traffic_) {
            traffic.archetype->reserve(traffic.arrivals);
            filler_.plan(*traffic.archetype, traffic.archetype->size() + traffic.arrivals, traffic.gaps);
            moves_in_parallel_ = moves_in_parallel_ && traffic.archetype->is_trivial();
        }
    }

    void move(const LoopRunner& parallel) {
        // Users' constructors and destructors need not be thread-safe, and run in command order.
        const LoopRunner serial;
        const LoopRunner& runner = moves_in_parallel_ ? parallel : serial;
        run_in_pieces(runner, batch_.changes.size(), changes_per_task, [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                carry_out(batch_.changes[i]);
            }
        });
        filler_.fill(storage_.entities, runner);
        for (const Traffic& traffic : traffic_) {
            storage_.archetypes.append_rows(*traffic.archetype, traffic.arrivals);
            traffic.archetype->set_size(traffic.archetype->size() - traffic.gaps.size());
        }
    }

private:
    Traffic& traffic_of(std::uint32_t archetype) {
        std::uint32_t& index = storage_.archetypes.batch_slot(archetype);
        if (index == not_found) {
            traffic_.emplace_back().archetype = &storage_.archetypes[archetype];
            index = static_cast<std::uint32_t>(traffic_.size() - 1);
        }
        return traffic_[index];
    }

    void carry_out(const RowChange& change) const {
        const Archetype& source = storage_.archetypes[change.from.archetype];
        if (change.to.archetype == not_found) {
            source.destroy_row(change.from.row);
            return;
        }
        const Archetype& target = storage_.archetypes[change.to.archetype];
        if (change.birth != nullptr) {
            write_birth(change, target);
        } else if (&source != &target) {
            source.move_row(change.from.row, target, change.to.row);
        }
        for (std::uint32_t index = change.first_value; index != not_found; index = batch_.values[index].next) {
            const PendingValue& pending = batch_.values[index];
            const TypeId component = pending.component;
            if (target.has(component)) {
                target.write(component, storage_.types[component], change.to.row, pending.value, source.has(component));
                target.mark(component, change.to.row, storage_.clock.now(), pending.is_new);
                target.touch(change.to.row / block_rows);
            }
        }
        storage_.entities.move(change.entity, target.place_of(change.to.row));
    }

    void write_birth(const RowChange& change, const Archetype& target) const {
        const Bundle& bundle = *change.birth->bundle;
        target.entity(change.to.row) = change.entity;
        target.mark_born(change.to.row, 1, storage_.clock.now());
        for (std::size_t i = 0; i < bundle.types.size(); ++i) {
            const TypeId component = storage_.types.find(*bundle.types[i]);
            if (target.has(component)) {
                target.write(component, *bundle.types[i], change.to.row, change.birth->values + bundle.offsets[i],
                             false);
            }
        }
    }

    Storage& storage_;
    RowChanges& batch_;
    std::vector<Traffic> traffic_;
    GapFiller filler_;
    bool moves_in_parallel_ = true;
};

} // namespace

void move_rows(Storage& storage, RowChanges& batch, FunctionRef<void()> commit, const LoopRunner& runner) {
    RowMover mover(storage, batch);
    mover.plan();
    commit();
    mover.move(runner);
}

} // namespace shoal::detail
