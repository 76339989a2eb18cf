#include "formats/text/csv.hpp"
#include "formats/text/output_file.hpp"
#include "harness/run_journal.hpp"
#include "harness/simulation.hpp"
#include "harness/state_check.hpp"
#include "harness/statistics.hpp"
#include "snapshot/tiled_file.hpp"
#include "tiles/tile_set.hpp"

#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

namespace shoal::harness {
namespace {

constexpr std::size_t most_runs = 1'000'000;

std::vector<RunResult> all_combinations(const Model& model, const Ensemble& ensemble) {
    const std::vector<Sweep> sweeps = canonical(model, ensemble.sweeps, ensemble.start.set);
    const Start& start = ensemble.start;
    const std::vector<std::uint64_t> seeds =
        ensemble.seeds.empty() ? std::vector{start.resume ? detail::inspect_head(*start.resume).seed : start.seed}
                               : ensemble.seeds;
    std::size_t count = seeds.size();
    for (const Sweep& sweep : sweeps) {
        count = std::min(count, most_runs + 1) * sweep.values.size();
    }
    if (count > most_runs) {
        throw Error(fmt::format("an ensemble may have {} runs at most: split it", most_runs));
    }
    std::vector<RunResult> results(count);
    for (std::size_t run = 0; run < count; ++run) {
        results[run].seed = seeds[run % seeds.size()];
        for (std::size_t stride = count; const auto& [name, values] : sweeps) {
            stride /= values.size();
            results[run].values.push_back({name, values[run / stride % values.size()]});
        }
    }
    return results;
}

/// One line that differs if any run could: the program, its input, and all flags but those for speed.
std::string fingerprint(const Model& model, const Ensemble& ensemble, const std::vector<RunResult>& runs) {
    std::uint64_t hash = 0;
    const auto add = [&hash](std::string_view part) { hash = XXH64(part.data(), part.size(), hash); };
    const Start& start = ensemble.start;
    for (const std::optional<std::string>& path :
         {std::optional<std::string>("/proc/self/exe"), start.input, start.resume}) {
        std::ifstream file(path.value_or(""), std::ios::binary);
        for (std::string block(1U << 16U, 0); file.read(block.data(), std::ssize(block)).gcount() > 0;) {
            add(std::string_view(block).substr(0, file.gcount()));
        }
    }
    add(fmt::format("{} {} {} {}", model.name, ensemble.steps, start.entities.value_or(model.entities),
                    ensemble.seeds.empty()));
    add(start.tiles ? fmt::format("{} {} {}", (*start.tiles)[0], (*start.tiles)[1], (*start.tiles)[2]) : "");
    const auto add_values = [&](const std::vector<Assignment>& values) {
        for (const auto& [name, value] : values) {
            add(name);
            add(value);
        }
    };
    World defaults;
    set_parameters(defaults, model, start.set);
    add(csv_values(parameters_in(defaults, model)));
    for (const RunResult& run : runs) {
        add(std::to_string(run.seed));
        add_values(run.values);
    }
    return fmt::format("The finished runs of ensemble {:016x}", hash);
}

/// A run that has ended on another rank.
struct EndedRun {
    std::size_t run = 0;
    RunResult result;
    RunTable table;
};

class EnsembleRunner {
public:
    EnsembleRunner(const Model& model, const Ensemble& ensemble, detail::Team& team)
        : model_(model), ensemble_(ensemble), team_(team), results_(all_combinations(model, ensemble)) {
        if (const std::optional<std::string>& input = ensemble.start.input;
            input && !std::filesystem::is_regular_file(*input)) {
            throw Error(*input + " is no regular file, and each run must read it");
        }
        if (ensemble.stats && team.is_root()) {
            const bool is_stream = table_.emplace(*ensemble.stats).is_stream();
            table_->claim();
            journal_.emplace(is_stream ? "" : *ensemble.stats + ".runs", fingerprint(model, ensemble, results_),
                             results_);
        }
    }

    std::vector<RunResult> run() {
        for (std::size_t run = 0; run < results_.size(); ++run) {
            if (results_[run].status == RunResult::Status::unfinished) {
                pending_.push_back(run);
            }
        }
        done_ = results_.size() - pending_.size();
        if (done_ != 0) {
            note(fmt::format("{} of {} runs had finished before", done_, results_.size()));
        }
        const std::size_t threads = Schedule(detail::sharing_cores(ensemble_.start.settings, team_.ranks())).threads();
        team_.size() > 1 ? run_on_ranks(threads) : run_pending(threads);
        write_table();
        return team_.size() > 1 ? detail::unpacked<std::vector<RunResult>>(team_.broadcast(detail::packed(results_)))
                                : std::move(results_);
    }

private:
    void run_pending(std::size_t threads) {
        // Whole runs share nothing, so they get the threads first.
        next_ = 0;
        std::vector<std::jthread> workers(std::min(threads, pending_.size()));
        for (std::jthread& worker : workers) {
            worker = std::jthread([this, each = threads / workers.size()] { work(each); });
        }
        workers.clear();
        if (fatal_error_) {
            std::rethrow_exception(fatal_error_);
        }
    }

