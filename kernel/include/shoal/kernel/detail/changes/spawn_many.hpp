#pragma once

// `spawn_many` constructs values in place, past the ends of their archetype and sparse sets, and then makes entities of
// those rows.

#include <shoal/kernel/detail/storage/component_io.hpp>

#include <optional>
#include <tuple>

namespace shoal::detail {

struct BundleInfo;

template <class Make>
concept BundleMaker = std::invocable<Make&, std::size_t> && is_tuple<std::invoke_result_t<Make&, std::size_t>>;

/// Rows are written in strips of this many, while the strip one block on is fetched.
inline constexpr std::size_t spawn_strip = 32;

/// The typed side of one call.
struct RowMaker {
    /// Spawns `count` rows from the `first` on in a world, and may be given room for their handles.
    FunctionRef<void(Storage&, std::size_t, std::size_t, std::optional<std::span<Entity>>)> spawn;
    /// Makes the values from the first up to the last, and drops them.
    FunctionRef<void(std::size_t, std::size_t)> skip;
};

/// It spawns all at once, unless it populates a `TiledWorld`.
void spawn_rows(Storage& world, const Bundle& bundle, std::size_t all, std::optional<std::span<Entity>> ids,
                const RowMaker& maker);

/// The untyped side of one run of rows. The world is frozen until `commit`, and without that the values are destroyed
/// again.
class BulkSpawn {
public:
    /// Takes all the memory. If there are `ids`, they will receive the handles.
    BulkSpawn(Storage& storage, const Bundle& bundle, std::size_t count, std::optional<std::span<Entity>> ids);
    BulkSpawn(const BulkSpawn&) = delete;
    BulkSpawn& operator=(const BulkSpawn&) = delete;
    ~BulkSpawn();

    /// Where the next value of the bundle's type of this index goes.
    [[nodiscard]] ComponentRef next_cells(std::size_t index) const noexcept;
    /// Comes before each strip.
    void prefetch() const noexcept;
    void commit();

    /// How many rows have all their values.
    std::size_t made = 0;

private:
    Storage& storage_;
    const BundleInfo* bundle_ = nullptr;
    std::size_t count_;
    std::span<Entity> ids_;
    bool is_committed_ = false;
};

/// Builds values of T in consecutive rows, as far as the strip of the first goes.
template <Value T>
class SpawnWriter {
public:
    explicit SpawnWriter(ComponentRef first) noexcept : room_(spawn_strip - (first.row % spawn_strip)) {
        for (std::size_t field = 0; field < cells_.size(); ++field) {
            cells_[field] = first.archetype->cell(first.archetype->columns()[first.column + field], first.row);
        }
    }

    [[nodiscard]] std::size_t room() const noexcept { return room_; }

    void construct(std::size_t step, T& value) const noexcept {
        const auto cell = [&]<class Cell>(std::type_identity<Cell>, std::size_t index) -> Cell& {
            return reinterpret_cast<Cell*>(cells_[index])[step];
        };
        construct_cells(cell, value);
    }

private:
    std::array<std::byte*, type_info_of<T>.column_count()> cells_{};
    std::size_t room_;
};

template <BundleMaker Make, Value... Components>
void spawn_run(Storage& storage, std::size_t offset, std::size_t count, Make& make,
               std::optional<std::span<Entity>> ids) {
    BulkSpawn spawn(storage, BundleOf<Components...>::bundle, count, ids);
    const auto fill_strip = [&](const SpawnWriter<Components>... writers) {
        const std::size_t first = spawn.made;
        const std::size_t start = offset + first;
        const std::size_t rows = std::min({count - first, writers.room()...});
        for (std::size_t step = 0; step < rows; ++step) {
            const auto place = [&](Components&&... values) {
                (refuse_placeholder_fields(values), ...);
                (writers.construct(step, values), ...);
            };
            std::apply(place, make(start + step));
            if constexpr (!BundleOf<Components...>::bundle.is_trivial) {
                ++spawn.made; // If `make` throws, exactly these must be destroyed.
            }
        }
        spawn.made = first + rows;
    };
    while (spawn.made < count) {
        spawn.prefetch();
        [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            fill_strip(SpawnWriter<Components>(spawn.next_cells(Index))...);
        }(std::index_sequence_for<Components...>{});
    }
    spawn.commit();
}

template <BundleMaker Make, Value... Components>
void spawn_many(Storage& storage, std::size_t all, Make& make, std::optional<std::span<Entity>> ids,
                std::type_identity<std::tuple<Components...>> /*tuple*/) {
    const auto spawn = [&make](Storage& target, std::size_t first, std::size_t count,
                               std::optional<std::span<Entity>> handles) {
        spawn_run<Make, Components...>(target, first, count, make, handles);
    };
    // `make` may keep state, so it is called for the rows of other ranks too.
    const auto skip = [&make](std::size_t first, std::size_t last) {
        for (; first < last; ++first) {
            static_cast<void>(make(first));
        }
    };
    spawn_rows(storage, BundleOf<Components...>::bundle, all, ids, {spawn, skip});
}

} // namespace shoal::detail
