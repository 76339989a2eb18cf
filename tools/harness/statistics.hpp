#pragma once

#include "harness/parameters.hpp"
#include "harness/subject.hpp"

namespace shoal::harness {

/// What is logged of a run's state: the counts, the fields of the resources that the model names, and its own measures.
class StatisticsSource {
public:
    explicit StatisticsSource(const Subject& subject);

    /// `state` is the subject's, or a copy. Throws if the model's measures have other names than the first time.
    [[nodiscard]] std::vector<NamedText> of(const State& state) const;

private:
    const Subject& subject_;
    std::vector<ComponentColumns> counted_;
    std::vector<ComponentColumns> resources_;
    mutable std::optional<std::vector<std::string>> measure_names_;
};

[[nodiscard]] std::vector<NamedText> as_texts(const Statistics& statistics);

/// The cells of a CSV line, each after a comma.
[[nodiscard]] std::string csv_names(const std::vector<NamedText>& columns);
[[nodiscard]] std::string csv_values(const std::vector<NamedText>& columns);

} // namespace shoal::harness
