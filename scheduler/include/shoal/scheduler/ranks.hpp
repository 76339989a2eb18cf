#pragma once

// The processes that run a `TiledWorld` together.

#include <shoal/kernel/detail/tiles/bytes.hpp>

#include <array>
#include <memory>
#include <vector>

namespace shoal {
namespace detail {

struct Parcel {
    /// Where it goes, or where it came from.
    std::uint32_t rank;
    Bytes bytes;
};

using Maxima = std::array<double, 8>;

/// All that tiles need of a network. One thread calls it, and sends at most one parcel to each other rank at a time.
class Transport {
public:
    Transport() = default;
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;
    virtual ~Transport() = default;

    [[nodiscard]] virtual std::uint32_t rank() const noexcept = 0;
    [[nodiscard]] virtual std::uint32_t size() const noexcept = 0;
    /// How many ranks share this one's cores.
    [[nodiscard]] virtual std::uint32_t ranks_on_machine() const noexcept = 0;

    /// All ranks call it. None knows who will send to it. Each of `maxima` becomes the greatest of all ranks'.
    [[nodiscard]] virtual std::vector<Parcel> exchange(std::vector<Parcel> parcels, Maxima& maxima) = 0;

    // Between neighbours: a rank that is sent a parcel sends one back.
    virtual void post(std::vector<Parcel> parcels) = 0;
    /// Helps them along, and doesn't wait.
    virtual void poll() = 0;
    [[nodiscard]] virtual std::vector<Parcel> collect() = 0;
};

} // namespace detail

/// By default this process alone. `mpi_ranks` gives those of a communicator.
class Ranks {
public:
    Ranks() = default;
    explicit Ranks(std::shared_ptr<detail::Transport> transport) noexcept : transport_(std::move(transport)) {}

    [[nodiscard]] std::uint32_t rank() const noexcept { return transport_ ? transport_->rank() : 0; }
    [[nodiscard]] std::uint32_t size() const noexcept { return transport_ ? transport_->size() : 1; }

    [[nodiscard]] detail::Transport* detail_transport() const noexcept { return transport_.get(); }

private:
    std::shared_ptr<detail::Transport> transport_;
};

} // namespace shoal
