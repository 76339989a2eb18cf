#pragma once

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <array>

namespace shoal::detail {

/// The archetypes of a world's latest structural changes. By these a cache finds out which of its own have changed,
/// without reading them all.
class ArchetypeJournal {
public:
    static constexpr std::size_t capacity = 512;

    /// It names no archetype for the changes before `position`.
    explicit ArchetypeJournal(std::uint64_t position = capacity + 1) noexcept
        : position_(position), first_named_(position) {}

    /// Counts the notes. A reader that has read nothing yet can use 0.
    [[nodiscard]] std::uint64_t position() const noexcept { return position_; }
    /// The rows or memory of these two change, as when a row moves between them.
    void note(const Archetype& first, const Archetype& second) noexcept {
        const std::size_t index = position_++ % capacity;
        firsts_[index] = &first;
        seconds_[index] = &second;
    }
    /// Any archetype may change, or be dropped.
    void note_all() noexcept { first_named_ = ++position_; }

    /// Whether it can name all the archetypes that have changed since `position`.
    [[nodiscard]] bool reaches(std::uint64_t position) const noexcept {
        return position >= first_named_ && position_ - position <= capacity;
    }
    /// Calls `visit(archetype)` for those noted since a `position` that it reaches, for as long as that returns true.
    void visit_since(std::uint64_t position, const std::predicate<const Archetype&> auto& visit) const {
        const Archetype* last = nullptr; // One change often notes an archetype several times.
        for (const std::uint64_t end = position_; position != end; ++position) {
            const Archetype* const first = firsts_[position % capacity];
            const Archetype* const second = seconds_[position % capacity];
            if ((first != last && !visit(*first)) || (second != first && !visit(*second))) {
                return;
            }
            last = second;
        }
    }

private:
    std::uint64_t position_;
    std::uint64_t first_named_;
    std::array<const Archetype*, capacity> firsts_{};
    std::array<const Archetype*, capacity> seconds_{};
};

} // namespace shoal::detail
