#pragma once

// Keeps one end of a relation in the form that a `SortedLinkView` reads. The lists are built when a join first asks for
// them. From then on each edit is logged, and the next join patches the lists from that log, or rebuilds them if it has
// overflowed. The lists depend on the links alone, and never on which of the two happened.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace shoal::detail {

class SortedLinks {
public:
    /// Any number of threads may call it at once, while no link changes.
    void catch_up(const LinkTable& table, LinkEnd end, const LoopRunner& runner) {
        if (!is_current_.load(std::memory_order_acquire)) [[unlikely]] {
            catch_up_alone(table, end, runner);
        }
    }
    [[nodiscard]] SortedLinkView view() const noexcept;

    void note(std::uint32_t near, std::uint32_t far, bool is_attached) noexcept {
        if (is_followed_) [[unlikely]] {
            note_edit(near, far, is_attached);
        }
    }
    void drop() noexcept;

private:
    struct Edit {
        std::uint32_t near;
        std::uint32_t far;
        std::uint32_t number;
        bool is_attached;
    };

    static constexpr std::size_t slack = SortedLinkView::slack;
    static constexpr std::uint32_t group_size = SortedLinkView::group_size;

    void note_edit(std::uint32_t near, std::uint32_t far, bool is_attached) noexcept;
    void catch_up_alone(const LinkTable& table, LinkEnd end, const LoopRunner& runner);
    void rebuild(const LinkTable& table, LinkEnd end, const LoopRunner& runner);
    /// False if a rebuild is needed after all.
    [[nodiscard]] bool patch(const LinkTable& table, LinkEnd end);
    void merge(std::span<const Edit> edits, Buffer<std::uint32_t>& merged) const;
    void set_list(std::uint32_t near, Indices list);
    void cover(std::size_t count);

    // These three arrays are by entity index from `first_` on, and end with an empty list that serves all other
    // indices. A start is a position in the pool, except that a list of one is stored here itself.
    Buffer<std::uint32_t> starts_;
    Buffer<std::uint32_t> lengths_;
    /// Each list's Bloom filter, as `SortedLinkView::signature_bit` defines it.
    Buffer<std::uint32_t> signatures_;

    Buffer<std::uint32_t> pool_;
    std::uint32_t first_ = 0;
    std::uint32_t count_ = 0;
    /// By group from `first_` on, how many of its entities have a link.
    std::vector<std::uint32_t> linked_in_group_;
    std::vector<std::uint32_t> groups_;
    std::vector<Edit> edits_;
    /// Whether `edits_` holds all that has happened since the lists were current.
    bool is_followed_ = false;
    std::atomic<bool> is_current_ = false;
    std::mutex mutex_;
};

} // namespace shoal::detail
