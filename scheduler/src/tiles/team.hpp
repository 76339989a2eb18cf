#pragma once

// What ranks do together. All of it is made of **rounds**, which have one shape, so a rank that has failed can join
// whichever round the others have come to, and tell them.

#include <shoal/kernel/error.hpp>
#include <shoal/scheduler/ranks.hpp>

#include <chrono>

namespace shoal::detail {

/// Every rank has thrown it, so they are still in step.
class SharedError : public Error {
public:
    using Error::Error;
};

/// Its message says where it happened.
class TileError : public Error {
public:
    using Error::Error;
};

/// Unwinds a rank that has found a neighbour's parcel missing. That neighbour will say why.
class NeighborFailed : public std::exception {};

/// Merges packed arrays of numbers by adding them.
template <class Number>
    requires std::is_arithmetic_v<Number>
void add_packed(Bytes& total, ByteSpan part) {
    for (std::size_t at = 0; at < total.size(); at += sizeof(Number)) {
        const Number sum = unpacked<Number>(std::span(total).subspan(at)) + unpacked<Number>(part.subspan(at));
        std::memcpy(&total[at], &sum, sizeof(sum));
    }
}

class Team {
public:
    struct Traffic {
        std::uint64_t bytes = 0;
        std::uint64_t messages = 0;
        std::uint64_t rounds = 0;
        std::chrono::duration<double> waiting{};
    };

    explicit Team(Ranks ranks) noexcept : ranks_(std::move(ranks)) {}

    [[nodiscard]] const Ranks& ranks() const noexcept { return ranks_; }
    [[nodiscard]] std::uint32_t rank() const noexcept { return ranks_.rank(); }
    [[nodiscard]] std::uint32_t size() const noexcept { return ranks_.size(); }
    [[nodiscard]] bool is_root() const noexcept { return rank() == 0; }

    /// All else happens within this. If `work` throws on any rank, all throw the first one's message. Ranks that give
    /// different names for it throw too.
    void together(std::string_view name, FunctionRef<void()> work);

    /// One round. The parcels that arrive are in the order of their ranks. There may be up to five maxima.
    [[nodiscard]] std::vector<Parcel> exchange(std::vector<Parcel> parcels, std::span<double> maxima = {});
    void maximise(std::span<double> maxima) { static_cast<void>(exchange({}, maxima)); }
    [[nodiscard]] bool any(bool own);
    /// Whether all ranks give the same number.
    [[nodiscard]] bool are_alike(std::uint64_t least, std::uint64_t greatest);

    void require_same_program();

    /// Merges all ranks' bytes in their order, along a tree. Only the root gets the result.
    [[nodiscard]] Bytes reduce(Bytes own, FunctionRef<void(Bytes&, ByteSpan)> merge);
    /// All ranks' bytes, one after another, on the root.
    [[nodiscard]] Bytes gather(Bytes own) {
        return reduce(std::move(own), [](Bytes& all, ByteSpan more) { put_bytes(all, more); });
    }
    /// Every rank gets the root's.
    [[nodiscard]] Bytes broadcast(Bytes roots);

    // Between neighbours. Nothing may throw between the last round and `post`, or between that and `collect`.
    void post(std::vector<Parcel> parcels);
    void poll() const;
    [[nodiscard]] std::vector<Parcel> collect();

    Traffic traffic;

private:
    class OtherRankFailed;

    [[nodiscard]] std::vector<Parcel> round(std::vector<Parcel> parcels, Maxima& maxima);
    [[noreturn]] void share_failure(const Maxima& news, std::string message, bool says_where);
    void count(const std::vector<Parcel>& parcels) noexcept;

    Ranks ranks_;
    /// Stands for the name of the present work.
    double label_ = 0;
};

} // namespace shoal::detail
