#include "claims.hpp"

#include "post.hpp"
#include "tiles/ghost_rows.hpp"

namespace shoal::detail {
namespace {

struct Ruling {
    /// The target's handle in the tile that ruled, if it lives there and the claim has won.
    Entity handle;
    std::uint32_t is_won;
};

Mailbox& mailbox_of(const Tile& tile, const TypeInfo& claims, const System& reader) {
    Storage& storage = tile.storage();
    return storage.systems.channel(storage.types.find(claims)).mailboxes[{tile.core().name(), reader.name}];
}

/// A claim with no claimant has followed that to another tile, and is passed as null.
void for_each_bid(const Mailbox& mailbox, const std::invocable<const Bid*> auto& visit) {
    for (const auto& batch : mailbox.unread) {
        for (const MessageBatch::Run& run : batch->runs) {
            for (std::size_t nth = 0; nth < run.count; ++nth) {
                visit(run.recipients[nth] ? reinterpret_cast<const Bid*>(run.messages) + nth : nullptr);
            }
        }
    }
}

/// One contest of one reader.
class Settlement {
public:
    Settlement(TileSet& set, const System& reader, const Use& use)
        : set_(set), reader_(reader), use_(use), claims_(set), rulings_(set),
          knows_homes_(use.claims_entities && !set.team.any(std::ranges::any_of(set.tiles, [](const auto& tile) {
              return tile->has_stale_claims;
          }))) {}

    /// `stubs` is by the place of a tile on this rank, and counts those that earlier contests have made.
    void run(std::vector<std::size_t>& stubs) {
        set_.for_each(true, [this](Tile& tile) { send(tile); });
        claims_.deliver();
        set_.for_each(true, [this](Tile& tile) { rule(tile); });
        rulings_.deliver();
        set_.for_each(true, [&](Tile& tile) { receive(tile, stubs[set_.index_of(tile)]); });
    }

private:
    /// A claim that has won an entity which is not known to live in this tile.
    struct FarWin {
        Verdict* verdict;
        Home home;
    };

    [[nodiscard]] std::uint32_t arbiter_of(const Bid& bid) const noexcept {
        const auto [x, y, z] = bid.target;
        if (knows_homes_ && z < set_.grid.size()) {
            return z;
        }
        return static_cast<std::uint32_t>(mix_key(bits_of({x, y}), use_.claims_entities ? 0 : z) % set_.grid.size());
    }

    void send(Tile& tile) {
        for_each_bid(mailbox_of(tile, *use_.type, reader_), [&](const Bid* bid) {
            if (bid != nullptr) {
                Bid plain = *bid;
                plain.target[2] = use_.claims_entities ? 0 : plain.target[2];
                put(claims_.to(tile, arbiter_of(*bid)), plain);
            }
        });
    }

    void rule(Tile& tile) {
        const auto batch = std::make_shared<MessageBatch>();
        for (const Post::Arrival& arrival : claims_.arrivals(tile)) {
            batch->runs.push_back({nullptr, arrival.bytes.data(), arrival.bytes.size() / sizeof(Bid)});
        }
        Contest contest;
        const MessageQueue queue{batch};
        const std::span<const Verdict> verdicts(contest.settle(queue, *set_.executor), message_count(queue));

        std::vector<Entity> won;
        for (const Verdict& verdict : verdicts.first(knows_homes_ ? verdicts.size() : 0)) {
            verdict.is_won ? won.push_back({verdict.target[0], verdict.target[1]}) : void();
        }
        const std::vector<Entity> handles = find_keys(tile.storage(), own_archetypes(tile.storage()), won);
        auto verdict = verdicts.begin();
        auto handle = handles.begin();
        for (const Post::Arrival& arrival : claims_.arrivals(tile)) {
            Bytes& out = rulings_.to(tile, arrival.from);
            for (std::size_t left = arrival.bytes.size() / sizeof(Bid); left > 0; --left, ++verdict) {
                put(out, Ruling{verdict->is_won && knows_homes_ ? *handle++ : Entity{}, verdict->is_won ? 1U : 0U});
            }
        }
    }

