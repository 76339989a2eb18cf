#pragma once

// Vector arithmetic for the scenarios' laws. It works alike on numbers and on batches of them.

#include <concepts>

namespace shoal::scenarios {

template <class Number>
struct Vec3 {
    Number x, y, z;

    friend Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    friend Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
    friend Vec3 operator*(const Number& scale, const Vec3& v) { return {scale * v.x, scale * v.y, scale * v.z}; }
    friend Number dot(const Vec3& a, const Vec3& b) { return (a.x * b.x) + (a.y * b.y) + (a.z * b.z); }
    friend Vec3 cross(const Vec3& a, const Vec3& b) {
        return {(a.y * b.z) - (a.z * b.y), (a.z * b.x) - (a.x * b.z), (a.x * b.y) - (a.y * b.x)};
    }
};

/// A component, or its lanes, with the members x, y and z.
template <class T>
concept Xyz = requires(T value) { value.x + value.y + value.z; };

template <Xyz T>
Vec3<decltype(T::x)> vec(const T& value) {
    return {value.x, value.y, value.z};
}

template <Xyz T>
void assign(T& value, const Vec3<decltype(T::x)>& from) {
    value.x = from.x;
    value.y = from.y;
    value.z = from.z;
}

} // namespace shoal::scenarios
