#include "path_ends.hpp"

#include <shoal/query/detail/tuples.hpp>

namespace shoal::detail {

void PathEnds::explore(std::uint32_t start, Test test) {
    const std::uint32_t known = components_.size();
    components_.explore(start);
    const Indices untested = components_.members(known, components_.size());
    passes_.resize(untested.size());
    for (std::size_t first = 0; first < untested.size(); first += batch_rows) {
        const std::size_t count = std::min(batch_rows, untested.size() - first);
        test(untested.subspan(first, count), std::span(passes_).subspan(first, count));
    }
    for (std::uint32_t component = known; component < components_.size(); ++component) {
        summarise(component, std::span(passes_).subspan(components_.members(known, component).size()));
    }
}

void PathEnds::summarise(std::uint32_t component, std::span<const std::uint64_t> passes) {
    // Copying longer lists of stops could take memory in the square of the relation's size.
    constexpr std::size_t most_stops_copied = 64;
    ++round_;
    queue_.clear();
    components_.for_each_exit(component, [this](std::uint32_t next) {
        const bool is_stop = !ends_in(next).empty() || stops_after(next).size() > most_stops_copied;
        for (const std::uint32_t stop : is_stop ? Indices(&next, 1) : stops_after(next)) {
            enqueue(stop);
        }
    });
    std::size_t beyond = queue_.size() <= 1 || never_rejoins_ ? 0 : not_found;
    for (const std::uint32_t stop : queue_) {
        beyond = std::min<std::size_t>(not_found, beyond + ends_in(stop).size() + summaries_[stop].beyond);
    }
    summaries_[component].beyond = static_cast<std::uint32_t>(beyond);
    stops_.insert(stops_.end(), queue_.begin(), queue_.end());
    for (std::size_t i = 0; const std::uint32_t member : components_.members(component, component + 1)) {
        if (passes[i++] != 0) {
            ends_.push_back(member);
        }
    }
    summaries_.push_back({ends_.size(), stops_.size()});
}

PartialList PathEnds::list(std::uint32_t start, std::size_t limit, std::size_t& work) {
    const auto take = [&](Indices ends) {
        std::ranges::copy(ends.first(std::min(ends.size(), limit - found_.size())), std::back_inserter(found_));
    };
    found_.clear();
    take(own_ends(start));
    ++round_;
    queue_.assign(1, components_.of(start));
    for (std::size_t next = 0; next < queue_.size() && found_.size() < limit; ++next) {
        const Indices stops = stops_after(queue_[next]);
        for (std::size_t i = 0; i < stops.size() && found_.size() < limit; ++i, work += 4) {
            take(enqueue(stops[i]) ? ends_in(stops[i]) : Indices());
        }
    }
    return {found_, found_.size() < limit};
}

std::size_t PathEnds::count(std::uint32_t start, std::size_t& work) {
    const std::uint32_t beyond = summaries_[components_.of(start)].beyond;
    return beyond != not_found ? own_ends(start).size() + beyond : list(start, SIZE_MAX, work).indices.size();
}

Indices PathEnds::ends_in(std::uint32_t component) const noexcept {
    return {ends_.data() + summaries_[component].first_end, ends_.data() + summaries_[component + 1].first_end};
}

Indices PathEnds::stops_after(std::uint32_t component) const noexcept {
    return {stops_.data() + summaries_[component].first_stop, stops_.data() + summaries_[component + 1].first_stop};
}

Indices PathEnds::own_ends(std::uint32_t start) const noexcept {
    const std::uint32_t component = components_.of(start);
    return includes_start_ || components_.is_loop(component) ? ends_in(component) : Indices();
}

bool PathEnds::enqueue(std::uint32_t component) {
    const bool is_new = std::exchange(summaries_[component].seen_in_round, round_) != round_;
    if (is_new) {
        queue_.push_back(component);
    }
    return is_new;
}

} // namespace shoal::detail
