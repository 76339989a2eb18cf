#pragma once

// About the least that a frame can cost with one loop for each system. The rows lie in blocks of columns, as Shoal's
// do, but the compiler knows every address and nothing is looked up. All fields are floats.

#include "bench/plain_loops.hpp"

namespace shoal::bench {

using detail::block_rows;

template <class... Components>
class HandBlocks {
public:
    /// It copies the world's first `block_count` blocks, which are full.
    HandBlocks(const World& world, std::size_t block_count)
        : rows_(block_count * block_rows), blocks_(block_count + 2) {
        world.each([this, row = std::size_t{0}](const Components&... values) mutable {
            if (row < rows_) {
                (columns<Components>(row / block_rows).put(row % block_rows, values), ...);
            }
            ++row;
        });
    }

    /// A lone block stays in the first-level cache, and so is not prefetched.
    template <class... Bodies>
    void step(const Bodies&... bodies) {
        constexpr std::size_t lines =
            detail::divide_up(run_bytes / detail::cache_line, sizeof...(Bodies) * detail::strips_per_block);
        for (std::size_t block = 0; block * block_rows < rows_; ++block) {
            const auto* next = reinterpret_cast<const std::byte*>(&blocks_[block + 1]);
            if (rows_ == block_rows) {
                (run<0>(bodies, block, next, detail::arguments_of<Bodies>()), ...);
            } else {
                (run<lines>(bodies, block, next, detail::arguments_of<Bodies>()), ...);
            }
        }
    }

    [[nodiscard]] bool agrees_with(const World& world) {
        const auto value_in = [this]<class T>(std::type_identity<T>, std::size_t row) {
            return this->template columns<T>(row / block_rows).get(row % block_rows);
        };
        return starts_with<Components...>(world, rows_, value_in);
    }

private:
    template <class Component>
    struct alignas(detail::cache_line) Columns {
        [[nodiscard]] Component get(std::size_t row) const noexcept {
            Component value{};
            detail::visit_fields<Component>(value, [&](float& field, std::size_t i) { field = fields[i][row]; });
            return value;
        }
        void put(std::size_t row, const Component& value) noexcept {
            detail::visit_fields<Component>(value, [&](float field, std::size_t i) { fields[i][row] = field; });
        }

        std::array<std::array<float, block_rows>, detail::FieldsOf<Component>::count> fields{};
    };

    using Block = std::tuple<Columns<Components>...>;

    /// The next block is fetched in two runs side by side, which was faster than one or four.
    static constexpr std::size_t run_bytes = sizeof(Block) / 2;

    template <class Component>
    Columns<Component>& columns(std::size_t block) noexcept {
        return std::get<Columns<Component>>(blocks_[block]);
    }

    template <std::size_t Lines, class Body, class... Args>
    void run(const Body& body, std::size_t block, const std::byte*& next, detail::TypeList<Args...> /*arguments*/) {
        loop<Lines, Body, std::remove_reference_t<Args>...>(body, next, &columns<std::remove_cvref_t<Args>>(block)...);
        next += Lines * detail::strips_per_block * detail::cache_line;
    }

    /// It fetches `Lines` of each run before each strip.
    template <std::size_t Lines, class Body, class... Component>
    [[gnu::noinline, gnu::flatten]] SHOAL_DETAIL_FULL_WIDTH static void
    loop(Body body, const std::byte* next, Columns<std::remove_const_t<Component>>* __restrict... block) {
        for (std::size_t first = 0; first < block_rows; first += detail::strip_rows) {
            for (std::size_t line = 0; line != Lines; ++line, next += detail::cache_line) {
                __builtin_prefetch(next);
                __builtin_prefetch(next + run_bytes);
            }
            for (std::size_t row = first; row < first + detail::strip_rows; ++row) {
                [&](Component... values) {
                    body(values...);
                    ((std::is_const_v<Component> ? void() : block->put(row, values)), ...);
                }(block->get(row)...);
            }
        }
    }

    std::size_t rows_;
    /// With two spare ones, for the last prefetches.
    HugePageVector<Block> blocks_;
};

} // namespace shoal::bench
