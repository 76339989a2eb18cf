#pragma once

#include "edits.hpp"
#include "events/dispatcher.hpp"
#include "row_mover.hpp"

namespace shoal::detail {

/// The entities that die in one batch or direct call. They are listed first, and keep their rows and links until all
/// events have fired. So a listener always finds its entity, and having listeners changes neither ids nor rows.
/// The calls come in the order in which they are declared here.
class Deaths {
public:
    struct Death {
        Entity entity;
        /// The number of the command that caused it.
        std::uint32_t command;
        /// Listeners, logs of removals, sparse sets or links may concern it. Set by `locate`.
        bool is_in_side_tables = false;
    };

    Deaths(Storage& storage, RowMover& mover) noexcept : storage_(storage), mover_(mover) {}

    [[nodiscard]] bool contains(Entity entity) const noexcept { return dying_.contains(entity.index); }
    [[nodiscard]] std::span<const Death> list() const noexcept { return {list_.data(), list_.size()}; }

    /// The entity may be born in this batch.
    void add(Entity entity, std::uint32_t command) {
        list_.push_back({entity, command});
        dying_.insert(entity.index);
    }
    /// Also adds all that its death takes along by a relation's rules.
    void add_with_dependants(Entity entity, std::uint32_t command) {
        add(entity, command);
        if ((storage_.entities.extras_of(entity) & links) != 0) [[unlikely]] {
            add_dependants();
        }
    }
    /// Adds every entity, in storage order.
    void add_all(bool with_resources);

    /// Finds their rows, once those of the living have moved.
    void locate(const LoopRunner& runner);
    /// Fires the events of the deaths that commands before this one caused, and that have not been announced yet.
    void announce_before(std::uint32_t command, Dispatcher& dispatcher);
    /// Removes them from the world, and empties the list.
    void bury(const LoopRunner& runner);
    void clear() noexcept;

    // For a caller that ends one entity by itself, which takes no other along.
    void announce(Entity entity, Dispatcher& dispatcher);
    void reserve(std::size_t count);
    /// Logs its removals, and drops its sparse values, links and observers.
    void leave_side_tables(Entity entity) noexcept;

private:
    /// A set of entity indices, with a bit for each.
    class IndexSet {
    public:
        [[nodiscard]] bool contains(std::uint32_t index) const noexcept {
            return index / 64 < words_.size() && ((words_[index / 64] >> (index % 64)) & 1U) != 0;
        }
        void insert(std::uint32_t index) {
            if (index / 64 >= words_.size()) [[unlikely]] {
                words_.resize((index / 64) + 1);
            }
            words_[index / 64] |= std::uint64_t{1} << (index % 64);
        }
        void erase(std::uint32_t index) noexcept {
            if (index / 64 < words_.size()) {
                words_[index / 64] &= ~(std::uint64_t{1} << (index % 64));
            }
        }

    private:
        std::vector<std::uint64_t> words_;
    };

    /// A step of the walk in `announce_children_first`.
    struct Visit {
        Entity entity;
        bool are_children_done;
    };

    void add_dependants();
    void announce_children_first(Entity entity, Dispatcher& dispatcher);

    Storage& storage_;
    RowMover& mover_;
    Buffer<Death> list_;
    IndexSet dying_;
    /// Those that the walk has reached, and those of them whose events have fired.
    IndexSet reached_;
    IndexSet announced_;
    std::vector<Visit> stack_;
    std::size_t next_to_announce_ = 0;
    bool has_walked_ = false;
    MemoryPolicy memory_policy_;
};

} // namespace shoal::detail
