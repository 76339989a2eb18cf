#include "storage.hpp"
#include "tiles/tile_state.hpp"

#include <algorithm>
#include <iterator>

namespace shoal::detail {
namespace {

constexpr std::size_t word = 4;
/// A wider cell is quicker to copy with memcpy.
constexpr std::size_t widest_in_words = 32;

/// Collects the copies of one section of an edge.
class CopyPlanner {
public:
    explicit CopyPlanner(std::vector<ColumnCopy>& copies) noexcept : copies_(copies), first_(copies.size()) {}

    void add(std::size_t from, std::size_t to, std::size_t size) {
        if (size == 0 || (size == word && extends_last(from, to))) {
            return;
        }
        const std::size_t words = size % word == 0 && size <= widest_in_words ? size / word : 0;
        copies_.push_back({from, to, static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(words), word, word});
    }

private:
    /// Adds a word to the last copy, if it is as far on as that one's words lie apart.
    bool extends_last(std::size_t from, std::size_t to) noexcept {
        if (copies_.size() == first_ || copies_.back().cell_size != word) {
            return false;
        }
        ColumnCopy& last = copies_.back();
        if (last.words == 1 && from - last.from <= UINT32_MAX && to - last.to <= UINT32_MAX) {
            last.from_step = static_cast<std::uint32_t>(from - last.from);
            last.to_step = static_cast<std::uint32_t>(to - last.to);
        }
        const bool is_next = from == last.from + (std::size_t{last.words} * last.from_step) &&
                             to == last.to + (std::size_t{last.words} * last.to_step);
        last.words += is_next ? 1 : 0;
        return is_next;
    }

    std::vector<ColumnCopy>& copies_;
    std::size_t first_;
};

void plan_values(const BundleInfo& bundle, const Archetype& target, CopyPlanner planner) {
    for (const BundlePart& part : bundle.parts) {
        for (std::size_t i = 0; target.has(part.component) && i < part.type->column_count(); ++i) {
            const Column& column = target.columns()[target.first_column(part.component) + i];
            planner.add(part.offset + (part.type->fields.empty() ? 0 : part.type->fields[i].offset), column.offset,
                        column.trivial_size);
        }
    }
}

} // namespace

[[gnu::noinline]] void ArchetypeEdge::plan_again(const Storage& storage) {
    const std::span<const Column> columns =
        source != nullptr && source != target ? source->columns() : std::span<const Column>();
    planned_for = plain_for = UINT64_MAX;
    copies.clear();
    copies.reserve(3);
    std::array<std::size_t, 2> ends{};
    for (const bool is_kept : {true, false}) {
        CopyPlanner planner(copies);
        for (const Column& column : columns) {
            const std::uint32_t first = target != nullptr ? target->first_column(column.component) : not_found;
            if ((first != not_found) == is_kept) {
                planner.add(column.offset, is_kept ? target->columns()[first + column.field].offset : column.offset,
                            column.trivial_size);
            }
        }
        ends[is_kept ? 0 : 1] = copies.size();
    }
    if (edit == Edit::insert) {
        plan_values(*bundle, *target, CopyPlanner(copies));
    }
    first_dropped = copies.data() + ends[0];
    first_written = copies.data() + ends[1];
    planned_for = layout_version();

    const auto is_plain = [](const Archetype* archetype) {
        return archetype == nullptr ||
               (archetype->is_trivial() && !archetype->has_stamps() && !archetype->keeps_versions());
    };
    const bool has_other_work = bundle == nullptr ? source->is_tracked() : bundle->is_tracked || bundle->has_sparse;
    if (!has_other_work && source != target && is_plain(source) && is_plain(target) &&
        (source != nullptr ? !storage.holds_resources(*source) : storage.staging == nullptr)) {
        plain_for = planned_for;
    }
}

[[gnu::noinline]] ArchetypeEdge& ArchetypeEdges::add(std::uint32_t source, Edit edit, const Bundle* bundle,
                                                     Storage& storage) {
    ArchetypeEdge edge{.key = {source, edit, bundle},
                       .source = source != no_archetype ? &storage.archetypes[source] : nullptr,
                       .target = nullptr,
                       .bundle = bundle != nullptr ? &storage.bundles.find_or_add(*bundle, storage) : nullptr,
                       .edit = edit};
    if (edge.bundle != nullptr && edge.source != nullptr) {
        const std::span<const TypeId> named = edge.bundle->home->components();
        components_.clear();
        if (edit == Edit::insert) {
            std::ranges::set_union(edge.source->components(), named, std::back_inserter(components_));
        } else {
            std::ranges::copy_if(edge.source->components(), std::back_inserter(components_), [&](TypeId type) {
                return !edge.bundle->home->has(type) || (storage.tile != nullptr && type == storage.tile->key_type);
            });
        }
        edge.target = &storage.archetypes.find_or_add(components_, storage.types);
    } else if (edge.bundle != nullptr) {
        edge.target = edge.bundle->home;
    }
    by_key_.reserve_one();
    by_key_.insert({source, edit, bundle}, &edges_.emplace_back(std::move(edge)));
    return edges_.back();
}

void ArchetypeEdges::forget_plans() noexcept {
    for (ArchetypeEdge& edge : edges_) {
        edge.planned_for = edge.plain_for = UINT64_MAX;
    }
    untracked_sets_ = {};
}

void ArchetypeEdges::clear() noexcept {
    by_key_.clear();
    last_taken_ = {};
    untracked_sets_ = {};
    edges_.clear();
}

} // namespace shoal::detail
