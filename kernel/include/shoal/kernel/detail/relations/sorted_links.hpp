#pragma once

// One end of a relation as joins read it: for each entity, the indices at the far end of its links, side by side and in
// ascending order. It is made when first asked for. From then on it notes each edit, and catches up from those notes
// unless there are too many. What it gives depends on the links alone, and never on how it caught up.

#include <shoal/kernel/detail/relations/target_codes.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <atomic>
#include <concepts>
#include <cstdint>
#include <span>

namespace shoal::detail {

class LinkTable;
enum LinkEnd : std::uint8_t;

using Indices = std::span<const std::uint32_t>;

/// What a far end adds to its list's signature.
constexpr std::uint32_t signature_bit(std::uint32_t far) noexcept { return 1U << (far % 32); }

/// How far `index` lies above `first`, and `limit` if that is further or it lies below.
inline std::size_t clamped_offset(std::uint32_t index, std::uint32_t first, std::size_t limit) noexcept {
    std::size_t offset = index - first;
    __asm__("" : "+r"(offset)); // Or g++ takes the minimum in a vector register, and moves it there and back.
    return std::min(offset, limit);
}

class SortedLinks {
public:
    /// This many indices can be read past the end of any list.
    static constexpr std::size_t slack = 16;
    /// A group is this many consecutive entity indices.
    static constexpr std::uint32_t group_size = 256;

    /// Small enough to stay in registers. It holds until the links change.
    class View {
    public:
        [[nodiscard]] Indices of(std::uint32_t index) const noexcept {
            const std::size_t place = place_of(index);
            return {lengths_[place] <= 1 ? starts_ + place : pool_ + starts_[place], lengths_[place]};
        }
        /// For entities with at most one link each: writes its far end, or `not_found`. Says whether all have one.
        bool follow(Indices near, bool are_scattered, std::uint32_t* far) const noexcept;
        /// False for most that are not in a short list, without reading it.
        [[nodiscard]] bool may_link(std::uint32_t index, std::uint32_t far) const noexcept {
            return (signatures_[place_of(index)] & signature_bit(far)) != 0;
        }

    private:
        friend SortedLinks;

        [[nodiscard]] std::size_t place_of(std::uint32_t index) const noexcept {
            return clamped_offset(index, first_, count_);
        }

        template <std::unsigned_integral Entry>
        bool follow_in(const Entry* entries, Indices near, bool are_scattered, std::uint32_t* far) const noexcept;

        /// Null unless they are in use.
        const TargetCodes* codes_ = nullptr;
        const std::uint32_t* starts_ = no_links.data();
        const std::uint32_t* lengths_ = no_links.data() + 1;
        const std::uint32_t* signatures_ = no_links.data() + 1;
        const std::uint32_t* pool_ = nullptr;
        std::uint32_t first_ = 0;
        std::uint32_t count_ = 0;
    };

    SortedLinks();
    SortedLinks(const SortedLinks&) = delete;
    SortedLinks& operator=(const SortedLinks&) = delete;
    ~SortedLinks();

    /// Any number of threads may call it at once, while no link changes.
    void catch_up(const LinkTable& table, LinkEnd end, const LoopRunner& runner) {
        if (!is_current_.load(std::memory_order_acquire)) [[unlikely]] {
            catch_up_alone(table, end, runner);
        }
    }
    [[nodiscard]] View view() const noexcept;
    /// Those in which some entity has a link, ascending.
    [[nodiscard]] Indices groups() const noexcept { return {groups_.data(), groups_.size()}; }

    [[nodiscard]] bool is_current() const noexcept { return is_current_.load(std::memory_order_relaxed); }
    /// If not, notes are of no use to it.
    [[nodiscard]] bool is_followed() const noexcept { return is_followed_; }
    /// In place of two notes, while it is current: an entity's only link now leads elsewhere. Threads may call it for
    /// different entities.
    void retarget(std::uint32_t near, std::uint32_t far) noexcept {
        starts_[near - first_] = far;
        signatures_[near - first_] = signature_bit(far);
        codes_.set(near - first_, far);
    }
    void prefetch_for_retarget(std::uint32_t near) const noexcept {
        fetch_soon(&starts_[near - first_]);
        fetch_soon(&signatures_[near - first_]);
        codes_.prefetch(near - first_);
    }
    void note(std::uint32_t near, std::uint32_t far, bool is_attached) noexcept {
        if (is_followed_) [[unlikely]] {
            note_edit(near, far, is_attached);
        }
    }
    void drop() noexcept;

private:
    /// Defined apart, so that programs need not parse <mutex>.
    struct Lock;

    struct Edit {
        std::uint32_t near;
        std::uint32_t far;
        std::uint32_t number;
        bool is_attached;
    };

    static constexpr std::array<std::uint32_t, 2 + slack> no_links{not_found};

    void note_edit(std::uint32_t near, std::uint32_t far, bool is_attached) noexcept;
    void catch_up_alone(const LinkTable& table, LinkEnd end, const LoopRunner& runner);
    void rebuild(const LinkTable& table, LinkEnd end, const LoopRunner& runner);
    /// False if a rebuild is needed after all.
    [[nodiscard]] bool patch(const LinkTable& table, LinkEnd end);
    void merge(std::span<const Edit> edits, Buffer<std::uint32_t>& merged) const;
    void set_list(std::uint32_t near, Indices list);
    void cover(std::size_t count);

    // By index from `first_` on. An empty list comes last, for all other indices.
    /// Where its list starts in the pool. A list of one stands here itself.
    Buffer<std::uint32_t> starts_;
    Buffer<std::uint32_t> lengths_;
    /// A bit for each far index, modulo 32.
    Buffer<std::uint32_t> signatures_;
    TargetCodes codes_;

    Buffer<std::uint32_t> pool_;
    std::uint32_t first_ = 0;
    std::uint32_t count_ = 0;
    /// By group from `first_` on, how many of its entities have a link.
    std::vector<std::uint32_t> linked_in_group_;
    std::vector<std::uint32_t> groups_;
    std::vector<Edit> edits_;
    /// The edits are all that has happened since it was current.
    bool is_followed_ = false;
    std::atomic<bool> is_current_ = false;
    OwningPointer<Lock> lock_;
};

} // namespace shoal::detail
