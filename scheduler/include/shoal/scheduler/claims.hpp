#pragma once

// How entities that act at once compete for something that only one can have.

#include <shoal/scheduler/detail/contest.hpp>
#include <shoal/scheduler/messages.hpp>
#include <shoal/scheduler/random.hpp>

#include <optional>

namespace shoal {
namespace detail {

/// An entity, or a split type of up to three whole numbers of at most 32 bits, such as a cell.
template <class T>
concept Claimable = std::same_as<T, Entity> ||
                    (Split<T> && FieldsOf<T>::count <= 3 && FieldsOf<T>::one_type &&
                     std::integral<typename FieldsOf<T>::FirstField> && sizeof(typename FieldsOf<T>::FirstField) <= 4);

/// Snapshots know it by its full name.
template <Claimable Target, class Prize>
struct ClaimMessage {
    Bid bid;
};

template <Claimable Target>
ClaimTarget pack_target(const Target& target) {
    if constexpr (std::same_as<Target, Entity>) {
        refuse_placeholder(target);
        if (!target) [[unlikely]] {
            throw_bad_claim("on a null entity: test whether there is one first");
        }
        return {target.index, target.generation, 0};
    } else {
        ClaimTarget packed{};
        visit_fields<Target>(target, [&](auto field, std::size_t i) { packed[i] = static_cast<std::uint32_t>(field); });
        return packed;
    }
}

template <Claimable Target>
Target unpack_target(const ClaimTarget& packed) noexcept {
    if constexpr (std::same_as<Target, Entity>) {
        return {packed[0], packed[1]};
    } else {
        auto target = blank<Target>();
        visit_fields<Target>(target,
                             [&]<class Field>(Field& field, std::size_t i) { field = static_cast<Field>(packed[i]); });
        return target;
    }
}

} // namespace detail

/// Makes the row's entity claim an entity or a cell. `Prize` is any type, and keeps one contest apart from another.
template <detail::Claimable Target, class Prize = void>
class ClaimOn {
public:
    /// The lowest key wins. Among equal keys, each claim is as likely to.
    template <class Key = int>
        requires std::is_arithmetic_v<Key>
    void claim(const Target& target, Key given = 0) const {
        const auto key = static_cast<double>(given);
        if (std::isnan(key)) [[unlikely]] {
            detail::throw_bad_claim("whose key is NaN, since that can't be compared");
        }
        if (std::integral<Key> && std::abs(key) >= 0x1p53) [[unlikely]] {
            detail::throw_bad_claim("whose key is an integer of 2^53 or more, since keys are compared as doubles");
        }
        detail::ClaimTarget packed = detail::pack_target(target);
        std::uint64_t of_target = packed[2] * detail::golden_gamma;
        if constexpr (std::same_as<Target, Entity>) {
            packed = tile_ != nullptr ? detail::target_in_tile(*tile_, target) : packed;
        }
        of_target += (std::uint64_t{packed[0]} << 32U) | packed[1];
        const std::uint64_t lot = detail::mix_key(detail::mix_key(key_, detail::bits_of(row_key_)), of_target);
        outbox_.send(claimant_, {{key, static_cast<std::uint32_t>(lot), packed}});
    }

private:
    friend Parameter<ClaimOn>;

    using Message = detail::ClaimMessage<Target, Prize>;

    ClaimOn(Outbox<Message> outbox, Entity claimant, Entity row_key, std::uint64_t key,
            const detail::Storage* tile) noexcept
        : outbox_(outbox), claimant_(claimant), row_key_(row_key), key_(key), tile_(tile) {}

    Outbox<Message> outbox_;
    Entity claimant_;
    Entity row_key_;
    std::uint64_t key_;
    /// Null in a plain world.
    const detail::Storage* tile_;
};

/// What became of the claims that the row's entity has made since this system last ran, in their order.
template <detail::Claimable Target, class Prize = void>
class ClaimOutcome {
public:
    /// How many claims it made.
    [[nodiscard]] std::size_t size() const noexcept { return verdicts_.size(); }
    /// The target of its claim of this number, if there is one and it won.
    [[nodiscard]] std::optional<Target> won(std::size_t claim = 0) const noexcept {
        const auto* verdict = claim < size() ? static_cast<const detail::Verdict*>(verdicts_[claim]) : nullptr;
        return verdict != nullptr && verdict->is_won ? std::optional(detail::unpack_target<Target>(verdict->target))
                                                     : std::nullopt;
    }

private:
    friend Parameter<ClaimOutcome>;

    explicit ClaimOutcome(std::span<const void* const> verdicts) noexcept : verdicts_(verdicts) {}

    std::span<const void* const> verdicts_;
};

template <detail::Claimable Target, class Prize>
struct Parameter<ClaimOn<Target, Prize>> : public Parameter<Outbox<detail::ClaimMessage<Target, Prize>>> {
    using Message = detail::ClaimMessage<Target, Prize>;
    using Sending = Parameter<Outbox<Message>>;

public:
    struct Cursor {
        Outbox<Message> outbox;
        const Entity* entities;
        const Entity* row_keys;
    };

    static constexpr bool visits_rows = true;
    static constexpr unsigned detail_forms = detail::row_form;

    static void declare(SystemAccess access) {
        detail::StatefulParameter::declare(access);
        Sending::declare(access);
        access.detail_uses().list.back().is_claim = true;
    }
    void begin(SystemContext context) {
        key_.renew(context);
        row_keys_.begin(context.detail_state());
        tile_ = context.detail_state().is_in_tile ? context.detail_state().storage : nullptr;
        Sending::begin(context);
    }
    [[nodiscard]] Cursor open(BlockContext block) const noexcept {
        return {Sending::open(block), block.entities().data(), row_keys_.of(block.detail_state())};
    }
    [[nodiscard]] ClaimOn<Target, Prize> fetch(const Cursor& cursor, RowRange rows) const noexcept {
        return {cursor.outbox, cursor.entities[rows.first], cursor.row_keys[rows.first], key_.get(), tile_};
    }

private:
    detail::RunKey key_;
    detail::RowKeys row_keys_;
    const detail::Storage* tile_ = nullptr;
};

template <detail::Claimable Target, class Prize>
struct Parameter<ClaimOutcome<Target, Prize>> : public Parameter<Inbox<detail::ClaimMessage<Target, Prize>>> {
public:
    static void declare(SystemAccess access) {
        Parameter<Inbox<detail::ClaimMessage<Target, Prize>>>::declare(access);
        access.detail_uses().list.back().is_claim = true;
        access.detail_uses().list.back().claims_entities = std::same_as<Target, Entity>;
    }
    void begin(SystemContext context) {
        const detail::MessageQueue& claims = this->delivery_.take_unread();
        const detail::RunState& run = context.detail_state();
        const detail::Verdict* verdicts =
            run.is_in_tile
                ? detail::verdicts_in_tile(*run.storage, detail::type_info_of<detail::ClaimMessage<Target, Prize>>)
                : contest_.settle(claims, context.runner());
        this->delivery_.route_taken(reinterpret_cast<const std::byte*>(verdicts), sizeof(detail::Verdict));
    }
    static ClaimOutcome<Target, Prize> fetch(const detail::Delivery::BlockMail& mail, RowRange rows) noexcept {
        return ClaimOutcome<Target, Prize>(mail.of(rows.first));
    }

private:
    detail::Contest contest_;
};

} // namespace shoal
