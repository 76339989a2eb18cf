#pragma once

// Ranks as threads of one process, so that all but MPI itself is tested in every build.

#include <shoal/scheduler/ranks.hpp>

#include <algorithm>
#include <barrier>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace shoal::test {

class ThreadTransport final : public detail::Transport {
public:
    struct Network {
        explicit Network(std::uint32_t ranks) : meeting(ranks), parcels(ranks), maxima(ranks) {}

        std::barrier<> meeting;
        std::mutex mutex;
        std::condition_variable arrival;
        /// By rank.
        std::vector<std::vector<detail::Parcel>> parcels;
        std::vector<detail::Maxima> maxima;
        /// By sender and recipient.
        std::map<std::pair<std::uint32_t, std::uint32_t>, std::deque<detail::Bytes>> posted;
    };

    ThreadTransport(Network& network, std::uint32_t rank) noexcept : network_(network), rank_(rank) {}

    [[nodiscard]] std::uint32_t rank() const noexcept override { return rank_; }
    [[nodiscard]] std::uint32_t size() const noexcept override {
        return static_cast<std::uint32_t>(network_.parcels.size());
    }
    [[nodiscard]] std::uint32_t ranks_on_machine() const noexcept override { return size(); }

    [[nodiscard]] std::vector<detail::Parcel> exchange(std::vector<detail::Parcel> parcels,
                                                       detail::Maxima& maxima) override {
        network_.maxima[rank_] = maxima;
        for (detail::Parcel& parcel : parcels) {
            const std::scoped_lock lock(network_.mutex);
            network_.parcels[parcel.rank].push_back({rank_, std::move(parcel.bytes)});
        }
        network_.meeting.arrive_and_wait();
        for (const detail::Maxima& other : network_.maxima) {
            std::ranges::transform(maxima, other, maxima.begin(), [](double a, double b) { return std::max(a, b); });
        }
        std::vector<detail::Parcel> arrived = std::exchange(network_.parcels[rank_], {});
        network_.meeting.arrive_and_wait();
        return arrived;
    }

    void post(std::vector<detail::Parcel> parcels) override {
        const std::scoped_lock lock(network_.mutex);
        for (detail::Parcel& parcel : parcels) {
            network_.posted[{rank_, parcel.rank}].push_back(std::move(parcel.bytes));
            neighbors_.push_back(parcel.rank);
        }
        network_.arrival.notify_all();
    }

    void poll() override {}

    [[nodiscard]] std::vector<detail::Parcel> collect() override {
        std::unique_lock lock(network_.mutex);
        std::vector<detail::Parcel> arrived;
        for (const std::uint32_t neighbor : std::exchange(neighbors_, {})) {
            std::deque<detail::Bytes>& queue = network_.posted[{neighbor, rank_}];
            network_.arrival.wait(lock, [&queue] { return !queue.empty(); });
            arrived.push_back({neighbor, std::move(queue.front())});
            queue.pop_front();
        }
        return arrived;
    }

private:
    Network& network_;
    std::uint32_t rank_;
    std::vector<std::uint32_t> neighbors_;
};

/// Returns what each rank's call gave. Catch's assertions are not safe for threads, so `work` must make none.
template <std::invocable<const Ranks&> Work, class Result = std::invoke_result_t<const Work&, const Ranks&>>
std::deque<Result> on_ranks(std::uint32_t count, const Work& work) {
    ThreadTransport::Network network(count);
    std::deque<Result> results(count);
    std::vector<std::exception_ptr> failures(count);
    {
        std::vector<std::jthread> threads;
        threads.reserve(count);
        for (std::uint32_t rank = 0; rank < count; ++rank) {
            threads.emplace_back([&, rank] {
                try {
                    results[rank] = work(Ranks(std::make_shared<ThreadTransport>(network, rank)));
                } catch (...) {
                    failures[rank] = std::current_exception();
                }
            });
        }
    }
    for (const std::exception_ptr& failure : failures) {
        failure ? std::rethrow_exception(failure) : void();
    }
    return results;
}

} // namespace shoal::test
