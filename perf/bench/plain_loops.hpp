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

/// Each byte is read and written once, in one stream that the hardware prefetches.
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
