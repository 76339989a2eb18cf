#pragma once

// A clone is made by ordinary commands, whose placeholders stand for the handles inside its tree.

#include "command_buffer.hpp"
#include "storage/storage.hpp"

namespace shoal::detail {

/// Queues all that the holder of a `CloneRequest` lacks. If that throws, its death is queued instead.
void queue_requested_clone(const Storage& storage, ComponentRef request, CommandBuffer& commands);

/// Adds the observer that hides what is later linked into a prefab, if the world has met prefabs and lacks it.
void keep_prefabs_hidden(Storage& storage);

} // namespace shoal::detail
