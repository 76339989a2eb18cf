#pragma once

// Keeping a replica equal to its source, in chosen types, by sending what has changed.

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/support/owning_pointer.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal {
namespace detail {
class DeltaSender;
} // namespace detail

/// Writes the deltas for one replica, and remembers what it has sent.
class DeltaWriter {
public:
    /// Each may be a component, a relation or a resource.
    explicit DeltaWriter(std::vector<ComponentType> types);
    template <detail::Value... Types>
    [[nodiscard]] static DeltaWriter of() {
        return DeltaWriter({ComponentType::of<Types>()...});
    }
    DeltaWriter(DeltaWriter&& other) noexcept;
    DeltaWriter& operator=(DeltaWriter&& other) noexcept;
    ~DeltaWriter();

    /// All that differs from what it has sent, in the entities that have one of the components. The world may have been
    /// rolled back or loaded since. If it throws, the writer is as it was.
    [[nodiscard]] std::vector<std::byte> next(const World& world);
    /// The same for only these entities. Those that are no longer among them die in the replica.
    [[nodiscard]] std::vector<std::byte> next(const World& world, std::span<const Entity> interest);

private:
    detail::OwningPointer<detail::DeltaSender> state_;
};

/// An empty world that keeps its first `slots` for the entities of its source, which have their own handles there.
[[nodiscard]] World make_replica(std::uint32_t slots, std::uint64_t seed = 0);

/// `types` are the writer's, in any order. If the bytes are refused, the replica is unchanged.
void apply_delta(World& replica, std::span<const std::byte> delta, std::vector<ComponentType> types);

template <detail::Value... Types>
void apply_delta(World& replica, std::span<const std::byte> delta) {
    apply_delta(replica, delta, {ComponentType::of<Types>()...});
}

} // namespace shoal
