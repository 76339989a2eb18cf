#pragma once

// Spawning constructs values in place, past the ends of their archetype and sparse sets, and then makes entities of
// those rows.

#include <shoal/kernel/detail/changes/structure.hpp>
#include <shoal/kernel/detail/storage/component_io.hpp>

#include <tuple>

namespace shoal::detail {

using BundleHome = ArchetypeTable::BundleHome;

template <class Make>
concept BundleMaker = std::invocable<Make&, std::size_t> && is_tuple<std::invoke_result_t<Make&, std::size_t>>;

/// Moves from `values`, one per type of the bundle.
Entity spawn(Storage& storage, const Bundle& bundle, std::span<void* const> values);

void check_id_count(std::size_t count, std::size_t ids);
const BundleHome& reserve_spawns(Storage& storage, const Bundle& bundle, std::size_t count);
/// Bulk spawning writes a stretch of this many rows while the stretch one block on is fetched.
inline constexpr std::size_t spawn_stretch = 32;
/// Fetches for the stretch that starts at the `nth` of `count` new rows.
void fetch_next_spawns(const BundleHome& home, std::size_t nth, std::size_t count) noexcept;
/// `ids` is empty or receives the handles.
void commit_spawns(Storage& storage, const BundleHome& home, std::size_t count, std::span<Entity> ids) noexcept;
void abandon_spawns(Storage& storage, const BundleHome& home, std::size_t count) noexcept;

/// Builds values of T in consecutive rows past the end, from the `first` on, as far as their stretch goes.
template <Value T>
class SpawnWriter {
public:
    SpawnWriter(const Storage& storage, const BundleHome& home, std::size_t place, std::size_t first) noexcept {
        const TypeId component = home.components[place];
        const Archetype& store = Sparse<T> ? storage.sparse_sets[component].values() : *home.archetype;
        const std::size_t row = store.size() + first;
        room_ = spawn_stretch - (row % spawn_stretch);
        [[maybe_unused]] const Column* columns = store.columns().data() + store.first_column(component);
        for (std::size_t field = 0; field < cells_.size(); ++field) {
            const std::size_t size = Whole<T> ? sizeof(T) : type_info_of<T>.fields[field].size;
            cells_[field] = store.block(row / block_rows) + columns[field].offset + ((row % block_rows) * size);
        }
    }

    [[nodiscard]] std::size_t room() const noexcept { return room_; }

    void construct([[maybe_unused]] std::size_t step, [[maybe_unused]] T& value) const noexcept {
        if constexpr (Whole<T>) {
            ::new (static_cast<void*>(reinterpret_cast<T*>(cells_.front()) + step)) T(std::move(value));
        } else if constexpr (Split<T>) {
            visit_fields<T>(value, [&]<class Field>(const Field& field, std::size_t index) {
                reinterpret_cast<Field*>(cells_[index])[step] = field;
            });
        }
    }

private:
    std::array<std::byte*, Whole<T> ? 1 : type_info_of<T>.fields.size()> cells_{};
    std::size_t room_;
};

/// Calls `write` with a `SpawnWriter` for each component.
template <Value... Components>
void with_spawn_writers([[maybe_unused]] const Storage& storage, [[maybe_unused]] const BundleHome& home,
                        [[maybe_unused]] std::size_t first, const auto& write) {
    [&]<std::size_t... Place>(std::index_sequence<Place...>) {
        write(SpawnWriter<Components>(storage, home, Place, first)...);
    }(std::index_sequence_for<Components...>{});
}

/// The long way. It takes copies, so that the shortcut's values can stay in registers.
template <Value... Components>
[[gnu::noinline]] Entity spawn_values(Storage& storage, Components... values) {
    const std::array<void*, sizeof...(Components)> addresses{std::addressof(values)...};
    return spawn(storage, BundleOf<Components...>::bundle, addresses);
}

template <BundleMaker Make, Value... Components>
void spawn_many(Storage& storage, std::size_t count, Make& make, std::span<Entity> ids,
                std::type_identity<std::tuple<Components...>> /*tuple*/) {
    constexpr const Bundle& bundle = BundleOf<Components...>::bundle;
    const BundleHome& home = reserve_spawns(storage, bundle, count);
    {
        const Storage::Freeze freeze(storage);
        std::size_t made = 0;
        const auto fill_stretch = [&](const SpawnWriter<Components>... writers) {
            const std::size_t rows = std::min({count - made, writers.room()...});
            for (std::size_t step = 0; step < rows; ++step, ++made) {
                const auto place = [&](Components&&... values) {
                    (refuse_placeholder_fields(values), ...);
                    (writers.construct(step, values), ...);
                };
                std::apply(place, make(made));
            }
        };
        try {
            while (made < count) {
                fetch_next_spawns(home, made, count);
                with_spawn_writers<Components...>(storage, home, made, fill_stretch);
            }
        } catch (...) {
            abandon_spawns(storage, home, made);
            throw;
        }
    }
    commit_spawns(storage, home, count, ids);
    if (is_watched(storage, bundle)) {
        announce_spawns(storage, bundle, count);
    }
}

} // namespace shoal::detail
