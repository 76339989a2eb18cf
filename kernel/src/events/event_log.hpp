#pragma once

#include "storage/rows.hpp"
#include "storage/storage.hpp"
#include "support/value_arena.hpp"

namespace shoal::detail {

/// What a change will report once its rows have moved: its events, and its entries in the logs of removals. Events
/// must show values that the change displaces, so those are rescued from their rows first.
class EventLog {
public:
    struct Entry {
        /// A null `value` stands for the one in the entity's row.
        Occurrence event;
        /// The number of the command that caused it.
        std::uint32_t command;
    };

    /// The values of one component that an insert or a remove meets.
    struct Values {
        /// The old value is in the row, or in an earlier command of the batch, or there is none.
        ComponentRef in_row;
        const void* superseded = nullptr;
        /// The new value, if a later command keeps it from reaching the row.
        const void* brought = nullptr;
    };

    explicit EventLog(Storage& storage) noexcept : storage_(storage) {}

    void add(std::uint32_t command, const Occurrence& event) {
        Entry& entry = entries_.emplace_back();
        entry.event = event;
        entry.command = command;
    }
    void add_edit(std::uint32_t command, Edit edit, Entity entity, const BundlePart& part, const Values& values) {
        const bool has_listeners = storage_.listeners.listens_to(part.component);
        const void* old = values.superseded;
        // A destructor may read the world, so it too must wait until the rows have moved.
        if (values.in_row && (has_listeners || !part.type->is_trivial)) {
            rescues_.push_back({values.in_row, part.type, rescued_.allocate(part.type->size, part.type->alignment)});
            old = rescues_.back().place;
        }
        const bool had_value = values.in_row || old != nullptr;
        if (edit == Edit::insert && has_listeners) {
            const EventKind kind = had_value ? EventKind::replace : EventKind::add;
            add(command, {kind, part.component, entity, {}, values.brought, old});
        } else if (edit == Edit::remove && had_value) {
            if (has_listeners) {
                add(command, {EventKind::remove, part.component, entity, {}, old, nullptr});
            }
            if (RemovalLog* log = storage_.removal_logs.find(part.component)) {
                removals_.emplace_back(log, entity);
                log->reserve(storage_, removals_.size());
            }
        }
    }

    /// Rescues the values and logs the removals. It comes when nothing can fail any more, before any row changes.
    void commit() noexcept {
        for (const Rescue& rescue : rescues_) {
            take_value(rescue.from, *rescue.type, rescue.place);
        }
        for (const auto& [log, entity] : removals_) {
            log->add(entity, storage_.clock.now_tick());
        }
        is_committed_ = true;
    }

    /// Visits the entries in command order. They were added in at most two ascending runs.
    void visit_in_order(const std::invocable<Entry&> auto& visit) {
        const auto middle = std::ranges::is_sorted_until(entries_, {}, &Entry::command);
        for (auto first = entries_.begin(), second = middle; first != middle || second != entries_.end();) {
            const bool takes_second = first == middle || (second != entries_.end() && second->command < first->command);
            visit(takes_second ? *second++ : *first++);
        }
    }
    [[nodiscard]] std::span<Entry> entries() noexcept { return {entries_.data(), entries_.size()}; }

    /// Destroys the rescued values.
    void clear() noexcept {
        for (const Rescue& rescue : rescues_) {
            if (is_committed_ && !rescue.type->is_trivial) {
                rescue.type->destroy(rescue.place);
            }
        }
        if (!rescues_.empty()) {
            rescued_.clear();
        }
        is_committed_ = false;
        entries_.clear();
        rescues_.clear();
        removals_.clear();
    }
    /// It comes after `clear`.
    void free_memory() noexcept {
        entries_ = std::vector<Entry>();
        rescues_ = std::vector<Rescue>();
        removals_ = std::vector<std::pair<RemovalLog*, Entity>>();
        rescued_ = {};
    }

private:
    struct Rescue {
        ComponentRef from;
        const TypeInfo* type;
        void* place;
    };

    Storage& storage_;
    std::vector<Entry> entries_;
    std::vector<Rescue> rescues_;
    std::vector<std::pair<RemovalLog*, Entity>> removals_;
    ValueArena rescued_;
    bool is_committed_ = false;
};

} // namespace shoal::detail
