#include "placeholders.hpp"

#include "types/schemas.hpp"

namespace shoal::detail {

bool holds_placeholder(const TypeInfo& type, const void* value) noexcept {
    if (type.holds_placeholder != nullptr) {
        return type.holds_placeholder(value);
    }
    return type.has_entity_fields && std::ranges::any_of(type.fields, [value](const FieldInfo& field) {
               return field.type == FieldType::entity &&
                      is_placeholder(*static_cast<const Entity*>(offset_by(value, field.offset)));
           });
}

void replace_placeholders(const Bundle& bundle, std::byte* values, EntityMap real) {
    for (std::size_t i = 0; i < bundle.types.size(); ++i) {
        const TypeInfo& type = *bundle.types[i];
        std::byte* const value = values + bundle.offsets[i];
        for (const FieldInfo& field : type.fields) {
            if (field.type == FieldType::entity) {
                auto& entity = *reinterpret_cast<Entity*>(value + field.offset);
                entity = real(entity);
            }
        }
        if (type.holds_placeholder != nullptr && type.holds_placeholder(value)) {
            type.replace_entities(value, real);
            if (type.holds_placeholder(value)) {
                throw Error("a placeholder from Commands::spawn is a key of an unordered container in " +
                            name_of(type) + ", where it can't be replaced: use a std::map or a std::set");
            }
        }
    }
}

void Births::start(QueuedBuffers buffers) {
    buffers_ = buffers;
    resource_commands_.clear();
    if (!buffers_by_generation_.empty()) {
        buffers_by_generation_.clear();
    }
    first_spawns_.resize(buffers.size() + 1);
    for (std::size_t buffer = 0; buffer < buffers.size(); ++buffer) {
        first_spawns_[buffer + 1] = first_spawns_[buffer] + buffers[buffer].spawns;
    }
    grow_to(spawn_commands_, count());
    entities_.reserve(count());
}

std::size_t Births::spawns_before(std::uint32_t command) const noexcept {
    const std::span<const std::uint32_t> commands(spawn_commands_.data(), first_spawns_.back());
    return static_cast<std::size_t>(std::ranges::lower_bound(commands, command) - commands.begin());
}

Entity Births::add_resource(std::uint32_t command) {
    entities_.reserve(count() + 1);
    resource_commands_.push_back(command);
    return entities_.upcoming()[spawns_before(command) + resource_commands_.size() - 1];
}

std::size_t Births::spawn_of(Entity placeholder, std::uint32_t buffer, std::uint32_t command) {
    if (buffers_[buffer].buffer->placeholder_generation() != placeholder.generation) [[unlikely]] {
        for (auto index = static_cast<std::uint32_t>(buffers_by_generation_.size()); index < buffer; ++index) {
            buffers_by_generation_.emplace(buffers_[index].buffer->placeholder_generation(), index);
        }
        const auto found = buffers_by_generation_.find(placeholder.generation);
        if (found == buffers_by_generation_.end()) {
            throw_misplaced_placeholder();
        }
        buffer = found->second;
    }
    const std::size_t spawn = std::size_t{first_spawns_[buffer]} + placeholder.index;
    if (spawn >= first_spawns_[buffer + 1] || spawn_commands_[spawn] >= command) {
        throw_misplaced_placeholder();
    }
    return spawn;
}

} // namespace shoal::detail
