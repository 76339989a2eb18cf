#include "harness/records.hpp"
#include "harness/state_check.hpp"

namespace shoal::harness {

struct Recorder::State {
    State(World& world, Model its_model, const Recording& files, SnapshotNotes resumed)
        : model(std::move(its_model)),
          subject(model, harness::State(world), {}, named_by_systems(model), std::move(resumed)), check(subject),
          records(files, subject), recording(files) {}

    Model model;
    Subject subject;
    StateCheck check;
    Records records;
    Recording recording;
};

Recorder::Recorder(World& world, Model model, const Recording& files, SnapshotNotes resumed) {
    check_paths(files, std::nullopt, std::nullopt, {});
    state_ = std::make_unique<State>(world, std::move(model), files, std::move(resumed));
    state_->records.commit();
}

Recorder::~Recorder() = default;

void Recorder::record_step(double seconds) {
    ++state_->subject.steps;
    state_->check.after_step();
    if (state_->records.is_due()) {
        state_->check.before_record(state_->records.is_frame_due());
        state_->records.add_step(seconds);
    }
}

void Recorder::save(const std::string& path) {
    check_paths(state_->recording, std::nullopt, path, {});
    state_->check.check_all();
    state_->records.save(path);
}

std::uint64_t Recorder::steps() const noexcept { return state_->subject.steps; }

} // namespace shoal::harness
