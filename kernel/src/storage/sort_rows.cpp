#include "storage.hpp"

#include <shoal/kernel/detail/support/bucket_sort.hpp>

#include <algorithm>
#include <bit>

namespace shoal::detail {
namespace {

constexpr std::size_t rows_per_task = 32 * block_rows;

struct SortKeys {
    Buffer<std::uint64_t> values;
    /// The bits in which any two keys differ.
    std::uint64_t varying_bits = 0;
};

SortKeys read_all_keys(const Archetype& archetype, TypeId component, KeyReader read_keys, const LoopRunner& runner) {
    SortKeys keys{Buffer<std::uint64_t>(archetype.size())};
    std::vector<std::uint64_t> varying(archetype.block_count());
    runner.run(archetype.block_count(), [&](std::size_t block) {
        const auto first = static_cast<std::uint32_t>(block * block_rows);
        const std::span<std::uint64_t> values = std::span(keys.values).subspan(first, archetype.rows_in(block));
        read_keys({&archetype, archetype.first_column(component), first}, values);
        std::uint64_t bits = 0;
        for (const std::uint64_t value : values) {
            bits |= value ^ values.front();
        }
        varying[block] = bits;
    });
    for (std::size_t block = 0; block < varying.size(); ++block) {
        keys.varying_bits |= varying[block] | (keys.values[block * block_rows] ^ keys.values.front());
    }
    return keys;
}

/// A radix sort over the varying bits alone, so that keys such as cell numbers take one pass. Empty if all are equal.
Buffer<std::uint32_t> sorted_order(const SortKeys& keys, const LoopRunner& runner) {
    const std::size_t count = keys.values.size();
    const int widest_digit = std::clamp(static_cast<int>(std::bit_width(count)) + 1, 8, 24);
    Buffer<std::uint32_t> order;
    Buffer<std::uint32_t> digits;
    BucketSort sorter;
    for (std::uint64_t unsorted = keys.varying_bits; unsorted != 0;) {
        const int shift = std::countr_zero(unsorted);
        const int width = std::min(widest_digit, static_cast<int>(std::bit_width(unsorted)) - shift);
        const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
        unsorted &= ~(mask << shift);

        const auto row_at = [&](std::size_t i) { return order.empty() ? static_cast<std::uint32_t>(i) : order[i]; };
        resize_for_overwrite(digits, count);
        run_in_pieces(runner, count, rows_per_task, [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                digits[i] = static_cast<std::uint32_t>((keys.values[row_at(i)] >> shift) & mask);
            }
        });
        sorter.sort(digits, mask + 1, runner);
        run_in_pieces(runner, count, rows_per_task, [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                digits[i] = row_at(sorter.order()[i]);
            }
        });
        order.swap(digits);
    }
    return order;
}

void apply_order(Storage& storage, Archetype& archetype, std::span<const std::uint32_t> order,
                 const LoopRunner& runner) {
    archetype.permute(order, runner);
    storage.note_change_in(archetype);
    run_in_pieces(runner, order.size(), rows_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t row = first; row < last; ++row) {
            storage.entities.move(archetype.entity(row), archetype.place_of(row));
        }
    });
}

} // namespace

void sort_rows(Storage& storage, const TypeInfo& type, KeyReader read_keys, const LoopRunner& runner) {
    storage.refuse_if_frozen("sort rows");
    storage.note_side_change();
    const Storage::Freeze freeze(storage);
    const ResourceTable::Moving moving(storage);
    const TypeId component = storage.types.find(type);

    // Every key is read before any row moves, so a key function that throws changes nothing.
    std::vector<std::pair<Archetype*, Buffer<std::uint32_t>>> orders;
    for (const std::uint32_t rank : storage.archetypes.ranks_with(component)) {
        if (Archetype* archetype = storage.archetypes.in_storage_order()[rank];
            archetype->size() > 1 && !storage.holds_ghosts(*archetype)) {
            orders.emplace_back(archetype,
                                sorted_order(read_all_keys(*archetype, component, read_keys, runner), runner));
        }
    }
    for (const auto& [archetype, order] : orders) {
        if (!order.empty()) {
            apply_order(storage, *archetype, order, runner);
        }
    }
}

} // namespace shoal::detail
