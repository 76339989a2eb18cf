#pragma once

#include <shoal/kernel/detail/iteration/typed_body.hpp>
#include <shoal/kernel/untyped_rows.hpp>
#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/detail/condition.hpp>
#include <shoal/scheduler/detail/world_parameter.hpp>
#include <shoal/scheduler/profile.hpp>
#include <shoal/scheduler/settings.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

namespace shoal {
namespace detail {

class ScheduleCore;
ScheduleCore& core_of(const Schedule& schedule);
struct System;

} // namespace detail

/// Says when a system runs. It is valid as long as its schedule is.
class SystemOptions {
public:
    /// Runs later than the named system of the same schedule, and sees its commands applied.
    SystemOptions& after(std::string system);
    /// Runs earlier than the named system, which sees this one's commands applied.
    SystemOptions& before(std::string system);
    /// Runs in the first step and in every `steps`-th after it.
    SystemOptions& every(std::uint64_t steps);

    /// Runs only if `condition`, which takes read-only parameters as a system does, is true at the system's turn.
    template <std::move_constructible Condition, class = detail::Isa>
    SystemOptions& run_if(Condition condition) {
        using Body = detail::ConditionBody<Condition>;
        using Typed = detail::TypedBody<Body, detail::Caller::schedule>;
        return add_condition(detail::OwnedBody(new Typed(Body{std::move(condition), verdict()})));
    }

private:
    friend class Schedule;

    SystemOptions(detail::ScheduleCore& schedule, detail::System& system) noexcept
        : schedule_(&schedule), system_(&system) {}

    [[nodiscard]] bool* verdict() const noexcept;
    SystemOptions& add_condition(detail::OwnedBody condition);

    detail::ScheduleCore* schedule_;
    detail::System* system_;
};

/// Systems in an order. A step gives the result of running them one at a time, whatever the `Settings`.
class Schedule {
public:
    Schedule() : Schedule(Settings{}) {}
    explicit Schedule(const Settings& settings) : Schedule("main", settings) {}
    /// A world keeps each system's state under this name and the system's own.
    explicit Schedule(std::string name, const Settings& settings = {});
    Schedule(Schedule&& other) noexcept;
    Schedule& operator=(Schedule&& other) noexcept;
    ~Schedule();

    /// The body's parameters are its whole declaration of access. Throws if they alias, or if the name is taken.
    template <std::move_constructible Body, class = detail::Isa>
    SystemOptions add(std::string name, Body body) {
        using Typed = detail::TypedBody<Body, detail::Caller::schedule>;
        static_assert(Typed::returns_nothing, "a system's result would be ignored: make it return void");
        return add_body(std::move(name), detail::OwnedBody(new Typed(std::move(body))));
    }

    /// A system that is put together at run time.
    SystemOptions add(std::string name, UntypedAccess access, UntypedBody body);

    /// The commands of the systems added so far are applied here.
    void sync();

    /// One step. If a system throws, that exception arrives here, the step's unapplied commands and its messages are
    /// dropped, and the world can be stepped again.
    void run(World& world);
    /// The same, and adds to `profile` where the time went.
    void run(World& world, Profile& profile);

    /// What the first `run` on a world does by itself. Call it earlier if this schedule must get the removals
    /// that come before then, or messages that another reader gets.
    void attach(World& world);
    /// Makes the world forget these systems' state and stop keeping messages for them.
    void detach(World& world);

    [[nodiscard]] Settings settings() const;
    void set_settings(const Settings& settings);
    /// How many threads it can really use.
    [[nodiscard]] std::size_t threads() const;
    /// The systems' names in schedule order. Those in one group are fused.
    [[nodiscard]] std::vector<std::vector<std::string>> groups() const;
    /// The types that its systems read, write or filter on, each once. Resources may be among them.
    [[nodiscard]] std::vector<ComponentType> components() const;
    /// The stages and their groups, as text, with the reason why each group is not fused with the one before.
    [[nodiscard]] std::string explain() const;
    /// The task graph in Graphviz's DOT language.
    [[nodiscard]] std::string dot() const;

private:
    friend detail::ScheduleCore& detail::core_of(const Schedule& schedule);

    SystemOptions add_body(std::string name, detail::OwnedBody body);
    [[nodiscard]] detail::ScheduleCore& core() const;

    detail::OwningPointer<detail::ScheduleCore> core_;
};

} // namespace shoal
