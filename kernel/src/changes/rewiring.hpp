#pragma once

#include <shoal/kernel/detail/relations/link_table.hpp>
#include <shoal/kernel/detail/support/bucket_sort.hpp>

namespace shoal::detail {

/// Gives many sources of an exclusive tag relation another target at once, and leaves the lists as one edit after
/// another would. A link's neighbours share its target, so threads that have different targets never meet.
class LinkTable::Rewiring {
public:
    Rewiring(LinkTable& table, std::size_t edit_count);

    /// What a task leaves for `reserve`: the edits that make or end a link, or reach an entity that has no list yet.
    using Irregulars = std::vector<std::uint32_t>;

    // Each edit is set before `reserve`, from any thread, and between living entities. In the end no two may have the
    // same source.
    void set_nothing(std::uint32_t nth) noexcept;
    void set_relate(std::uint32_t nth, Entity source, Entity target, Irregulars& irregulars);
    void set_unrelate(std::uint32_t nth, Entity source, Entity target, Irregulars& irregulars);
    /// The link ends if `target` is null, and otherwise goes last in its list, even if it was there already.
    void set_move(std::uint32_t nth, Entity source, Entity target, Irregulars& irregulars);

    /// Takes all the memory that is needed, and changes no link.
    void reserve(Irregulars irregulars, const LoopRunner& runner);
    void carry_out(const LoopRunner& runner);

private:
    struct Edit {
        Entity source;
        /// Null if the link ends.
        Entity target;
        /// Both are `not_found` if there was no link.
        LinkId link;
        std::uint32_t old_target;
    };
    enum Phase : std::uint8_t { leaving, joining };

    [[nodiscard]] Edit edit_of(Entity source, Entity target) const noexcept;
    void set_edit(std::uint32_t nth, Edit edit, Irregulars& irregulars);
    [[nodiscard]] std::uint32_t bucket_of(Phase phase, std::uint32_t target) const noexcept;
    /// Returns how many lists became empty, or stopped being so.
    template <Phase Which>
    std::size_t run_phase(const LoopRunner& runner);
    void prefetch(Phase phase, const Edit& edit, unsigned level) const noexcept;
    [[nodiscard]] bool join(const Edit& edit) noexcept;
    void begin_and_end_links() noexcept;
    void tell_sorted_links(LinkEnd end) noexcept;

    LinkTable& table_;
    Buffer<Edit> edits_;
    /// Each edit's bucket for leaving, and then each one's for joining.
    Buffer<std::uint32_t> buckets_;
    std::uint32_t lanes_;
    BucketSort sort_;
    Irregulars irregulars_;
    bool retargets_sorted_ = false;
};

} // namespace shoal::detail
