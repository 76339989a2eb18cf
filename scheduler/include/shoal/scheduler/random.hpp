#pragma once

// Random numbers as a system's parameter.

#include <shoal/kernel/global_id.hpp>
#include <shoal/kernel/lanes.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/detail/stateful_parameter.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace shoal {
namespace detail {

/// The key of one run of one system.
class RunKey {
public:
    /// Comes before each run.
    void renew(SystemContext context) {
        const RunState& run = context.detail_state();
        if (const std::uint64_t seed = context.world().seed(); seed_ != seed) {
            // A seed gives the default schedule the same numbers in every release.
            system_key_ = mix_key(run.key.schedule == "main" ? seed : mix_key(~seed, run.key.schedule), run.key.system);
            seed_ = seed;
        }
        key_ = mix_key(system_key_, run.runs);
    }
    [[nodiscard]] std::uint64_t get() const noexcept { return key_; }

private:
    std::optional<std::uint64_t> seed_;
    std::uint64_t system_key_ = 0;
    std::uint64_t key_ = 0;
};

class RandomParameter : public StatefulParameter {
public:
    struct Cursor {
        std::uint64_t key;
        const Entity* row_keys;

        [[nodiscard]] Random stream_of(std::size_t row) const noexcept {
            return random_stream(key, bits_of(row_keys[row]));
        }
    };

    static constexpr bool detail_is_order_free = true;

    static void declare(SystemAccess access) {
        StatefulParameter::declare(access);
        // A second one would draw the same numbers, and is refused as an alias.
        access.detail_uses().add({&type_info_of<Random>, Scope::own_state, true});
    }
    void begin(SystemContext context) {
        key_.renew(context);
        row_keys_.begin(context.detail_state());
    }
    [[nodiscard]] std::uint64_t run_key() const noexcept { return key_.get(); }
    [[nodiscard]] Cursor open(BlockContext block) const noexcept {
        return {key_.get(), row_keys_.of(block.detail_state())};
    }

private:
    RunKey key_;
    RowKeys row_keys_;
};

} // namespace detail

/// In chunk form the stream is that of the first row, so use `keyed` with each row's entity.
template <>
struct Parameter<const Random&> : detail::RandomParameter {
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;
    static constexpr bool detail_fetches_early = true;

    static Random fetch(const Cursor& cursor, RowRange rows) noexcept {
        return rows.detail_cell.is_cell ? detail::random_stream(cursor.key, rows.detail_cell.number)
                                        : cursor.stream_of(rows.first);
    }
};

template <>
struct Parameter<Random> : Parameter<const Random&> {
    static void declare(SystemAccess access) {
        Parameter<const Random&>::declare(access);
        access.detail_uses().advances_random = true;
    }
};

inline namespace SHOAL_DETAIL_ISA {

/// `Random` for the lanes form: each lane draws from the stream that its row would have in row form.
template <detail::FloatOrDouble Real>
class RandomLanes {
public:
    /// As with `Random`, a copy must be spelled out.
    explicit RandomLanes(const RandomLanes&) noexcept = default;
    template <class Implicit = void>
    RandomLanes(const RandomLanes& other) noexcept : RandomLanes(other) {
        detail::refuse_implicit_copy<Implicit>();
    }
    RandomLanes(RandomLanes&&) noexcept = default;
    RandomLanes& operator=(const RandomLanes&) noexcept = default;
    RandomLanes& operator=(RandomLanes&&) noexcept = default;
    ~RandomLanes() = default;

    /// In [0, 1).
    Batch<Real> uniform() noexcept {
        return draw([](Random& stream) { return stream.uniform<Real>(); });
    }
    /// In [low, high).
    Batch<Real> uniform(Real low, Real high) noexcept {
        return draw([=](Random& stream) { return stream.uniform(low, high); });
    }
    /// Mean 0 and variance 1.
    Batch<Real> normal() noexcept {
        return draw([](Random& stream) { return stream.normal<Real>(); });
    }

private:
    friend Parameter<RandomLanes>;

    static constexpr std::size_t width = Batch<Real>::size;

    template <std::size_t... Lane>
    RandomLanes(const detail::RandomParameter::Cursor& cursor, RowRange rows,
                std::index_sequence<Lane...> /*lanes*/) noexcept
        : streams_{cursor.stream_of(rows.row_in(Lane))...} {}

    Batch<Real> draw(const auto& distribution) noexcept {
        detail::LaneArray<Real> values;
        for (std::size_t lane = 0; lane < width; ++lane) {
            values[lane] = distribution(streams_[lane]);
        }
        return Batch<Real>::load_unaligned(values.data());
    }

    std::array<Random, width> streams_;
};

} // namespace SHOAL_DETAIL_ISA

template <detail::FloatOrDouble Real>
struct Parameter<RandomLanes<Real>> : detail::RandomParameter {
    static constexpr unsigned detail_forms = detail::lanes_form;
    static constexpr std::size_t detail_lane_count = Batch<Real>::size;

    static RandomLanes<Real> fetch(const Cursor& cursor, RowRange rows) noexcept {
        return {cursor, rows, std::make_index_sequence<detail_lane_count>{}};
    }
};

} // namespace shoal
