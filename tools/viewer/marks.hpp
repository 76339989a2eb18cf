#pragma once

#include <shoal/kernel/detail/storage/entity_table.hpp>

#include <vector>

namespace shoal::harness {

/// The entities that a query has matched, at a byte for each slot of the world.
class Marks {
public:
    /// So many are drawn even if the sample lacks them.
    static constexpr std::size_t most_listed = 4096;

    explicit Marks(std::size_t slots) : stamps_(slots) {}

    /// Takes a live entity's index.
    void add(const detail::EntityTable& entities, std::uint32_t index) {
        if (stamps_[index] == 0) {
            const Entity entity = entities.entity_at(index);
            stamps_[index] = stamp_of(entity);
            if (++size_ <= most_listed) {
                first_.push_back(entity);
            }
        }
    }

    [[nodiscard]] bool has(Entity entity) const noexcept {
        return entity.index < stamps_.size() && stamps_[entity.index] == stamp_of(entity);
    }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    /// All of them if they are few, and otherwise none, since the first would crowd into one corner.
    [[nodiscard]] std::span<const Entity> listed() const noexcept {
        return std::span(first_).first(size_ <= most_listed ? size_ : 0);
    }

private:
    /// Tells a match from whoever has its slot after it has died.
    static std::uint8_t stamp_of(Entity entity) noexcept {
        return static_cast<std::uint8_t>((entity.generation % UINT8_MAX) + 1);
    }

    std::vector<std::uint8_t> stamps_;
    std::vector<Entity> first_;
    std::size_t size_ = 0;
};

} // namespace shoal::harness
