#pragma once

#include <shoal/kernel/detail/archetype.hpp>

namespace shoal::detail {

/// Where a row goes when it gains or loses one bundle.
class Route {
public:
    /// One of the source's columns, by its offsets in the two archetypes' blocks.
    struct Hop {
        std::size_t from;
        /// `dropped` if the target lacks it.
        std::size_t to;
        std::size_t size;
    };
    struct Hops {
        /// Columns of four-byte cells that both archetypes have.
        std::vector<Hop> kept_words;
        std::vector<Hop> others;
        /// The archetypes differ, and moving a row between them is nothing but copying its cells.
        bool are_plain = false;
        /// The bundle's first component, and its first column in the target if it has one.
        TypeId component = not_found;
        std::uint32_t column = not_found;
    };
    static constexpr std::size_t dropped = SIZE_MAX;

    Route(Archetype& source, Archetype& target, std::vector<TypeId> components) noexcept
        : source_(&source), target_(&target), components_(std::move(components)) {}

    [[nodiscard]] Archetype& source() const noexcept { return *source_; }
    [[nodiscard]] Archetype& target() const noexcept { return *target_; }
    /// The bundle's, in its order.
    [[nodiscard]] std::span<const TypeId> components() const noexcept { return components_; }

    /// The offsets hold until either archetype makes room.
    [[nodiscard]] const Hops& hops() const {
        if (memory_versions_ != source_->memory_version() + target_->memory_version()) [[unlikely]] {
            find_hops();
        }
        return hops_;
    }

private:
    void find_hops() const;

    Archetype* source_;
    Archetype* target_;
    std::vector<TypeId> components_;
    mutable Hops hops_;
    mutable std::uint64_t memory_versions_ = UINT64_MAX;
};

} // namespace shoal::detail
