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

void Placeholders::rewrite_fields(const Command& command) {
    const Bundle& bundle = *command.bundle;
    for (std::size_t i = 0; bundle.has_entity_fields && i < bundle.types.size(); ++i) {
        const TypeInfo& type = *bundle.types[i];
        std::byte* const value = command.values + bundle.offsets[i];
        for (const FieldInfo& field : type.fields) {
            if (field.type == FieldType::entity) {
                auto& entity = *reinterpret_cast<Entity*>(value + field.offset);
                entity = real(entity);
            }
        }
        if (type.holds_placeholder != nullptr && type.holds_placeholder(value)) {
            type.replace_entities(value, [this](Entity entity) { return real(entity); });
            if (type.holds_placeholder(value)) {
                throw Error("a placeholder from Commands::spawn is a key of an unordered container in " +
                            name_of(type) + ", where it can't be replaced: use a std::map or a std::set");
            }
        }
    }
}

Entity Placeholders::look_up(Entity placeholder) {
    const std::size_t buffer = buffer_of(placeholder);
    const std::size_t end = buffer + 1 < buffers_.size() ? buffers_[buffer + 1].first : spawned_.size();
    if (placeholder.index >= end - buffers_[buffer].first) {
        throw_misplaced_placeholder();
    }
    return spawned_[buffers_[buffer].first + placeholder.index];
}

/// Nearly always the latest one, so the rest are indexed only on demand.
std::size_t Placeholders::buffer_of(Entity placeholder) {
    if (!buffers_.empty() && buffers_.back().generation == placeholder.generation) {
        return buffers_.size() - 1;
    }
    for (; indexed_buffers_ < buffers_.size(); ++indexed_buffers_) {
        buffer_indices_.emplace(buffers_[indexed_buffers_].generation, indexed_buffers_);
    }
    const auto found = buffer_indices_.find(placeholder.generation);
    if (found == buffer_indices_.end()) {
        throw_misplaced_placeholder();
    }
    return found->second;
}

} // namespace shoal::detail
