#include "contact_states.hpp"
#include "index/option_checks.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/index/geometry.hpp>
#include <shoal/spatial/detail/upkeep/tile_cover.hpp>

#include <numeric>

namespace shoal::detail {
namespace {

constexpr std::size_t groups_per_task = 256;

template <class Real, std::size_t Dim>
void refuse_shared_members(const MemberColumns<Real, Dim>& members) {
    const auto second_set = members.in_world().subspan(members.part_starts[2]);
    if (second_set.empty()) {
        return;
    }
    std::vector<bool> is_second(std::size_t{std::ranges::max(second_set, {}, &Entity::index).index} + 1);
    std::ranges::for_each(second_set, [&](Entity entity) { is_second[entity.index] = true; });
    for (const Entity entity : members.in_world().first(members.part_starts[2])) {
        if (entity.index < is_second.size() && is_second[entity.index]) {
            throw Error(to_string(entity) + " is in both sets of a neighbour list: keep them apart with With or "
                                            "Without, and give the pairs within a set a list of their own");
        }
    }
}

/// The mean over the members that aren't left out.
template <class Real, std::size_t Dim>
double mean_radius(const MemberColumns<Real, Dim>& members) noexcept {
    double sum = 0;
    for (std::size_t member = 0; member < members.size(); ++member) {
        sum += std::isnan(members.column(0)[member]) ? 0 : members.column(Dim)[member];
    }
    return sum / static_cast<double>(std::max<std::size_t>(members.size() - members.left_out, 1));
}

} // namespace

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::configure(const NeighborListOptions& options) {
    check_list_options<Real>(options, Dim, rules_.is_sized);
    options_ = options;
    range_ = {{}, static_cast<Real>(options.cutoff), 0, static_cast<Real>(options.cutoff * options.cutoff)};
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        const auto side = static_cast<Real>(options.box[axis]);
        range_.half_box[axis] = side != 0 ? side / 2 : std::numeric_limits<Real>::infinity();
    }
}

template <class Real, std::size_t Dim>
PairRange<Real, Dim> PairTable<Real, Dim>::range_within(double cutoff) const {
    // One may be a float and the other a double.
    if (std::abs(cutoff - options_.cutoff) <= options_.cutoff * std::numeric_limits<float>::epsilon()) {
        return range_;
    }
    check_option(!rules_.has_contacts(), "a law's cutoff", cutoff, "the list's own, at which its contacts end");
    check_option(cutoff > 0 && cutoff < options_.cutoff, "a law's cutoff", cutoff,
                 "positive and at most its neighbour list's, or pairs would be missed");
    return {range_.half_box, static_cast<Real>(cutoff), 0, static_cast<Real>(cutoff * cutoff)};
}

