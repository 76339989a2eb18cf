#pragma once

// What a frame costs without Shoal. The peers get the same bodies, the same flags and the same kind of memory.

#include <shoal/kernel.hpp>

#include <cmath>
#include <tuple>

namespace shoal::bench {

template <class T>
using HugePageVector = detail::Buffer<T>;

/// Within rounding, since the compiler fuses multiplies and adds differently in different loops.
template <class Component>
bool is_close(const Component& a, const Component& b) {
    bool close = true;
    detail::visit_fields<Component>(a, b, [&close](double x, double y, std::size_t) {
        close = close && std::abs(x - y) <= 1e-4 * (1 + std::abs(x));
    });
    return close;
}

/// Whether the world has at least `rows` rows, and each is close to `value_in(type, row)`.
template <class... Components>
bool starts_with(const World& world, std::size_t rows, const auto& value_in) {
    std::size_t row = 0;
    bool agrees = true;
    world.each([&](const Components&... values) {
        agrees = agrees && (row >= rows || (is_close(values, value_in(std::type_identity<Components>{}, row)) && ...));
        ++row;
    });
    return agrees && row >= rows;
}

/// One array of structs per component, and one loop per system.
template <class... Components>
class PlainLoops {
public:
    static constexpr std::size_t entity_bytes = (sizeof(Components) + ...);

    explicit PlainLoops(const World& world) {
        world.each([this](const Components&... values) { (array<Components>().push_back(values), ...); });
    }

    template <class... Bodies>
    void step(const Bodies&... bodies) {
        (run(bodies, detail::arguments_of<Bodies>()), ...);
    }

    [[nodiscard]] bool agrees_with(const World& world) {
        const auto value_in = [this]<class T>(std::type_identity<T>, std::size_t row) {
            return this->template array<T>()[row];
        };
        const std::size_t rows = std::get<0>(arrays_).size();
        return world.count<Components...>() == rows && starts_with<Components...>(world, rows, value_in);
    }

private:
    template <class Component>
    HugePageVector<Component>& array() noexcept {
        return std::get<HugePageVector<Component>>(arrays_);
    }

    template <class Body, class... Args>
    void run(const Body& body, detail::TypeList<Args...> /*arguments*/) {
        loop(body, std::get<0>(arrays_).size(), array<std::remove_cvref_t<Args>>().data()...);
    }

    template <class Body, class... Component>
    [[gnu::noinline, gnu::flatten]] static void loop(Body body, std::size_t count, Component* __restrict... arrays) {
        for (std::size_t i = 0; i < count; ++i) {
            body(arrays[i]...);
        }
    }

    std::tuple<HugePageVector<Components>...> arrays_;
};

/// What the bodies' arithmetic costs alone: one loop per system over the columns of a single block, which stays in the
/// first-level cache. All fields are floats.
template <class... Components>
class OneBlock {
public:
    static constexpr std::size_t rows = detail::block_rows;

    explicit OneBlock(const World& world) {
        world.each([this, row = std::size_t{0}](const Components&... values) mutable {
            if (row < rows) {
                (columns<Components>().put(row, values), ...);
            }
            ++row;
        });
    }

    template <class... Bodies>
    void step(const Bodies&... bodies) {
        (run(bodies, detail::arguments_of<Bodies>()), ...);
    }

    [[nodiscard]] bool agrees_with(const World& world) {
        const auto value_in = [this]<class T>(std::type_identity<T>, std::size_t row) {
            return this->template columns<T>().get(row);
        };
        return starts_with<Components...>(world, rows, value_in);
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

        std::array<std::array<float, rows>, detail::FieldsOf<Component>::count> fields{};
    };

    template <class Component>
    Columns<Component>& columns() noexcept {
        return std::get<Columns<Component>>(columns_);
    }

    template <class Body, class... Args>
    void run(const Body& body, detail::TypeList<Args...> /*arguments*/) {
        loop<Body, std::remove_reference_t<Args>...>(body, &columns<std::remove_cvref_t<Args>>()...);
    }

    template <class Body, class... Component>
    [[gnu::noinline, gnu::flatten]] SHOAL_DETAIL_FULL_WIDTH static void
    loop(Body body, Columns<std::remove_const_t<Component>>* __restrict... block) {
        for (std::size_t row = 0; row < rows; ++row) {
            [&](Component... values) {
                body(values...);
                ((std::is_const_v<Component> ? void() : block->put(row, values)), ...);
            }(block->get(row)...);
        }
    }

    std::tuple<Columns<Components>...> columns_;
};

/// About the least that any frame can cost: each byte is read and written once.
class StreamingPass {
public:
    explicit StreamingPass(std::size_t bytes) : values_(bytes / sizeof(float), 1.0F) {}

    [[gnu::noinline]] void step() {
        for (float& value : values_) {
            value = 3 - value;
        }
    }

    [[nodiscard]] bool holds_only(float value) const {
        return std::ranges::count(values_, value) == std::ssize(values_);
    }

private:
    HugePageVector<float> values_;
};

} // namespace shoal::bench
