#include "team.hpp"

#include <shoal/kernel/random.hpp>

#include <algorithm>
#include <fstream>
#include <limits>

namespace shoal::detail {
namespace {

// A round's first maxima are the team's own. That for failure is the number of ranks less the first that has failed.
constexpr std::size_t failure_slot = 0;
constexpr std::size_t label_slot = 1;
constexpr std::size_t negated_label_slot = 2;
constexpr std::size_t first_free_slot = 3;

/// How many branches a node of a reduction's tree has.
constexpr std::uint64_t fan_out = 16;

/// A double holds these bits exactly.
double as_number(std::uint64_t bits) noexcept { return static_cast<double>(bits >> 11U); }

std::uint64_t hash_of_program() {
    static const std::uint64_t remembered = [] {
        std::uint64_t hash = 0;
        std::ifstream file("/proc/self/exe", std::ios::binary);
        for (std::string block(1U << 16U, 0); file.read(block.data(), std::ssize(block)).gcount() > 0;) {
            hash = mix_key(hash, std::hash<std::string_view>{}(std::string_view(block).substr(0, file.gcount())));
        }
        return hash;
    }();
    return remembered;
}

} // namespace

class Team::OtherRankFailed {
public:
    Maxima news;
};

void Team::together(std::string_view name, FunctionRef<void()> work) {
    if (size() == 1) {
        work();
        return;
    }
    const double outer_label = std::exchange(label_, 1 + as_number(mix_key(0, name)));
    const auto restore = [outer_label](Team* team) { team->label_ = outer_label; };
    const std::unique_ptr<Team, decltype(restore)> restoring(this, restore);

    Maxima news;
    news.fill(-std::numeric_limits<double>::infinity());
    news[failure_slot] = size() - rank();
    std::string message;
    bool says_where = false;
    try {
        work();
        maximise({});
        return;
    } catch (const SharedError&) {
        throw;
    } catch (const OtherRankFailed& failed) {
        share_failure(failed.news, {}, false);
    } catch (const NeighborFailed&) {
        news[failure_slot] = 0;
    } catch (const std::bad_alloc&) {
        message = "out of memory";
    } catch (const std::exception& error) {
        message = error.what();
        says_where = dynamic_cast<const TileError*>(&error) != nullptr;
    } catch (...) {
        message = "something was thrown that is no std::exception";
    }
    static_cast<void>(round({}, news));
    share_failure(news, std::move(message), says_where);
}

void Team::share_failure(const Maxima& news, std::string message, bool says_where) {
    std::vector<Parcel> parcels;
    const bool is_first = news[failure_slot] == size() - rank();
    // Only a rank that has not failed gives a label.
    if (is_first && !says_where && news[label_slot] > 0) {
        message = "on rank " + std::to_string(rank()) + ": " + message;
    }
    for (std::uint32_t other = 0; is_first && other < size(); ++other) {
        if (other != rank()) {
            put_text(parcels.emplace_back(Parcel{other, {}}).bytes, message);
        }
    }
    Maxima unused{};
    for (const Parcel& parcel : round(std::move(parcels), unused)) {
        message = Unpacker(parcel.bytes).text();
    }
    throw SharedError(message);
}

void Team::count(const std::vector<Parcel>& parcels) noexcept {
    traffic.messages += parcels.size();
    std::ranges::for_each(parcels, [this](const Parcel& parcel) { traffic.bytes += parcel.bytes.size(); });
}

std::vector<Parcel> Team::round(std::vector<Parcel> parcels, Maxima& maxima) {
    count(parcels);
    ++traffic.rounds;
    const auto start = std::chrono::steady_clock::now();
    parcels = ranks_.detail_transport()->exchange(std::move(parcels), maxima);
    traffic.waiting += std::chrono::steady_clock::now() - start;
    return parcels;
}

std::vector<Parcel> Team::exchange(std::vector<Parcel> parcels, std::span<double> maxima) {
    if (size() == 1) {
        return {};
    }
    Maxima all{0, label_, -label_};
    std::ranges::copy(maxima, all.begin() + first_free_slot);
    parcels = round(std::move(parcels), all);
    if (all[failure_slot] > 0) {
        throw OtherRankFailed{all}; // NOLINT(bugprone-std-exception-baseclass): a caller's catch must not stop it.
    }
    if (all[label_slot] != -all[negated_label_slot]) {
        throw SharedError("the ranks have made different calls on their TiledWorld: make each call on all of them");
    }
    std::copy_n(all.begin() + first_free_slot, maxima.size(), maxima.begin());
    std::ranges::sort(parcels, {}, &Parcel::rank);
    return parcels;
}

bool Team::any(bool own) {
    double flag = own ? 1 : 0;
    maximise({&flag, 1});
    return flag != 0;
}

bool Team::are_alike(std::uint64_t least, std::uint64_t greatest) {
    std::array range{-as_number(least), as_number(greatest)};
    maximise(range);
    return -range[0] == range[1];
}

void Team::require_same_program() {
    if (const std::uint64_t hash = size() > 1 ? hash_of_program() : 0; !are_alike(hash, hash)) {
        throw SharedError("the ranks differ in their program: start all from the same build");
    }
}

Bytes Team::reduce(Bytes own, FunctionRef<void(Bytes&, ByteSpan)> merge) {
    for (std::uint64_t stride = 1; stride < size(); stride *= fan_out) {
        std::vector<Parcel> parcels;
        if (const std::uint64_t past = rank() % (stride * fan_out); past != 0 && past % stride == 0) {
            parcels.push_back({static_cast<std::uint32_t>(rank() - past), std::exchange(own, {})});
        }
        for (const Parcel& parcel : exchange(std::move(parcels))) {
            merge(own, parcel.bytes);
        }
    }
    return own;
}

Bytes Team::broadcast(Bytes roots) {
    std::uint64_t span = 1;
    while (span < size()) {
        span *= fan_out;
    }
    for (; span > 1; span /= fan_out) {
        std::vector<Parcel> parcels;
        const std::uint64_t end = rank() % span == 0 ? std::min<std::uint64_t>(rank() + span, size()) : 0;
        for (std::uint64_t other = rank() + (span / fan_out); other < end; other += span / fan_out) {
            parcels.push_back({static_cast<std::uint32_t>(other), roots});
        }
        for (Parcel& parcel : exchange(std::move(parcels))) {
            roots = std::move(parcel.bytes);
        }
    }
    return roots;
}

void Team::post(std::vector<Parcel> parcels) {
    if (size() > 1) {
        count(parcels);
        ranks_.detail_transport()->post(std::move(parcels));
    }
}

void Team::poll() const {
    if (size() > 1) {
        ranks_.detail_transport()->poll();
    }
}

std::vector<Parcel> Team::collect() {
    if (size() == 1) {
        return {};
    }
    const auto start = std::chrono::steady_clock::now();
    std::vector<Parcel> parcels = ranks_.detail_transport()->collect();
    traffic.waiting += std::chrono::steady_clock::now() - start;
    return parcels;
}

} // namespace shoal::detail
