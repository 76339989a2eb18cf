#include "viewer/history.hpp"

namespace shoal::harness {

void History::add(std::uint64_t step, const Statistics& statistics) {
    constexpr std::size_t most_rows = 2000;
    const std::scoped_lock lock(mutex_);
    error_.clear();
    if (rows_.size() >= 2 && rows_.back()[0] - rows_[rows_.size() - 2][0] < gap_) {
        rows_.pop_back();
    }
    if (rows_.size() == most_rows) {
        gap_ = 2 * (rows_.back()[0] - rows_.front()[0]) / most_rows;
        const auto is_too_near = [this](const std::vector<double>& kept, const std::vector<double>& later) {
            return std::floor(kept[0] / gap_) == std::floor(later[0] / gap_);
        };
        rows_.erase(std::ranges::unique(rows_, is_too_near).begin(), rows_.end());
        ++epoch_;
    }
    std::vector<double>& row = rows_.emplace_back(1, static_cast<double>(step));
    for (const auto& [name, value] : statistics) {
        row.push_back(value);
        rows_.size() == 1 ? names_.push_back(name) : void();
    }
}

void History::fail(const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    error_ = cause;
}

ViewerJson History::news(std::uint64_t epoch, std::uint64_t known) const {
    std::unique_lock lock(mutex_);
    const std::size_t first = epoch == epoch_ && known != 0 && known <= rows_.size() ? known - 1 : 0;
    const std::vector rows(rows_.begin() + static_cast<std::ptrdiff_t>(first), rows_.end());
    ViewerJson json{{"names", names_}, {"epoch", epoch_}, {"first", first}, {"problem", error_}};
    lock.unlock();
    json["rows"] = rows;
    return json;
}

} // namespace shoal::harness