template <class Real, std::size_t Dim>
PairRange<Real, Dim> PairTable<Real, Dim>::listed_range() const noexcept {
    constexpr double slack = rounding_margin<Real> * rounding_margin<Real>;
    const double reach = (options_.cutoff + skin_) * slack;
    return {range_.half_box, static_cast<Real>(options_.cutoff * slack), static_cast<Real>(skin_ * slack),
            static_cast<Real>(reach * reach)};
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::refresh(std::span<const MemberRows> parts) {
    const LoopRunner& runner = parts.front().runner();
    now_.read(rules_, parts, range_, true);
    const double moved = is_built_ ? now_.moved_since(built_, range_, rules_.is_sized, runner) : unbounded;
    moved_ = moved != unbounded ? moved : moved_;
    // Two members that have each moved at most half the skin can't have come from outside it to inside the cutoff.
    if (!(2 * moved <= skin_)) {
        refuse_shared_members(now_);
        const double range = options_.cutoff * (rules_.is_sized ? 2 * mean_radius(now_) : 1);
        const double speed = moved_ / static_cast<double>(std::max<std::uint64_t>(uses_, 1));
        expire(is_tile(parts.front().storage())
                   ? skin_
                   : choose_skin(range, is_built_ ? std::optional(skin_) : std::nullopt, speed),
               runner);
        built_.copy_from(now_, shape_columns(), runner);
        is_built_ = true;
        uses_ = 0;
        moved_ = 0;
        ++builds_;
    }
    if (!is_arranged_) {
        arrange(built_, shape_columns(), runner);
    }
    resize_for_overwrite(cells_, groups_.members.size() * rules_.stride());
    rules_.has_contacts() ? gather_rows(runner) : gather_columns(0, rules_.id_column, cells_.data(), runner);
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::rebuild(std::span<const MemberRows> parts, bool needs_ids) {
    now_.read(rules_, parts, range_, needs_ids);
    half_lists_.is_current = false;
    // Nothing moves between the listing and the sum, so the groups' shapes can be the first columns of the cells.
    arrange(now_, rules_.stride(), parts.front().runner());
    gather_columns(shape_columns(), rules_.id_column, groups_.shapes.data(), parts.front().runner());
}

/// A skin s makes each sum cost more by about `Dim * s / radius`, and lasts for `s / (2 * speed)` sums. The skin that
/// costs least in all follows from that. No time is measured, so the choice is the same on every machine.
template <class Real, std::size_t Dim>
double PairTable<Real, Dim>::choose_skin(double range, std::optional<double> last, double speed) const noexcept {
    if (options_.skin != 0 || !last) {
        return options_.skin != 0 ? options_.skin : range / 10;
    }
    // A group of members reaches further than one does. Pairs in the skin are cheap beside those in contact.
    const double radius = range * (rules_.has_contacts() ? 2 : 1.6);
    const double sums_per_build = rules_.has_contacts() ? 10 : 2.4;
    const double best = std::min(std::sqrt(2 * speed * sums_per_build * radius / Dim), range / 2);
    const bool would_last = best >= 3 * speed;
    // It shrinks slowly, since one jump or one birth says little about the steps to come.
    return std::max({would_last ? best : 0, std::min(*last, range) / 2, range / 100});
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::expire(double skin, const LoopRunner& runner) {
    if (half_lists_.is_current && rules_.has_contacts()) {
        kept_ = touching_pairs(runner);
    }
    skin_ = skin;
    is_built_ = is_arranged_ = half_lists_.is_current = full_lists_.is_current = false;
}

template <class Real, std::size_t Dim>
GhostRules PairTable<Real, Dim>::ghost_rules() const {
    return {.position = rules_.position,
            .extent = rules_.is_sized ? rules_.reads[0].front() : nullptr,
            .dimensions = Dim,
            .sets = {},
            .box = rounded_box<Real>(options_.box),
            .reach = options_.cutoff,
            .choose_skin = [this](double range, std::optional<double> last, double speed) {
                return choose_skin(range, last, speed);
            }};
}

template <class Real, std::size_t Dim>
PackedContacts PairTable<Real, Dim>::packed_contacts(const LoopRunner& runner) const {
    Contacts<Real> found = half_lists_.is_current ? touching_pairs(runner) : kept_;
    PackedContacts packed{std::move(found.ends), {}};
    put_bytes(packed.states, std::as_bytes(std::span(found.states)));
    return packed;
}

// A search finds the first contact with the ends that it wants, so the arrivals go in front.
template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::add_contacts(const PackedContacts& arrivals, const LoopRunner& runner) {
    expire(skin_, runner);
    kept_.ends.insert(kept_.ends.begin(), arrivals.ends.begin(), arrivals.ends.end());
    kept_.states.insert(kept_.states.begin(), arrivals.states.size() / sizeof(Real), 0);
    std::ranges::copy(arrivals.states, reinterpret_cast<std::byte*>(kept_.states.data()));
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::arrange(const MemberColumns<Real, Dim>& members, std::size_t columns,
                                   const LoopRunner& runner) {
    groups_.arrange(members, rules_.is_sized, columns, runner);
    edges_.assign(groups_.count(), 0);
    const double reach = (options_.cutoff * (rules_.is_sized ? 2.0 * groups_.largest_radius : 1)) + skin_;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        const double inner = (range_.half_box[axis] / rounding_margin<Real>)-(reach * rounding_margin<Real>);
        for (std::size_t group = 0; std::isfinite(range_.half_box[axis]) && group < groups_.count(); ++group) {
            const Real* const box = &groups_.boxes.front()[Groups<Real, Dim>::place_of_box(group)];
            const bool is_near = std::max(-box[axis * group_size], box[(Dim + axis) * group_size]) >= inner;
            edges_[group] |= static_cast<std::uint8_t>((is_near ? 1U : 0U) << axis);
        }
    }
    is_arranged_ = true;
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::gather_rows(const LoopRunner& runner) {
    run_in_pieces(runner, groups_.members.size(), groups_per_task * group_size, [&](std::size_t slot, std::size_t end) {
        const std::size_t stride = rules_.stride();
        const std::size_t columns = rules_.id_column;
        const std::size_t step = now_.size() + 1;
        const std::uint32_t* const members = groups_.members.data();
        const Real* const numbers = now_.numbers.data();
        for (Real* __restrict to = &cells_[slot * stride]; slot < end; ++slot, to += stride) {
            const Real* from = numbers + members[slot];
            for (std::size_t column = 0; column < columns; column += 2, from += 2 * step) {
                to[column] = from[0];
                to[column + 1] = from[step];
                __asm__ volatile(""); // Or g++ spends more on setting up vectors than they gain.
            }
        }
    });
}

/// One column after another, so that rows in no spatial order need only that column in the cache.
template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::gather_columns(std::size_t first_column, std::size_t end_column, Real* cells,
                                          const LoopRunner& runner) const {
    const std::size_t groups = std::size_t{groups_.count()} + 1;
    const std::size_t tasks = divide_up(groups, groups_per_task);
    runner.run((end_column - first_column) * tasks, [&](std::size_t task) {
        const std::size_t column = first_column + (task / tasks);
        const std::size_t step = rules_.stride() * group_size;
        const std::uint32_t* const members = groups_.members.data();
        const Real* __restrict const from = now_.column(column);
        Real* __restrict const to = cells + (column * group_size);
        const std::size_t first = task % tasks * groups_per_task;
        for (std::size_t group = first, end = std::min(groups, first + groups_per_task); group < end; ++group) {
            for (std::size_t lane = 0; lane < group_size; ++lane) {
                to[(group * step) + lane] = from[members[(group * group_size) + lane]];
            }
        }
    });
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::fill_ids(std::uint64_t key, const LoopRunner& runner) {
    run_in_pieces(runner, now_.size(), groups_per_task * group_size, [&](std::size_t first, std::size_t last) {
        on_best_simd([=, entities = now_.entities.data(), ids = now_.column(rules_.id_column)] {
            for (std::size_t member = first; member < last; ++member) {
                const std::uint64_t bits = scramble(key + (bits_of(entities[member]) * golden_gamma));
                ids[member] = std::bit_cast<Real>(static_cast<UnsignedOfWidth<sizeof(Real)>>(bits));
            }
        });
    });
    Real* const cells = is_built_ ? cells_.data() : groups_.shapes.data();
    if (!rules_.has_contacts()) {
        gather_columns(rules_.id_column, rules_.id_column + 1, cells, runner);
        return;
    }
    run_in_pieces(runner, groups_.members.size(), groups_per_task * group_size, [&](std::size_t slot, std::size_t end) {
        for (; slot < end; ++slot) {
            cells[rules_.place_of(slot, rules_.id_column)] = now_.column(rules_.id_column)[groups_.members[slot]];
        }
    });
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::list_once(FunctionRef<void(PairPartition<Real>&)> list, std::span<const Real> fresh,
                                     const LoopRunner& runner) {
    if (half_lists_.is_current) {
        return;
    }
    half_lists_.start(listed_groups());
    const ContactStates<Real> states(kept_, fresh, runner);
    runner.run(half_lists_.partitions.size(), [&](std::size_t index) {
        PairPartition<Real>& partition = half_lists_.partitions[index];
        list(partition);
        PairLists<Real>::number_copies(partition);
        if (rules_.has_contacts()) {
            const auto entity_in = [this](std::uint32_t slot) { return built_.entities[groups_.members[slot]]; };
            states.attach(partition, entity_in, rules_.set_count == 1,
                          static_cast<std::uint32_t>(groups_.count() * group_size));
        }
    });
    half_lists_.finish(std::size_t{groups_.count()} + 1, runner);
    kept_ = {};
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::list_twice(FunctionRef<void(PairPartition<Real>&)> list, const LoopRunner& runner) {
    if (!full_lists_.is_current) {
        full_lists_.start(listed_groups());
        runner.run(full_lists_.partitions.size(), [&](std::size_t index) { list(full_lists_.partitions[index]); });
        full_lists_.is_current = true;
    }
}

template <class Real, std::size_t Dim>
std::vector<std::uint32_t> PairTable<Real, Dim>::slots_by_entity() const {
    const std::size_t indices =
        now_.size() != 0 ? std::size_t{std::ranges::max(now_.in_world(), {}, &Entity::index).index} + 1 : 0;
    std::vector<std::uint32_t> slots(indices + 1, groups_.slots.back());
    for (std::size_t member = 0; member < now_.size(); ++member) {
        slots[now_.in_world()[member].index] = groups_.slots[member];
    }
    return slots;
}

template <class Real, std::size_t Dim>
Contacts<Real> PairTable<Real, Dim>::touching_pairs(const LoopRunner& runner) const {
    const std::vector<PairPartition<Real>>& partitions = half_lists_.partitions;
    std::vector<std::size_t> firsts{0};
    for (const PairPartition<Real>& partition : partitions) {
        firsts.push_back(std::transform_reduce(partition.touching.begin(), partition.touching.end(), firsts.back(),
                                               std::plus{}, [](std::uint16_t bits) { return std::popcount(bits); }));
    }
    const std::size_t stride = rules_.contact_stride;
    Contacts<Real> found{Buffer<std::array<Entity, 2>>(firsts.back()), Buffer<Real>(firsts.back() * stride)};
    runner.run(partitions.size(), [&](std::size_t nth) {
        const PairPartition<Real>& partition = partitions[nth];
        std::size_t next = firsts[nth];
        for (std::size_t word = 0; word < partition.touching.size(); ++word) {
            for_each_bit(partition.touching[word], word * group_size, [&](std::size_t index) {
                const auto [own, other] = partition.pairs[index].slots;
                found.ends[next] = {built_.entities[groups_.members[own]], built_.entities[groups_.members[other]]};
                copy_state(&partition.states[index * stride], &found.states[next++ * stride], stride);
            });
        }
    });
    return found;
}

template <class Real, std::size_t Dim>
Contacts<Real> PairTable<Real, Dim>::contacts() const {
    const Contacts<Real> found = half_lists_.is_current ? touching_pairs(LoopRunner{}) : kept_;
    std::vector<std::size_t> order(found.ends.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) {
        return std::tuple(order_of(found.ends[index][0]), order_of(found.ends[index][1]), index);
    });
    Contacts<Real> sorted;
    for (const std::size_t index : order) {
        const Real* const state = &found.states[index * rules_.contact_stride];
        sorted.ends.push_back(found.ends[index]);
        sorted.states.insert(sorted.states.end(), state, state + rules_.contact_stride);
    }
    return sorted;
}

template <class Real, std::size_t Dim>
void PairTable<Real, Dim>::serialize(Archive& archive) {
    const std::uint32_t version = archive.version(2);
    NeighborListOptions options = options_;
    archive(options.cutoff, options.skin, options.box);
    if (archive.is_hashing()) {
        return;
    }
    std::vector<Entity> entities(built_.entities.begin(), built_.entities.end());
    std::vector<std::array<Real, Dim>> points(entities.size());
    std::vector<Real> radii(rules_.is_sized ? entities.size() : 0);
    const auto visit_shapes = [&](const std::invocable<Real&, Real&> auto& exchange) {
        for (std::size_t index = 0; index < shape_columns(); ++index) {
            for (std::size_t member = 0; member < entities.size(); ++member) {
                exchange(index < Dim ? points[member][index] : radii[member], built_.column(index)[member]);
            }
        }
    };
    visit_shapes([](Real& saved, Real own) { saved = own; });
    std::uint64_t first_set_size = built_.part_starts[2];
    std::array<std::uint64_t, 2> ghosts{built_.part_starts[2] - built_.part_starts[1],
                                        built_.part_starts[4] - built_.part_starts[3]};
    archive(builds_, is_built_);
    if (is_built_) {
        archive(entities, points);
    }
    if (version >= 1) {
        archive(radii, first_set_size, skin_, uses_, moved_);
    }
    if (version >= 2) {
        archive(ghosts);
    }
    if (!archive.is_loading()) {
        return;
    }
    configure(options);
    skin_ = version >= 1 ? skin_ : options.skin;
    check_option(skin_ >= 0 && moved_ >= 0, "the saved skin", skin_, "at least 0");
    require_length(points.size(), entities.size());
    require_length(radii.size(), rules_.is_sized && is_built_ ? entities.size() : radii.size());
    built_.resize(entities.size(), shape_columns());
    std::ranges::copy(entities, built_.entities.begin());
    visit_shapes([](Real saved, Real& own) { own = saved; });
    const std::size_t all = entities.size();
    const std::size_t first_set = version >= 1 ? std::min<std::size_t>(first_set_size, all) : all;
    built_.part_starts = {0, first_set - std::min<std::size_t>(ghosts[0], first_set), first_set,
                          all - std::min<std::size_t>(ghosts[1], all - first_set), all};
    built_.left_out = 0;
    for (std::size_t member = 0; member < entities.size(); ++member) {
        if (!is_finite(points[member]) || (rules_.is_sized && !std::isfinite(radii[member]))) {
            built_.column(0)[member] = std::numeric_limits<Real>::quiet_NaN();
            ++built_.left_out;
        }
    }
    is_arranged_ = half_lists_.is_current = full_lists_.is_current = false;
}

template class PairTable<float, 2>;
template class PairTable<float, 3>;
template class PairTable<double, 2>;
template class PairTable<double, 3>;

} // namespace shoal::detail