    /// The first rank deals out a wave of runs at a time, and keeps the journal.
    void run_on_ranks(std::size_t threads) {
        const auto all = detail::unpacked<std::vector<std::size_t>>(team_.broadcast(detail::packed(pending_)));
        auto per_rank = static_cast<double>(2 * threads);
        team_.maximise({&per_rank, 1});
        const std::size_t wave = static_cast<std::size_t>(per_rank) * team_.size();
        for (std::size_t first = 0; first < all.size() && !team_.any(should_stop()); first += wave) {
            pending_.clear();
            for (std::size_t nth = first + team_.rank(); nth < std::min(all.size(), first + wave);
                 nth += team_.size()) {
                pending_.push_back(all[nth]);
            }
            run_pending(threads);
            const detail::Bytes ended = team_.gather(std::exchange(ended_, {}));
            for (detail::Unpacker in(ended); !in.empty();) {
                auto [run, result, table] = detail::unpacked<EndedRun>(in.bytes(in.get<std::uint64_t>()));
                results_[run] = std::move(result);
                keep(run, table);
            }
        }
    }

    void keep(std::size_t run, const RunTable& table) {
        const RunResult& result = results_[run];
        if (!team_.is_root()) {
            detail::put_list(ended_, detail::packed(EndedRun{run, result, table}));
            return;
        }
        if (journal_ && result.status == RunResult::Status::finished) {
            journal_->add(run, result, table);
        }
        if (result.status != RunResult::Status::unfinished && ensemble_.on_progress) {
            ensemble_.on_progress(++done_);
        }
    }

    [[nodiscard]] bool should_stop() const {
        return has_stopped_ || (ensemble_.should_stop && ensemble_.should_stop());
    }

    /// Each run would say the same of its input.
    void note(std::string_view text) {
        const std::scoped_lock lock(mutex_);
        if (ensemble_.on_note && notes_.emplace(text).second) {
            ensemble_.on_note(text);
        }
    }

    void work(std::size_t threads) noexcept {
        try {
            for (std::size_t next = 0; !should_stop() && (next = next_++) < pending_.size();) {
                RunResult& result = results_[pending_[next]];
                const RunTable table = try_to_run(result, threads);
                const std::scoped_lock lock(mutex_);
                keep(pending_[next], table);
            }
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            fatal_error_ = std::current_exception();
            has_stopped_ = true;
        }
    }

    RunTable try_to_run(RunResult& result, std::size_t threads) {
        try {
            return run_one(result, threads);
        } catch (const std::exception& error) {
            result.error = error.what();
        } catch (...) {
            result.error = "it threw something that is no std::exception";
        }
        result.status = RunResult::Status::failed;
        return {};
    }

    RunTable run_one(RunResult& result, std::size_t threads) {
        Start start = ensemble_.start;
        start.seed = result.seed;
        start.settings.threads = threads;
        start.settings.arena = nullptr;
        start.ranks = {};
        start.set.insert(start.set.end(), result.values.begin(), result.values.end());
        Simulation simulation(model_, start, [this](std::string_view text) { note(text); });
        Subject& subject = simulation.subject;
        if (start.resume && !ensemble_.seeds.empty()) {
            simulation.tiles ? simulation.tiles->reseed(result.seed) : simulation.world.reseed(result.seed);
        }
        StateCheck check(subject);
        const StatisticsSource source(subject);
        const std::vector<NamedText> swept = swept_columns(result, subject.state.resources());
        const std::string prefix = std::to_string(result.seed) + csv_values(swept);
        RunTable table;
        for (std::uint64_t step = 0; step < ensemble_.steps; ++step) {
            if (should_stop()) {
                return {};
            }
            if (ensemble_.stats) {
                table.rows += fmt::format("{},{}{}\n", prefix, subject.steps, csv_values(source.of(subject.state)));
            }
            simulation.step();
            check.after_step();
        }
        check.check_all();
        const std::vector<NamedText> last = source.of(subject.state);
        table.rows += fmt::format("{},{}{}\n", prefix, subject.steps, csv_values(last));
        table.header = fmt::format("seed{},step{}", csv_names(swept), csv_names(last));
        for (const auto& [name, text, number] : last) {
            if (number) {
                result.statistics.emplace_back(name, parse_all<double>(text).value_or(NAN));
            }
        }
        result.hash = subject.state.hash();
        result.status = RunResult::Status::finished;
        return table;
    }

    [[nodiscard]] std::vector<NamedText> swept_columns(const RunResult& result, const World& world) const {
        const std::vector<NamedText> all = parameters_in(world, model_);
        std::vector<NamedText> swept;
        for (const Assignment& value : result.values) {
            NamedText& column = swept.emplace_back(*std::ranges::find(all, value.name, &NamedText::name));
            if (column.name == "seed" || column.name == "step" || column.name == "entities") {
                column.name = "parameter." + column.name;
            }
        }
        return swept;
    }

    void write_table() {
        if (!table_ || !journal_ || journal_->is_empty()) {
            return;
        }
        journal_->write_table(*table_);
        table_->commit();
        if (std::ranges::count(results_, RunResult::Status::unfinished, &RunResult::status) == 0) {
            journal_->discard();
        }
    }

    const Model& model_;
    const Ensemble& ensemble_;
    detail::Team& team_;
    std::vector<RunResult> results_;
    std::optional<OutputFile> table_;
    std::optional<RunJournal> journal_;
    std::vector<std::size_t> pending_;
    std::atomic<std::size_t> next_ = 0;
    std::atomic<bool> has_stopped_ = false;
    /// It guards the journal, the callbacks and all below.
    std::mutex mutex_;
    std::size_t done_ = 0;
    std::set<std::string> notes_;
    /// For the first rank.
    detail::Bytes ended_;
    std::exception_ptr fatal_error_;
};

} // namespace

std::vector<RunResult> run_ensemble(const Model& model, const Ensemble& ensemble) {
    detail::Team team(ensemble.start.ranks);
    std::vector<RunResult> results;
    team.together("ensemble", [&] {
        team.require_same_program();
        results = EnsembleRunner(model, ensemble, team).run();
    });
    return results;
}

} // namespace shoal::harness
