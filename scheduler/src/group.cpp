#include "group.hpp"

#include <algorithm>

namespace shoal::detail {
namespace {

/// Below this, the rows stay in a core's own cache from step to step.
constexpr std::size_t fewest_prefetched_blocks = 32;

/// A system may read only a corner of a wider component.
constexpr std::size_t widest_prefetched_cell = 64;

void append_lines(const Routine& routine, const MatchedArchetype& matched, std::vector<std::uint32_t>& lines) {
    const std::size_t* offset = matched.offsets;
    const auto append_column = [&](std::size_t cell_size) {
        const std::size_t start = *offset++;
        if (start != absent_column && cell_size <= widest_prefetched_cell) {
            for (std::size_t line = start; line < start + (cell_size * block_rows); line += cache_line) {
                lines.push_back(static_cast<std::uint32_t>(line));
            }
        }
    };
    for (const TypeInfo* type : routine.uses().filter.columns) {
        if (type == nullptr) {
            append_column(sizeof(Entity));
        } else if (type->fields.empty()) {
            append_column(type->is_tag ? 0 : type->size);
        } else {
            for (const FieldInfo& field : type->fields) {
                append_column(field.size);
            }
        }
    }
}

} // namespace

Group::Group(std::vector<System*> systems, const Arena& arena, const Settings& settings)
    : systems_(std::move(systems)), is_row_parallel_(systems_.front()->is_row_parallel()),
      takes_commands_(std::ranges::any_of(systems_, [](const System* system) { return system->routine->uses().takes_commands; })),
      loop_(arena, settings.grain, settings.partitioner) {}

void Group::prepare(const Storage& storage) {
    const bool rows_changed = structure_version_ != storage.structure_version();
    if (!rows_changed && !takes_commands_) {
        return;
    }
    for (const System* system : systems_) {
        system->routine->prepare();
    }
    if (rows_changed && is_row_parallel_) {
        find_segments();
    }
    structure_version_ = storage.structure_version();
}

void Group::find_segments() {
    turns_.clear();
    for (const System* system : systems_) {
        for (const MatchedArchetype& matched : system->routine->match().archetypes()) {
            turns_.push_back({system, &matched});
        }
    }
    const auto rank_of = [](const Turn& turn) { return turn.matched->rank; };
    if (!std::ranges::is_sorted(turns_, {}, rank_of)) {
        std::ranges::stable_sort(turns_, {}, rank_of);
    }

    segments_.clear();
    block_count_ = 0;
    for (auto first = turns_.begin(); first != turns_.end();) {
        const auto last = std::ranges::upper_bound(first, turns_.end(), rank_of(*first), {}, rank_of);
        segments_.push_back({first->matched->archetype, block_count_, {first, last}, {}});
        block_count_ += first->matched->archetype->block_count();
        first = last;
    }

    for (Segment& segment : segments_) {
        if (block_count_ >= fewest_prefetched_blocks && segment.archetype->block_count() > 1) {
            for (const Turn& turn : segment.turns) {
                append_lines(*turn.system->routine, *turn.matched, segment.lines);
            }
            std::ranges::sort(segment.lines);
            segment.lines.erase(std::ranges::unique(segment.lines).begin(), segment.lines.end());
        }
    }
}

void Group::start() const {
    for (System* system : systems_) {
        system->start();
    }
}

void Group::finish() const {
    for (const System* system : systems_) {
        system->finish();
    }
}

// The next block is fetched a slice at a time between the turns, so memory is busy while the core computes.
void Group::run_block(const Segment& segment, std::size_t block) {
    const bool prefetches = !segment.lines.empty() && block + 1 < segment.archetype->block_count();
    const std::byte* next_block = prefetches ? segment.archetype->block(block + 1) : nullptr;
    std::span<const std::uint32_t> lines = prefetches ? segment.lines : std::span<const std::uint32_t>();
    const std::size_t slice = prefetches ? divide_up(lines.size(), segment.turns.size()) : 0;
    for (const Turn& turn : segment.turns) {
        const std::size_t count = std::min(slice, lines.size());
        for (const std::uint32_t line : lines.first(count)) {
            __builtin_prefetch(next_block + line);
        }
        lines = lines.subspan(count);
        if (turn.system->is_running) {
            turn.system->routine->run_block(turn.matched, block);
        }
    }
}

void Group::run_blocks(std::size_t first, std::size_t last) const {
    visit_blocks(std::span<const Segment>(segments_), first, last, run_block);
}

void Group::run_inline() {
    start();
    if (is_row_parallel_) {
        if (std::ranges::any_of(systems_, &System::is_running)) {
            run_blocks(0, block_count_);
        }
    } else if (systems_.front()->is_running) {
        systems_.front()->routine->run_serially();
    }
    finish();
}

void Group::run_parallel(WorkMeter* meter) {
    if (block_count_ <= 1) {
        WorkMeter::measure(meter, [this] { run_inline(); });
        return;
    }
    WorkMeter::measure(meter, [this] { start(); });
    if (std::ranges::any_of(systems_, &System::is_running)) {
        loop_.run(block_count_, [&](std::size_t first, std::size_t last) {
            WorkMeter::measure(meter, [&] { run_blocks(first, last); });
        });
    }
    finish();
}

} // namespace shoal::detail
