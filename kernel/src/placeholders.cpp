#include "placeholders.hpp"

namespace shoal::detail {

void Placeholders::rewrite_fields(const Command& command) {
    const Bundle& bundle = *command.bundle;
    for (std::size_t i = 0; bundle.has_entity_fields && i < bundle.types.size(); ++i) {
        for (const FieldInfo& field : bundle.types[i]->fields) {
            if (field.type == FieldType::entity) {
                auto& entity = *reinterpret_cast<Entity*>(command.values + bundle.offsets[i] + field.offset);
                entity = real(entity);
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
