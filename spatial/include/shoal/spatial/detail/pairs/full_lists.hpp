#pragma once

// Neighbour lists that hold each pair at both of its ends, for `Neighbors`.

#include <shoal/spatial/detail/index/scan.hpp>
#include <shoal/spatial/detail/pairs/list_buffer.hpp>

#include <vector>

namespace shoal::detail {

/// For each point of a table, all the others within a reach. Points go by their index, not their slot.
class FullLists {
public:
    /// `points` are those that the table was built from.
    template <class Isa, class Real, std::size_t Dim>
    void build(const PointTable<Real, Dim>& table, const Buffer<std::array<Real, Dim>>& points, Real reach,
               const LoopRunner& runner) {
        chunks_.resize(divide_up(points.size(), members_per_chunk));
        run_in_pieces(runner, points.size(), members_per_chunk, [&](std::size_t first, std::size_t last) {
            build_chunk<Isa>(table, points.data(), reach, first, last);
        });
    }

    /// A vector's worth can be read past its end.
    [[nodiscard]] std::span<const std::uint32_t> of(std::size_t member) const noexcept {
        const Chunk& chunk = chunks_[member / members_per_chunk];
        const std::size_t* start = &chunk.starts[member % members_per_chunk];
        return {chunk.others.data() + start[0], start[1] - start[0]};
    }

private:
    static constexpr std::size_t members_per_chunk = 256;

    /// The lists of consecutive members, end to end. Each is built by one task.
    struct Chunk {
        Buffer<std::uint32_t> others;
        std::array<std::size_t, members_per_chunk + 1> starts{};
    };

    template <class Isa, class Real, std::size_t Dim>
    SHOAL_DETAIL_FLATTEN void build_chunk(const PointTable<Real, Dim>& table, const std::array<Real, Dim>* points,
                                          Real reach, std::size_t first, std::size_t last) {
        Chunk& chunk = chunks_[first / members_per_chunk];
        const std::uint32_t* members = table.indices().data();
        std::size_t end = 0;
        for (std::size_t member = first; member < last; ++member) {
            const auto append = [&](Slots slots) {
                make_room_after(chunk.others, end, slots.size());
                std::uint32_t* others = chunk.others.data();
                std::size_t count = end;
                for (const std::uint32_t slot : slots) {
                    others[count] = members[slot];
                    count += members[slot] != member ? 1 : 0;
                }
                end = count;
                return true;
            };
            if (is_finite(points[member])) {
                const BallTest test(table, points[member], reach);
                Scan(table, {.payloads = SlotPayloads(members)}).run(test, test.region(), append);
            }
            chunk.starts[member - first + 1] = end;
        }
        pad_after(chunk.others, end);
    }

    std::vector<Chunk> chunks_;
};

} // namespace shoal::detail
