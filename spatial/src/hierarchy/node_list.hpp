#pragma once

// A small vector of tree nodes, for a node's children and for the members below it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace shoal::detail {

using NodeId = std::uint32_t;

/// It holds its first few nodes inline. Most lists have no more, so editing or reading one neither allocates nor waits
/// for a second cache line.
class NodeList {
public:
    NodeList() = default;
    NodeList(const NodeList& other) {
        resize_for_overwrite(other.size());
        std::ranges::copy(other, begin());
    }
    NodeList(NodeList&& other) noexcept { swap(other); }
    NodeList& operator=(NodeList other) noexcept {
        swap(other);
        return *this;
    }
    ~NodeList() {
        if (capacity_ > few) {
            delete[] room_.outside;
        }
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] const NodeId* begin() const noexcept { return capacity_ > few ? room_.outside : room_.inside.data(); }
    [[nodiscard]] NodeId* begin() noexcept { return capacity_ > few ? room_.outside : room_.inside.data(); }
    [[nodiscard]] const NodeId* end() const noexcept { return begin() + size_; }
    [[nodiscard]] const NodeId& operator[](std::size_t index) const noexcept { return begin()[index]; }
    [[nodiscard]] const NodeId& back() const noexcept { return end()[-1]; }

    void push_back(NodeId node) {
        if (size_ == capacity_) [[unlikely]] {
            grow(size_ + 1);
        }
        begin()[size_++] = node;
    }
    /// Moves the last node into the gap.
    void erase(std::size_t index) noexcept {
        begin()[index] = back();
        --size_;
    }
    void resize_for_overwrite(std::size_t size) {
        if (size > capacity_) [[unlikely]] {
            grow(size);
        }
        size_ = static_cast<std::uint32_t>(size);
    }

private:
    static constexpr std::uint32_t few = 4;

    union Room {
        std::array<NodeId, few> inside;
        NodeId* outside;
    };

    void grow(std::size_t least) {
        NodeList grown;
        const std::size_t capacity = std::clamp<std::size_t>(2 * size(), least, UINT32_MAX);
        grown.room_.outside = new NodeId[capacity];
        grown.capacity_ = static_cast<std::uint32_t>(capacity);
        grown.size_ = size_;
        std::ranges::copy(std::as_const(*this), grown.begin());
        swap(grown);
    }
    void swap(NodeList& other) noexcept {
        std::swap(room_, other.room_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    Room room_{};
    std::uint32_t size_ = 0;
    std::uint32_t capacity_ = few;
};

} // namespace shoal::detail
