#include "explain.hpp"

#include <iomanip>
#include <sstream>

namespace shoal::detail {
namespace {

class PlanPrinter {
public:
    PlanPrinter(const Pattern& pattern, const RowsByStep& actual_rows) : pattern_(pattern), actual_rows_(actual_rows) {
        out_.imbue(std::locale::classic());
        line("estimated", "actual", 0, "step");
    }

    void print(const Chain& chain, double entering, std::size_t depth) {
        double before = entering;
        for (const Step& step : chain.steps) {
            const std::string text = describe(step);
            if (step.action == Action::fork || (step.action == Action::merge && step.next > 1)) {
                line("", "", depth + step.depth - (step.action == Action::merge ? 1 : 0),
                     step.action == Action::fork ? "either" : "or");
            } else if (!text.empty()) {
                const auto actual = actual_rows_.find(&step);
                line(shown(entering * step.rows), std::to_string(actual != actual_rows_.end() ? actual->second : 0),
                     depth + step.depth, text);
            }
            // The others repeat what an earlier branch showed.
            const bool has_own_chains =
                step.clause != not_found || step.action == Action::multiply || step.action == Action::check_any;
            for (std::size_t i = 0; has_own_chains && i < step.chains.size(); ++i) {
                if (i != 0) {
                    line("", "", depth + step.depth, "or");
                }
                print(*step.chains[i], before, depth + step.depth + 1);
            }
            before = entering * step.rows;
        }
    }

    [[nodiscard]] std::string text() const { return out_.str(); }

private:
    static std::string shown(double rows) {
        return rows < 1e15 ? std::to_string(static_cast<std::uint64_t>(std::ceil(rows))) : "> 1e15";
    }

    void line(const std::string& estimated, const std::string& actual, std::size_t depth, const std::string& text) {
        out_ << std::setw(10) << estimated << ' ' << std::setw(10) << actual << std::string(2 + (2 * depth), ' ')
             << text << '\n';
    }

    [[nodiscard]] std::string binding(const Step& step, const char* verb) const {
        std::string clauses = step.sides.empty() ? pattern_.text_of(pattern_.clauses[step.clause]) : "";
        for (const LinkSide side : step.sides) {
            clauses += (clauses.empty() ? "" : " and ") + pattern_.text_of(pattern_.clauses[side.clause]);
        }
        const std::string source = pattern_.name_of(step.slot);
        return (step.only_counts ? "count " + source : verb + (' ' + source)) + ": " + clauses;
    }

    /// Empty for a step that is only a part of another.
    [[nodiscard]] std::string describe(const Step& step) const {
        const std::string clause = step.clause != not_found ? pattern_.text_of(pattern_.clauses[step.clause]) : "";
        switch (step.action) {
        case Action::list_blocks:
        case Action::list_groups:
        case Action::fork:
        case Action::finish:
            return "";
        case Action::scan_block:
        case Action::scan_group:
            return binding(step, "scan");
        case Action::follow:
        case Action::expand:
            return binding(step, step.sides.size() > 1 ? "intersect" : "follow");
        case Action::walk:
            return binding(step, "walk");
        case Action::find_near:
            return binding(step, "look up");
        case Action::copy:
            return binding(step, "copy");
        case Action::check_none:
            return clause.empty() ? "check that no earlier branch matches" : "check " + clause;
        case Action::check_any:
            return clause.empty() ? "check that this has a match:" : "check " + clause;
        case Action::check_first_witness:
            return "keep each tuple once";
        case Action::multiply:
            return "multiply by the count of" + (clause.empty() ? ":" : ' ' + clause);
        case Action::merge:
            return clause.empty() ? "" : "together: " + clause;
        case Action::blank:
            return "leave the optional sources null";
        default:
            return "check " + clause;
        }
    }

    const Pattern& pattern_;
    const RowsByStep& actual_rows_;
    std::ostringstream out_;
};

} // namespace

std::string show_plan(const Pattern& pattern, const Chain& plan, const RowsByStep& actual_rows) {
    PlanPrinter printer(pattern, actual_rows);
    printer.print(plan, 1, 0);
    return printer.text();
}

} // namespace shoal::detail
