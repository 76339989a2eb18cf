#pragma once

#include <shoal/kernel/detail/archetype.hpp>

namespace shoal::detail {

/// Where a row goes when it gains or loses one bundle.
class Route {
public:
    /// Neighbouring columns of the source with cells of one size, by their offsets in the two archetypes' blocks.
    struct Hop {
        std::size_t from;
        /// `dropped` if the target lacks them.
        std::size_t to;
        std::size_t size;
        /// More than one only in full blocks, and of words.
        std::size_t columns = 1;
    };
    struct Hops {
        /// Columns of four-byte cells that both archetypes have.
        std::vector<Hop> kept_words;
        std::vector<Hop> others;
        /// The archetypes differ and hold no resources, and moving a row between them is nothing but copying its cells.
        bool are_plain = false;
        /// The bundle's first component, and its first column in the target if it has one.
        TypeId component = not_found;
        std::uint32_t column = not_found;
    };
    static constexpr std::size_t dropped = SIZE_MAX;

    Route(Archetype& source, Archetype& target, std::vector<TypeId> components, bool moves_resources) noexcept;

    [[nodiscard]] Archetype& source() const noexcept { return *source_; }
    [[nodiscard]] Archetype& target() const noexcept { return *target_; }
    /// The bundle's, in its order.
    [[nodiscard]] std::span<const TypeId> components() const noexcept {
        return {components_.data(), components_.size()};
    }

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
    mutable std::uint64_t memory_versions_ = UINT64_MAX;
    mutable Hops hops_;
    std::vector<TypeId> components_;
    bool moves_resources_;
};

} // namespace shoal::detail
