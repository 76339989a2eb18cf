#pragma once

// What a stage's systems have sent to the entities of other tiles.

#include "letters.hpp"

namespace shoal::detail {

/// Passes on what has just been sent of this type. A tile's own messages come before those of others.
void route_messages(TileSet& set, const TypeInfo& type);

/// Adds what one system has queued to each tile's queue. It is the `nth` system of its stage.
void route_commands(TileSet& set, std::size_t stage, std::size_t nth);

// For the messages and commands that follow their entity when it migrates.
[[nodiscard]] std::shared_ptr<const MessageBatch> batch_of(const TypeInfo& type, std::span<const Letter> letters);
/// Whether it concerns just its target, and so can be carried out wherever that is.
[[nodiscard]] bool can_travel(const Command& command) noexcept;
/// The entity that a command clones, or null.
[[nodiscard]] Entity original_in(const Command& command);
void pack_command(const Command& command, TypeNames& names, Bytes& out);
void push_packed_command(const Storage& storage, Entity target, Unpacker& in, TypeNames& names, CommandBuffer& buffer);

[[nodiscard]] const System& system_in(const Tile& tile, std::size_t stage, std::size_t nth);

} // namespace shoal::detail
