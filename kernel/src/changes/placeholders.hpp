#pragma once

#include <shoal/kernel/detail/changes/command_buffer.hpp>

#include <unordered_map>

namespace shoal::detail {

/// Turns the placeholders of a batch's spawns into real handles, as its commands are resolved in order.
class Placeholders {
public:
    /// A buffer numbers its placeholders from 0.
    void add_spawn(Entity placeholder, Entity entity) {
        if (placeholder.index == 0) {
            buffers_.push_back({placeholder.generation, spawned_.size()});
        }
        spawned_.push_back(entity);
    }

    /// Throws for a placeholder that no earlier command of the batch gave out.
    [[nodiscard]] Entity real(Entity entity) { return is_placeholder(entity) ? look_up(entity) : entity; }
    void rewrite_fields(const Command& command);

private:
    struct Spawns {
        std::uint32_t generation;
        /// Where they start in `spawned_`.
        std::size_t first;
    };

    Entity look_up(Entity placeholder);
    std::size_t buffer_of(Entity placeholder);

    Buffer<Entity> spawned_;
    /// Those with spawns.
    std::vector<Spawns> buffers_;
    std::unordered_map<std::uint32_t, std::size_t> buffer_indices_;
    std::size_t indexed_buffers_ = 0;
};

} // namespace shoal::detail
