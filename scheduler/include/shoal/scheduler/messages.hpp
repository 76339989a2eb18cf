#pragma once

// How one entity writes to another without a race: the recipient reads its messages and writes to itself.

#include <shoal/scheduler/detail/delivery.hpp>
#include <shoal/scheduler/detail/stateful_parameter.hpp>

#include <iterator>
#include <memory>
#include <vector>

namespace shoal {
namespace detail {

/// What one block sent. On cache lines of its own, since neighbours fill on other threads.
template <Value M>
struct alignas(cache_line) SentMessages {
    /// Keeps `bool` out of std::vector's specialisation.
    struct Slot {
        M message;
    };

    std::vector<Entity> recipients;
    std::vector<Slot> messages;
    /// The last run that visited this block. If that is not the present one, these messages are stale.
    std::uint64_t run = 0;

    void begin_run(std::uint64_t number) noexcept {
        // One burst must not hold its memory for good.
        constexpr std::size_t always_kept = 64;
        if (messages.capacity() > std::max(always_kept, 8 * messages.size())) {
            *this = {};
        }
        recipients.clear();
        messages.clear();
        run = number;
    }
};

} // namespace detail

/// Sends messages of type M. Every system with an `Inbox<M>` gets each of them once, the next time it runs.
template <detail::Value M>
class Outbox {
public:
    void send(Entity recipient, M message) const {
        detail::refuse_placeholder(recipient);
        add(recipient, message);
    }

    /// To an entity in any tile, however far away.
    void send(GlobalId recipient, M message) const {
        add(is_in_tile_ ? detail::address_of_id(recipient) : detail::key_of_id(recipient), message);
    }

private:
    friend Parameter<Outbox>;

    Outbox(detail::SentMessages<M>& sent, const detail::BlockState& block, bool is_in_tile) noexcept
        : sent_(&sent), block_(&block), is_in_tile_(is_in_tile) {}

    void add(Entity recipient, M& message) const {
        detail::refuse_parallel_loop(*block_, "Outbox");
        detail::reserve_more(sent_->recipients, 1);
        sent_->messages.push_back({std::move(message)});
        sent_->recipients.push_back(recipient);
    }

    detail::SentMessages<M>* sent_;
    const detail::BlockState* block_;
    bool is_in_tile_;
};

/// The messages sent to the row's entity since this system last ran, by sending system and then by sending row.
template <detail::Value M>
class Inbox {
public:
    class iterator { // NOLINT(readability-identifier-naming): the standard's name.
    public:
        using iterator_category = std::forward_iterator_tag;
        using value_type = M;
        using difference_type = std::ptrdiff_t;
        using pointer = const M*;
        using reference = const M&;

        iterator() = default;

        const M* operator->() const noexcept { return static_cast<const M*>(*position_); }
        const M& operator*() const noexcept { return *operator->(); }
        iterator& operator++() noexcept { return *this = iterator(position_ + 1); }
        iterator operator++(int) noexcept { return iterator(position_++); }
        friend bool operator==(iterator, iterator) = default;

    private:
        friend Inbox;

        explicit iterator(const void* const* position) noexcept : position_(position) {}

        const void* const* position_ = nullptr;
    };

    [[nodiscard]] iterator begin() const noexcept { return iterator(messages_.data()); }
    [[nodiscard]] iterator end() const noexcept { return iterator(messages_.data() + messages_.size()); }
    [[nodiscard]] std::size_t size() const noexcept { return messages_.size(); }
    [[nodiscard]] bool empty() const noexcept { return messages_.empty(); }

private:
    friend Parameter<Inbox>;

    explicit Inbox(std::span<const void* const> messages) noexcept : messages_(messages) {}

    std::span<const void* const> messages_;
};

template <detail::Value M>
struct Parameter<Outbox<M>> : ParameterBase {
    static constexpr bool writes = true;
    static constexpr bool detail_needs_schedule = true;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static void declare(SystemAccess access) {
        access.detail_uses().add({&detail::type_info_of<M>, detail::Scope::message, true});
    }
    void attach(SystemContext context) { sender_.attach(context.detail_state(), detail::type_info_of<M>); }
    void begin(SystemContext context) {
        // Once every reader is done with the last run's memory, using it again spares one thread freeing it all.
        is_backed_up_ = kept_.use_count() > 1;
        sent_ = kept_.use_count() == 1 ? kept_ : std::make_shared<std::vector<Sent>>();
        sent_->resize(context.block_count());
        if constexpr (std::is_trivially_destructible_v<M>) {
            kept_ = sent_;
        }
        ++run_;
    }
    [[nodiscard]] Outbox<M> open(BlockContext block) const noexcept {
        Sent& sent = (*sent_)[block.ordinal()];
        sent.begin_run(run_);
        return {sent, block.detail_state(), sender_.is_in_tile()};
    }
    static Outbox<M> fetch(Outbox<M> outbox, RowRange /*rows*/) noexcept { return outbox; }
    void end(SystemContext /*context*/) {
        const auto is_empty = [this](const Sent& sent) { return sent.run != run_ || sent.messages.empty(); };
        if (is_backed_up_ || !std::is_trivially_destructible_v<M>) {
            // It will not be used again, and may be kept for long.
            std::erase_if(*sent_, is_empty);
            sent_->shrink_to_fit();
        }
        const auto batch = std::make_shared<detail::MessageBatch>();
        for (const Sent& sent : *sent_) {
            if (!is_empty(sent)) {
                const auto* messages = reinterpret_cast<const std::byte*>(sent.messages.data());
                batch->runs.push_back({sent.recipients.data(), messages, sent.messages.size()});
                batch->bytes += detail::bytes_of_run(sent.messages.size(), sizeof(M));
            }
        }
        batch->memory = std::move(sent_);
        sender_.publish(batch);
    }
    void finish_step(bool succeeded) noexcept {
        sent_.reset();
        sender_.finish_step(succeeded);
    }

private:
    using Sent = detail::SentMessages<M>;

    detail::Sender sender_;
    std::shared_ptr<std::vector<Sent>> sent_;
    std::shared_ptr<std::vector<Sent>> kept_;
    std::uint64_t run_ = 0;
    bool is_backed_up_ = false;
};

template <detail::Value M>
struct Parameter<Inbox<M>> : detail::StatefulParameter {
    static constexpr bool visits_rows = true;
    static constexpr unsigned detail_forms = detail::row_form;

    static void declare(SystemAccess access) {
        StatefulParameter::declare(access);
        access.detail_uses().add({&detail::type_info_of<M>, detail::Scope::message, false});
    }
    void attach(SystemContext context) { delivery_.attach(context.detail_state(), detail::type_info_of<M>); }
    void begin(SystemContext /*context*/) { delivery_.route(); }
    [[nodiscard]] detail::Delivery::BlockMail open(BlockContext block) noexcept {
        return delivery_.open(block.ordinal());
    }
    static Inbox<M> fetch(const detail::Delivery::BlockMail& mail, RowRange rows) noexcept {
        return Inbox<M>(mail.of(rows.first));
    }
    void finish_step(bool succeeded) noexcept { delivery_.finish_step(succeeded); }

protected:
    detail::Delivery delivery_; // NOLINT(readability-identifier-naming)
};

} // namespace shoal
