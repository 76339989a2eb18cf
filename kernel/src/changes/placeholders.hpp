#pragma once

// `Commands::spawn` returns a placeholder: the number of the spawn within its buffer, under a generation that names the
// buffer. When a batch is applied, its births get the world's upcoming handles in command order.

#include "command_buffer.hpp"
#include "storage/entity_allocator.hpp"

#include <algorithm>
#include <unordered_map>

namespace shoal::detail {

/// Whether any `Entity` in the value is one that a queued spawn returned.
[[nodiscard]] bool holds_placeholder(const TypeInfo& type, const void* value) noexcept;

/// Whether any of a bundle's packed values holds a placeholder.
[[nodiscard]] inline bool holds_placeholder(const Bundle& bundle, const std::byte* values) noexcept {
    for (std::size_t i = 0; bundle.has_entity_fields && i < bundle.types.size(); ++i) {
        if (holds_placeholder(*bundle.types[i], values + bundle.offsets[i])) {
            return true;
        }
    }
    return false;
}

/// Replaces each entity in a bundle's packed values by what `real` gives for it.
void replace_placeholders(const Bundle& bundle, std::byte* values, EntityMap real);

/// The births of one batch. It knows their handles before they exist, and so changes nothing that must be undone.
class Births {
public:
    class Cursor;

    explicit Births(EntityAllocator& entities) noexcept : entities_(entities) {}

    /// Reserves the handles of the buffers' spawns.
    void start(QueuedBuffers buffers);
    /// Notes the number of a spawn's command. Threads may call it for different spawns.
    void add_spawn(std::uint32_t buffer, Entity placeholder, std::uint32_t command) noexcept {
        spawn_commands_[first_spawns_[buffer] + placeholder.index] = command;
    }
    /// For a resource that this command creates. The calls come in command order, after those of `add_spawn`.
    Entity add_resource(std::uint32_t command);
    [[nodiscard]] std::size_t count() const noexcept { return first_spawns_.back() + resource_commands_.size(); }

    // These take an entity that the command of this number names, and the index of that command's buffer. They throw
    // for a placeholder that no earlier command of the batch gave out.
    [[nodiscard]] Entity real(Entity entity, std::uint32_t buffer, std::uint32_t command) {
        return is_placeholder(entity) ? handle_of(spawn_of(entity, buffer, command)) : entity;
    }
    /// The number of the command that gave out the placeholder.
    [[nodiscard]] std::uint32_t command_of(Entity placeholder, std::uint32_t buffer, std::uint32_t command) {
        return spawn_commands_[spawn_of(placeholder, buffer, command)];
    }

    void free_memory() noexcept { spawn_commands_ = Buffer<std::uint32_t>(); }

private:
    [[nodiscard]] std::size_t spawn_of(Entity placeholder, std::uint32_t buffer, std::uint32_t command);
    [[nodiscard]] std::size_t spawns_before(std::uint32_t command) const noexcept;
    [[nodiscard]] Entity handle_of(std::size_t spawn) const noexcept {
        const auto resources_before = std::ranges::lower_bound(resource_commands_, spawn_commands_[spawn]);
        return entities_.upcoming()[spawn + (resources_before - resource_commands_.begin())];
    }

    EntityAllocator& entities_;
    QueuedBuffers buffers_;
    /// By buffer, how many spawns come before its own, and then how many there are in all.
    std::vector<std::uint32_t> first_spawns_;
    /// The numbers of the commands that spawn, and of those that create a resource. Both ascend.
    Buffer<std::uint32_t> spawn_commands_;
    std::vector<std::uint32_t> resource_commands_;
    /// From a placeholder's generation to its buffer. It is filled only if one is used in another buffer.
    std::unordered_map<std::uint32_t, std::uint32_t> buffers_by_generation_;
};

/// Gives the handles of the spawns from one command on.
class Births::Cursor {
public:
    Cursor(const Births& births, std::uint32_t command) noexcept
        : births_(births), spawn_(command == 0 ? 0 : births.spawns_before(command)) {}

    [[nodiscard]] Entity next() noexcept { return births_.handle_of(spawn_++); }

private:
    const Births& births_;
    std::size_t spawn_;
};

} // namespace shoal::detail
