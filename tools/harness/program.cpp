#include "harness/program.hpp"

#include "harness/run_flags.hpp"

#include <csignal>
#include <iostream>

#include <unistd.h>

namespace shoal::harness {
namespace {

Model version_for(const Program& program, StartOptions& options) {
    if (program.only_simd && options.simd.value_or(*program.only_simd) != *program.only_simd) {
        throw Error("this program is compiled for " + std::string(to_string(*program.only_simd)) +
                    " alone: build it with shoal_simd_sources to have a choice");
    }
    options.simd = program.only_simd ? *program.only_simd : options.simd.value_or(best_simd());
    return program.version(*options.simd);
}

/// No system's parameters show what its commands insert. In a program of one model, all such types are that model's.
Model with_queued_types(Model model) {
    for (const detail::TypeInfo* type : detail::ProgramType::queued()) {
        if (detail::ProgramType::find(detail::name_of(*type)) != nullptr) {
            model.types.emplace_back(*type);
        }
    }
    return model;
}

int execute_as_main(Program program, int argc, char** argv) {
    program.version = [version = program.version](Simd simd) { return with_queued_types(version(simd)); };
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN)); // A limit on file sizes then gives an error, as a full disk does.
    return execute(program, {argv + std::min(argc, 1), argv + argc}, std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
}

} // namespace

int execute(const Program& program, std::vector<std::string> arguments, std::ostream& out, std::ostream& errors,
            bool errors_are_on_terminal) {
    const Model described = program.version(program.only_simd.value_or(detail::usable_simd()));
    const Console console{described.name, out, errors, errors_are_on_terminal};
    if (!arguments.empty() && arguments.front() == "tune") {
        CLI::App app("Finds the fastest threads, grain and partitioner.", described.name + " tune");
        TuneOptions options;
        add_tune_flags(app, options);
        app.footer(describe_defaults(described));
        return parse_and_act(app, {arguments.begin() + 1, arguments.end()}, console, [&] {
            check_parameters(described, options.start);
            tune_model(version_for(program, options.start), options, console);
            return 0;
        });
    }
    CLI::App app(described.summary, described.name);
    RunOptions options;
    add_run_flags(app, options);
    app.footer(describe_defaults(described) + "\n\n`" + described.name + " tune` finds the fastest settings.");
    return parse_and_act(app, std::move(arguments), console, [&] {
        check_parameters(described, options.start, options.sweeps);
        const Model model = version_for(program, options.start);
        return run_model(model, options, console);
    });
}

int run(int argc, char** argv, const Model& model, Simd compiled_for) {
    return execute_as_main({[&model](Simd /*simd*/) { return model; }, compiled_for}, argc, argv);
}

int run(int argc, char** argv, Model (*version)(Simd)) { return execute_as_main({version, std::nullopt}, argc, argv); }

} // namespace shoal::harness
