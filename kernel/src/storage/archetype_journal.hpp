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
    explicit ArchetypeJournal(std::uint64_t position = capacity + 1) noexcept : position_(position) {}

    /// Counts the notes. A reader that has read nothing yet can use 0.
    [[nodiscard]] std::uint64_t position() const noexcept { return position_; }
    /// The rows or memory of these two change, as when a row moves between them. Null stands for all archetypes.
    void note(const Archetype* first, const Archetype* second) noexcept {
        const std::size_t index = position_++ % capacity;
        firsts_[index] = first;
        seconds_[index] = second;
    }

    /// Calls `visit(archetype)` for those noted since `position`. Returns false at once if the journal can't name them.
    [[nodiscard]] bool visit_since(std::uint64_t position, const std::invocable<const Archetype&> auto& visit) const {
        // All are checked first, since the archetypes before a null may be gone.
        for (std::uint64_t next = position; next != position_; ++next) {
            if (position_ - position > capacity || firsts_[next % capacity] == nullptr) {
                return false;
            }
        }
        const Archetype* last = nullptr; // One change often notes an archetype several times.
        for (; position != position_; ++position) {
            for (const Archetype* const noted : {firsts_[position % capacity], seconds_[position % capacity]}) {
                if (std::exchange(last, noted) != noted) {
                    visit(*noted);
                }
            }
        }
        return true;
    }

private:
    std::uint64_t position_;
    std::array<const Archetype*, capacity> firsts_{};
    std::array<const Archetype*, capacity> seconds_{};
};

} // namespace shoal::detail
