#pragma once

// The batch pipeline, which is the one way in which queued commands reach a world. The commands are numbered in merge
// order, and the result is that of carrying them out one by one, with the deaths last. The stages are:
//
//  1. scan      parallel  Checks each command's target, and lists the commands that depend on their order.
//  2. sequence  serial    Carries those out in order: placeholders, deaths and their cascades, links and resources.
//  3. chain     parallel  Buckets inserts and removes by entity, and links each entity's into a chain.
//  4. resolve   parallel  Follows each chain along the archetype edges, which gives one move for each entity.
//  5. plan      serial    Lists events and sparse edits, gives each move its row, and takes all memory.
//  6. move      parallel  Moves the rows and writes the values. From here on the batch can't be undone.
//  7. announce  serial    Fires the events in command order.
//  8. bury      parallel  Removes the dying.
//
// A stage's work follows the number of commands that it concerns, and never the size of the world.

#include "command_buffer.hpp"
#include "events/event_log.hpp"
#include "placeholders.hpp"
#include "row_mover.hpp"
#include "storage/rows.hpp"

namespace shoal::detail {

struct ChangeState;

class Batch {
public:
    Batch(Storage& storage, ChangeState& state) noexcept : storage_(storage), state_(state) {}

    /// All or nothing, unless memory runs out once events have begun to fire. It needs a `ChangeScope`.
    void apply(QueuedBuffers buffers, const LoopRunner& runner);

private:
    enum class RowAction : std::uint8_t { none, spawn, spawn_resource, insert, remove };

    /// What one command does to the row of one entity.
    struct RowEdit {
        RowAction action = RowAction::none;
        /// Where the entity is before the batch, unless it is born in it.
        Place place{};
        Entity entity;
        /// The numbers of the same entity's commands before and after this one, or `not_found`.
        std::uint32_t previous = not_found;
        std::uint32_t next = not_found;
        BundleInfo* bundle = nullptr;
        std::byte* values = nullptr;

        /// By member, since g++ builds a whole one on the stack and then waits to read it back.
        void start(RowAction what, Place where, Entity whose, BundleInfo* types, std::byte* brought) noexcept {
            action = what;
            place = where;
            entity = whose;
            previous = next = not_found;
            bundle = types;
            values = brought;
        }
        [[nodiscard]] bool is_birth() const noexcept {
            return action == RowAction::spawn || action == RowAction::spawn_resource;
        }
    };

    /// A command that the serial stage must see.
    struct OrderedCommand {
        /// Null for a despawn of a real handle, which is all in `target`.
        const Command* command;
        Entity target;
        std::uint32_t number;
        /// The index of its buffer.
        std::uint32_t buffer;
    };

    /// One task's `items_per_task` consecutive commands. Neighbours are written on other threads.
    struct alignas(cache_line) CommandRange {
        /// The buffer that holds its first command, and that command's index there.
        std::uint32_t buffer = 0;
        std::uint32_t first = 0;
        std::uint32_t skipped_commands = 0;
        std::uint32_t inserts_and_removes = 0;
        /// Some of its moves need an archetype edge that the world doesn't have yet.
        bool has_new_edges = false;
    };

    /// An entry of the hash table from an entity's index to its latest command so far.
    struct ChainEnd {
        std::uint32_t index = not_found;
        std::uint32_t command = not_found;
    };

    struct SparseEdit {
        const BundlePart* part;
        Entity entity;
        /// Null if the value is removed.
        std::byte* values;
        bool is_new;
    };

    /// The working memory, which is kept from batch to batch. Only a large batch gives it back.
    struct Scratch {
        /// By task.
        std::vector<CommandRange> ranges;
        /// By the command's number.
        Buffer<RowEdit> edits;
        /// By the same number, the index of the entity whose chain the command belongs to, or `not_found`.
        Buffer<std::uint32_t> chain_keys;
        TaskLists<OrderedCommand> ordered;
        /// The commands for `plan_effects`, which may have events, log entries, sparse values or destructors to run.
        TaskLists<std::uint32_t> with_effects;
        /// By bucket.
        std::vector<Buffer<ChainEnd>> chain_ends;
        std::vector<SparseEdit> sparse_edits;
        std::vector<std::pair<LinkTable*, LinkEdit>> link_edits;
    };

    // batch.cpp
    void start(QueuedBuffers buffers);
    void scan(std::size_t task, QueuedBuffers buffers);
    [[nodiscard]] bool scan_spawn(const Command& command, std::uint32_t number) noexcept;
    [[nodiscard]] bool scan_command(const Command& command, std::uint32_t number, CommandRange& range) noexcept;
    void note_removal_from_clone(const OrderedCommand& ordered, Entity root, Entity other);
    void start_edit(std::uint32_t number, const RowEdit& edit) noexcept;
    void move_rows(const LoopRunner& runner);
    void give_keys() noexcept;
    void announce();
    void end(bool is_committed) noexcept;

    // batch_sequence.cpp
    void sequence();
    void carry_out(const OrderedCommand& ordered);
    void despawn(Entity entity, std::uint32_t number);
    void edit_components(const Command& command, Entity target, const OrderedCommand& ordered);
    void edit_resource(const Command& command, std::uint32_t number);
    void edit_link(const Command& command, Entity source, Entity target, std::uint32_t number);

    // batch_chains.cpp
    void chain(std::size_t bucket, std::size_t bucket_count);
    void resolve(std::size_t task);
    template <bool AddsEdges>
    [[nodiscard]] std::uint32_t final_archetype(const RowMove& move);
    void add_new_edges();
    void plan_effects(std::uint32_t number);
    void reserve_sparse_values();
    template <bool IsTrivial>
    void write_row(const RowMove& move) const noexcept;
    template <bool IsTrivial>
    void write_values(const RowMove& move, const Archetype* source, const Archetype& target,
                      const Row& row) const noexcept;
    void write_rows(const LoopRunner& runner);
    /// The nearest command on the same entity, going by `link`, whose bundle has the component. Null if none has.
    [[nodiscard]] const RowEdit* find_mention(const RowEdit& from, std::uint32_t RowEdit::* link,
                                              TypeId component) const noexcept;
    [[nodiscard]] bool was_removed_before(const RowEdit& edit, TypeId component) const noexcept;

    Storage& storage_;
    ChangeState& state_;
    Scratch scratch_;
    Births births_{storage_.entities};
    /// The resources' holders before the batch, for undoing it.
    std::vector<std::pair<TypeId, Entity>> old_holders_;
    /// By type, how many values its sparse set gains.
    std::vector<std::uint32_t> sparse_arrivals_;
    std::size_t command_count_ = 0;
    std::size_t inserts_and_removes_ = 0;
    std::atomic<std::size_t> skipped_commands_ = 0;
    MemoryPolicy memory_policy_;
};

} // namespace shoal::detail
