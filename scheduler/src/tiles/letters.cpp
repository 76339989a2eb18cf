#include "letters.hpp"

#include "tiles/ghost_rows.hpp"

namespace shoal::detail {
namespace {

struct Envelope {
    /// A handle, or the key of an id.
    Entity address;
    std::uint32_t from;
    std::uint32_t sequence;
    std::uint32_t size;
};

/// Tells the directory that an entity has come to the tile that sends it, or with a null handle that it has gone.
struct Registration {
    Entity key;
    Entity handle;
};

/// Compares the tile's slots with what it has last reported. So a model that sends nothing by id pays nothing.
void report_changes(const TileSet& set, Tile& tile, std::map<std::uint32_t, std::vector<Registration>>& reports) {
    const Storage& storage = tile.storage();
    Directory& directory = tile.directory;
    if (std::exchange(directory.reported_version, storage.structure_version()) == storage.structure_version()) {
        return;
    }
    const auto report = [&](Entity key, Entity handle) {
        reports[static_cast<std::uint32_t>(number_of_key(key) % set.grid.size())].push_back({key, handle});
    };
    for (auto& [handle, key] : directory.reported) {
        if (handle && !storage.entities.is_alive(handle)) {
            report(key, handle = {});
        }
    }
    directory.reported.resize(storage.entities.slot_count());
    for (const Archetype* archetype : own_archetypes(storage)) {
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            if (const Entity handle = archetype->entity(row); !directory.reported[handle.index].first) {
                directory.reported[handle.index] = {handle, key_in_row(storage, *archetype, row)};
                report(directory.reported[handle.index].second, handle);
            }
        }
    }
}

class DirectoryView {
public:
    DirectoryView(Directory& directory, std::uint32_t tiles) noexcept : pages_(directory.pages), tiles_(tiles) {}

    void enter(const Registration& change, std::uint32_t from) {
        const std::uint64_t entry = number_of_key(change.key) / tiles_;
        Directory::Page& page = pages_[entry / page_size];
        Home& home = page.homes[entry % page_size];
        // The tile that an entity has moved to may have spoken first.
        if (change.handle || home.tile == from) {
            page.used += (change.handle ? 1 : 0) - (home.generation != 0 ? 1 : 0);
            home = {from, change.handle.index, change.handle.generation};
        }
        if (page.used == 0) {
            pages_.erase(entry / page_size);
        }
    }

    [[nodiscard]] const Home* find(Entity key) const {
        const std::uint64_t entry = number_of_key(key) / tiles_;
        const auto page = pages_.find(entry / page_size);
        const Home* const home = page != pages_.end() ? &page->second.homes[entry % page_size] : nullptr;
        return home != nullptr && home->generation != 0 ? home : nullptr;
    }

private:
    static constexpr std::size_t page_size = std::tuple_size_v<decltype(Directory::Page::homes)>;

    std::unordered_map<std::uint64_t, Directory::Page>& pages_;
    std::uint32_t tiles_;
};

void forward(const TileSet& set, Tile& tile, std::span<const Post::Arrival> arrivals, Post& forwarded) {
    DirectoryView directory(tile.directory, set.grid.size());
    std::vector<Unpacker> rests;
    for (const auto& [from, bytes] : arrivals) {
        for (const Registration& change : rests.emplace_back(bytes).list<Registration>()) {
            directory.enter(change, from);
        }
    }
    for (Unpacker& in : rests) {
        while (!in.empty()) {
            auto envelope = in.get<Envelope>();
            const ByteSpan contents = in.bytes(envelope.size);
            if (const Home* home = directory.find(envelope.address)) {
                envelope.address = {home->index, home->generation};
                Bytes& out = forwarded.to(tile, home->tile);
                put(out, envelope);
                put_bytes(out, contents);
            }
        }
    }
}

void open_letters(std::span<const Post::Arrival> arrivals, std::vector<Letter>& letters) {
    for (const Post::Arrival& arrival : arrivals) {
        for (Unpacker in(arrival.bytes); !in.empty();) {
            const auto envelope = in.get<Envelope>();
            letters.push_back({envelope.address, envelope.from, envelope.sequence, in.bytes(envelope.size)});
        }
    }
}

} // namespace

void Letters::add(const Tile& from, Entity recipient, FunctionRef<void(Bytes&)> write) {
    const Storage& storage = from.storage();
    if (!is_placeholder(recipient) && !storage.entities.is_alive(recipient)) {
        return;
    }
    const Home home = is_placeholder(recipient) ? Home{not_found, 0, 0} : home_of(storage, recipient);
    Entity address{home.index, home.generation};
    if (home.tile == not_found) {
        address = is_placeholder(recipient) ? key_of_id(id_at_address(recipient)) : key_of_entity(storage, recipient);
    }
    const std::size_t index = set_.index_of(from);
    Bytes& out = home.tile != not_found
                     ? direct_.to(from, home.tile)
                     : by_id_[index][static_cast<std::uint32_t>(number_of_key(address) % set_.grid.size())];
    extend(out, sizeof(Envelope));
    const std::size_t start = out.size();
    write(out);
    if (out.size() - start > UINT32_MAX) {
        throw Error("one message or command for another tile has over 4 GiB, which is the limit");
    }
    const Envelope envelope{address, from.number(), sent_[index]++, static_cast<std::uint32_t>(out.size() - start)};
    std::memcpy(&out[start - sizeof(Envelope)], &envelope, sizeof(Envelope));
}

void Letters::deliver(bool is_parallel, FunctionRef<void(Tile&, std::span<const Letter>)> receive) {
    double needs_directory = std::ranges::any_of(by_id_, [](const auto& sent) { return !sent.empty(); }) ? 1 : 0;
    direct_.deliver({&needs_directory, 1});

    Post forwarded(set_);
    if (needs_directory != 0) {
        Post to_directory(set_);
        set_.for_each(true, [&](Tile& tile) {
            std::map<std::uint32_t, std::vector<Registration>> reports;
            report_changes(set_, tile, reports);
            std::map<std::uint32_t, Bytes>& letters = by_id_[set_.index_of(tile)];
            std::ranges::for_each(letters, [&](const auto& bound) { reports.try_emplace(bound.first); });
            for (const auto& [keeper, changes] : reports) {
                put_list(to_directory.to(tile, keeper), changes);
                put_bytes(to_directory.to(tile, keeper), std::exchange(letters[keeper], {}));
            }
        });
        to_directory.deliver();
        set_.for_each(true, [&](Tile& tile) { forward(set_, tile, to_directory.arrivals(tile), forwarded); });
        forwarded.deliver();
    }

    set_.for_each(is_parallel, [&](Tile& tile) {
        std::vector<Letter> letters;
        open_letters(direct_.arrivals(tile), letters);
        open_letters(forwarded.arrivals(tile), letters);
        if (!forwarded.arrivals(tile).empty()) {
            std::ranges::sort(letters, {}, [](const Letter& letter) {
                return (std::uint64_t{letter.from} << 32U) | letter.sequence;
            });
        }
        if (!letters.empty()) {
            receive(tile, letters);
        }
    });
}

} // namespace shoal::detail