    void receive(Tile& tile, std::size_t& stubs) const {
        std::map<std::uint32_t, Unpacker> rulings;
        for (const auto& [from, bytes] : rulings_.arrivals(tile)) {
            rulings.emplace(from, Unpacker(bytes));
        }
        const Mailbox& mailbox = mailbox_of(tile, *use_.type, reader_);
        const TypeId type = tile.storage().types.find(*use_.type);
        Buffer<Verdict>& verdicts = tile.verdicts[type];
        verdicts.assign(message_count(mailbox.unread), Verdict{});
        tile.state().verdicts[type] = verdicts.data();

        std::vector<FarWin> far;
        auto next = verdicts.begin();
        for_each_bid(mailbox, [&](const Bid* bid) {
            Verdict& verdict = *next++;
            if (bid == nullptr || tile.is_stand_in()) {
                return;
            }
            const std::uint32_t arbiter = arbiter_of(*bid);
            const auto [handle, is_won] = rulings.at(arbiter).get<Ruling>();
            verdict = {bid->target, is_won != 0};
            if (handle && arbiter == tile.number()) {
                verdict.target = {handle.index, handle.generation, 0};
            } else if (verdict.is_won && use_.claims_entities) {
                far.push_back({&verdict, {handle ? arbiter : not_found, handle.index, handle.generation}});
            }
        });
        find_handles(tile, far, stubs);
    }

    /// A winner must get the same handle that the reader's indices give. Any other target gets a ghost of its own.
    void find_handles(const Tile& tile, std::span<const FarWin> wins, std::size_t& stubs) const {
        Storage& storage = tile.storage();
        std::vector<const Archetype*> known = knows_homes_ ? std::vector<const Archetype*>() : own_archetypes(storage);
        for (const Use& use : reader_.routine->uses().list) {
            for (const TypeInfo* tag :
                 is_source(*use.type) ? use.type->tiling().ghost_tags : decltype(Tiling::ghost_tags){}) {
                for (const std::uint32_t rank :
                     storage.archetypes.ranks_with(tag != nullptr ? storage.types.find(*tag) : not_found)) {
                    known.push_back(storage.archetypes.in_storage_order()[rank]);
                }
            }
        }
        std::vector<Entity> keys(wins.size());
        std::ranges::transform(wins, keys.begin(), [](const FarWin& win) {
            return Entity{win.verdict->target[0], win.verdict->target[1]};
        });
        std::vector<Entity> handles = find_keys(storage, known, keys);

        Archetype& ghosts = ghost_archetype(storage, {});
        resize_ghosts(storage, ghosts, stubs + std::ranges::count(handles, Entity{}));
        for (std::size_t nth = 0; nth < wins.size(); ++nth) {
            if (!handles[nth]) {
                key_in_row(storage, ghosts, stubs) = keys[nth];
                home_in_row(storage, ghosts, stubs) = wins[nth].home;
                handles[nth] = ghosts.entity(stubs++);
            }
            wins[nth].verdict->target = {handles[nth].index, handles[nth].generation, 0};
        }
    }

    TileSet& set_;
    const System& reader_;
    const Use& use_;
    Post claims_;
    Post rulings_;
    bool knows_homes_;
};

} // namespace

ClaimTarget target_in_tile(const Storage& tile, Entity target) {
    if (!tile.entities.is_alive(target)) {
        throw_bad_claim("on an entity that is not alive, since tiles no longer know which it was");
    }
    const Entity key = key_of_entity(tile, target);
    return {key.index, key.generation, home_of(tile, target).tile};
}

const Verdict* verdicts_in_tile(const Storage& tile, const TypeInfo& claims) {
    return static_cast<const Verdict*>(tile.tile->verdicts.at(tile.types.find(claims)));
}

void settle_claims(TileSet& set, const System& reader) {
    std::vector<std::size_t> stubs(set.tiles.size());
    for (const Use& use : reader.routine->uses().list) {
        if (use.is_claim && !use.writes) {
            Settlement(set, reader, use).run(stubs);
        }
    }
}

} // namespace shoal::detail
