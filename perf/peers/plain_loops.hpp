#pragma once

// A frame with no library: the same system bodies, each in a loop of its own over plain arrays.

#include "peers/system_body.hpp"

#include <array>
#include <functional>
#include <tuple>

namespace shoal::bench {

/// One array of structs for each component.
template <std::size_t Rows, class... Components>
class ArraysOfStructs {
public:
    template <class Component>
    [[nodiscard]] Component load(std::size_t row) const noexcept {
        return std::get<Array<Component>>(arrays_).values[row];
    }
    template <class Component>
    void store(std::size_t row, const Component& value) noexcept {
        std::get<Array<Component>>(arrays_).values[row] = value;
    }
    template <class Body>
    [[nodiscard]] std::function<void()> system(Body body) {
        return [this, body] { run(body, parameters_of(&Body::operator())); };
    }

private:
    template <class Body, class... Types>
    [[gnu::noinline]] void run(const Body& body, Parameters<Types&...> /*parameters*/) {
        for_each_row(body, Rows, std::get<Array<std::remove_const_t<Types>>>(arrays_).values.data()...);
    }

    template <class Component>
    struct alignas(64) Array {
        std::array<Component, Rows> values;
    };

    std::tuple<Array<Components>...> arrays_;
};

/// One array for each field. A component is two or three floats.
template <std::size_t Rows, class... Components>
class ArraysOfFields {
public:
    template <class Component>
    [[nodiscard]] Component load(std::size_t row) const noexcept {
        return std::apply([row](const auto&... columns) { return Component{columns[row]...}; },
                          std::get<Fields<Component>>(fields_).columns);
    }
    template <class Component>
    void store(std::size_t row, const Component& value) noexcept {
        auto& columns = std::get<Fields<Component>>(fields_).columns;
        if constexpr (sizeof value == 2 * sizeof(float)) {
            const auto [a, b] = value;
            std::tie(columns[0][row], columns[1][row]) = std::tuple{a, b};
        } else {
            const auto [a, b, c] = value;
            std::tie(columns[0][row], columns[1][row], columns[2][row]) = std::tuple{a, b, c};
        }
    }
    template <class Body>
    [[nodiscard]] std::function<void()> system(Body body) {
        return [this, body] { run(body, parameters_of(&Body::operator())); };
    }

private:
    template <class Body, class... Types>
    [[gnu::noinline, gnu::flatten]] void run(const Body& body, Parameters<Types&...> /*parameters*/) {
        for (std::size_t row = 0; row < Rows; ++row) {
            [&](Types... values) {
                body(values...);
                (store_if_written(row, values), ...);
            }(load<std::remove_const_t<Types>>(row)...);
        }
    }

    /// A cache line of padding keeps one row's fields out of the same cache set.
    using Column = std::array<float, Rows + 16>;

    template <class Component>
    struct alignas(64) Fields {
        std::array<Column, sizeof(Component) / sizeof(float)> columns;
    };

    template <class Component>
    void store_if_written(std::size_t row, Component& value) noexcept {
        if constexpr (!std::is_const_v<Component>) {
            store(row, value);
        }
    }

    std::tuple<Fields<Components>...> fields_;
};

} // namespace shoal::bench
