#include "message_index.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/scheduler/detail/delivery.hpp>

#include <algorithm>
#include <numeric>

namespace shoal::detail {

void Delivery::attach(const RunState& run, const TypeInfo& type) {
    run_ = &run;
    type_ = &type;
    channel_ = &run.storage->systems.channel(run.storage->types.add(type));
    const auto waiting = channel_->mailboxes.find(SystemKey{});
    mailbox_ =
        &channel_->mailboxes.try_emplace(run.key, waiting != channel_->mailboxes.end() ? waiting->second : Mailbox{})
             .first->second;
    filter_ = std::make_shared<RowFilter>(run.uses->filter);
    mailbox_->filter = filter_;
}

void Delivery::refuse_unvisited_resource(Entity recipient, Location location) const {
    const Storage& storage = *run_->storage;
    const auto may_visit = [&](const std::pair<const SystemKey, Mailbox>& reader) {
        const std::shared_ptr<const RowFilter> filter = reader.second.filter.lock();
        return filter != nullptr ? filter->admits_resource(storage, recipient) : !reader.first.system.empty();
    };
    if (std::ranges::any_of(channel_->mailboxes, may_visit)) {
        return;
    }
    const std::span<const TypeId> components = storage.archetypes[location.archetype].components();
    const auto own =
        std::ranges::find(components, recipient, [&](TypeId type) { return storage.resource_entity(type); });
    const std::string name = own != components.end() ? name_of(storage.types[*own]) : "T";
    throw Error("a " + name_of(*type_) + " was sent to the resource " + name + ", which neither system \"" +
                run_->key.system + "\" nor any other reader visits, since an Inbox belongs to a row: take `" + name +
                "&` or With<" + name + "> in place of Res or ResMut");
}

const MessageQueue& Delivery::take_unread() {
    if (mailbox_->missed != 0) {
        has_reported_loss_ = true;
        throw_missed_backlog(run_->key, mailbox_->missed, "messages of type " + name_of(*type_));
    }
    batches_ = mailbox_->unread;
    if (message_count(batches_) >= not_found) {
        throw Error("system \"" + run_->key.system + "\" has over four billion unread messages: run it more often");
    }
    if (run_->is_in_tile) {
        mailbox_->mark_read(batches_); // Or they would follow a recipient that migrates later in this step.
    }
    return batches_;
}

void Delivery::route_taken(const std::byte* replacements, std::size_t size_of_each) {
    const RunState& run = *run_;
    const MessageIndex index(batches_);
    resize_for_overwrite(blocks_, index.size());
    resize_for_overwrite(letters_, index.size());
    resize_for_overwrite(by_row_, index.size());
    if (index.size() == 0) {
        return;
    }

    const std::size_t message_size = type_->size;
    const auto undeliverable = static_cast<std::uint32_t>(run.match->block_count());
    constexpr auto rows = static_cast<std::uint32_t>(block_rows);
    const auto address = [&](std::size_t number, const MessageBatch::Run& sent, std::size_t i) {
        const Location location = run.storage->entities.find(sent.recipients[i]);
        const MatchedArchetype* matched = location ? run.match->find(*run.storage, location.archetype) : nullptr;
        if (matched == nullptr) {
            if (location && run.storage->holds_resources(run.storage->archetypes[location.archetype])) [[unlikely]] {
                refuse_unvisited_resource(sent.recipients[i], location);
            }
            blocks_[number] = undeliverable;
            return;
        }
        blocks_[number] = static_cast<std::uint32_t>(matched->first_block) + (location.row / rows);
        letters_[number] = {replacements != nullptr ? replacements + (number * size_of_each)
                                                    : sent.messages + (i * message_size),
                            location.row % rows};
    };
    run_in_pieces(*run.runner, index.size(), messages_per_task,
                  [&](std::size_t first, std::size_t last) { index.visit(first, last, address); });
    by_block_.sort(blocks_, std::size_t{undeliverable} + 1, *run.runner);
}

void Delivery::finish_step(bool succeeded) noexcept {
    if (std::exchange(has_reported_loss_, false)) {
        mailbox_->missed = 0;
    }
    if (succeeded) {
        mailbox_->mark_read(batches_);
    }
    batches_.clear();
}

Delivery::BlockMail Delivery::open(std::size_t block_ordinal) noexcept {
    BlockMail mail{};
    if (letters_.empty()) {
        return mail;
    }
    const std::uint32_t first = by_block_.starts()[block_ordinal];
    const auto numbers = by_block_.order().subspan(first, by_block_.starts()[block_ordinal + 1] - first);
    if (numbers.empty()) {
        return mail;
    }
    // Counted two places up, so that after the sum and the scatter each row's start is in its own place.
    for (const std::uint32_t number : numbers) {
        ++mail.starts[letters_[number].row_in_block + 2];
    }
    std::partial_sum(mail.starts.begin(), mail.starts.end(), mail.starts.begin());
    for (const std::uint32_t number : numbers) {
        by_row_[first + mail.starts[letters_[number].row_in_block + 1]++] = letters_[number].message;
    }
    mail.messages = &by_row_[first];
    return mail;
}

void Sender::attach(const RunState& run, const TypeInfo& type) {
    run_ = &run;
    type_ = &type;
    channel_ = &run.storage->systems.channel(run.storage->types.add(type));
}

void Sender::publish(const std::shared_ptr<MessageBatch>& batch) {
    if (batch->runs.empty()) {
        return;
    }
    if (run_->is_in_tile) {
        if (!run_->uses->visits_rows && !run_->uses->visits_cells && !speaks_for_all(*run_->storage)) {
            return;
        }
        channel_->unrouted = batch;
    }
    if (channel_->mailboxes.empty() && !channel_->is_closed) {
        channel_->mailboxes.try_emplace(SystemKey{});
    }
    // What the messages own takes a pass to find, so it counts only once a reader has let a step's go unread.
    const auto is_behind = [](const std::pair<const SystemKey, Mailbox>& reader) {
        return reader.second.bytes > reader.second.bytes_in_step + reader.second.most_in_step;
    };
    if (!type_->is_trivial && std::ranges::any_of(channel_->mailboxes, is_behind)) {
        for (const MessageBatch::Run& run : batch->runs) {
            for (std::size_t i = 0; i < run.count; ++i) {
                batch->bytes += owned_bytes(type_->schema(), run.messages + (i * type_->size));
            }
        }
    }
    sent_in_step_ = batch;
    for (auto& [reader, mailbox] : channel_->mailboxes) {
        mailbox.add(batch);
    }
}

void Sender::finish_step(bool succeeded) noexcept {
    const std::shared_ptr<const MessageBatch> sent = std::exchange(sent_in_step_, {}).lock();
    if (!succeeded && sent != nullptr) {
        for (auto& [reader, mailbox] : channel_->mailboxes) {
            mailbox.bytes -= std::erase(mailbox.unread, sent) * sent->bytes;
        }
    }
}

} // namespace shoal::detail
