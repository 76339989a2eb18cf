#pragma once

#include <shoal/kernel/detail/storage/archetype.hpp>

namespace shoal::detail {

/// Where a row goes when it gains or loses one bundle.
class Route {
public:
    /// One column of the source, by its offsets in the two archetypes' blocks.
    struct Hop {
        std::size_t from;
        std::size_t to;
        std::size_t size;
    };
    /// Neighbouring columns of four-byte cells, which both archetypes have. Only full blocks give more than one.
    struct Words {
        std::size_t from = 0;
        std::size_t to = 0;
        std::size_t columns = 0;
    };
    struct Hops {
        /// Most routes have one run, which is read with no further wait.
        Words first_words;
        std::vector<Words> more_words;
        std::vector<Hop> others;
        /// Those that the target lacks.
        std::vector<Hop> dropped;
        /// Whether there are `more_words` or `others`.
        bool has_others = false;
        /// The archetypes differ and hold no resources, and moving a row between them is nothing but copying its cells.
        bool are_plain = false;
        /// The bundle's first component, and its first column in the target if it has one.
        TypeId component = not_found;
        std::uint32_t column = not_found;
    };
    static constexpr std::size_t longest_run = 8;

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
    /// For a caller who knows that they still hold.
    [[nodiscard]] const Hops& last_hops() const noexcept { return hops_; }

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
