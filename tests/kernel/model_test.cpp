// Random operations, direct and queued, against a std::map that knows nothing of archetypes.

#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/filters.hpp>
#include <shoal/kernel/world.hpp>

#include <map>
#include <optional>
#include <random>
#include <set>

using namespace shoal;
using namespace test;

namespace {

using Row = std::tuple<std::optional<Position>, std::optional<Name>, std::optional<Total>, std::optional<Marked>>;

/// Every entity carries its key as a Number, so the model never needs to predict a handle.
using Model = std::map<std::uint32_t, Row>;

template <class T>
std::optional<T> copy_of(const T* value) {
    return value != nullptr ? std::optional(*value) : std::nullopt;
}

class Fuzzer {
public:
    explicit Fuzzer(unsigned seed) : random_(seed) {}

    void step() {
        const std::uint32_t choice = below(100);
        if (choice < 70) {
            change(world_);
        } else if (choice < 85) {
            world_.each([this](Commands& commands) {
                for (std::uint32_t i = below(60); i > 0; --i) {
                    change(commands);
                }
            });
            learn_handles();
        } else if (choice < 88) {
            spawn_many();
        } else if (choice < 92) {
            world_.sort_rows<Number>([salt = below(1000)](const Number& key) { return key.value * salt % 97; });
        } else if (choice < 94) {
            world_.trim();
        } else if (choice < 96) {
            const std::uint64_t hash = world_.hash();
            world_ = World(world_);
            REQUIRE(world_.hash() == hash);
        } else {
            modify();
        }
    }

    void compare() const {
        world_.validate();
        Model seen;
        world_.each(
            [&](const Number& key, const Position* p, const Name* name, const Total* total, const Marked* marked) {
                seen.emplace(key.value, Row{copy_of(p), copy_of(name), copy_of(total), copy_of(marked)});
            });
        REQUIRE((seen == model_));
        REQUIRE(world_.count() == model_.size());
        REQUIRE(world_.skipped_commands() == skipped_);

        std::size_t named_and_marked = 0;
        bool lookups_agree = true;
        for (const auto& [key, handle] : handles_) {
            const auto row = model_.find(key);
            lookups_agree = lookups_agree && world_.alive(handle) == (row != model_.end());
            if (row != model_.end()) {
                lookups_agree = lookups_agree && row->second == Row{read<Position>(handle), read<Name>(handle),
                                                                    read<Total>(handle), read<Marked>(handle)};
                named_and_marked += std::get<1>(row->second) && std::get<3>(row->second) ? 1 : 0;
            }
        }
        REQUIRE(lookups_agree);
        REQUIRE(world_.count<Name, Marked>() == named_and_marked);
    }

private:
    std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
    Position any_position() { return {static_cast<float>(below(100)), static_cast<float>(below(100)), 1}; }
    /// Short names point into their own object, and long ones to the heap.
    Name any_name() { return {std::string(below(40), static_cast<char>('a' + below(26)))}; }

    template <class T>
    [[nodiscard]] std::optional<T> read(Entity entity) const {
        return world_.has<T>(entity) ? std::optional(world_.get<T>(entity)) : std::nullopt;
    }

    /// Leans to recent keys, so that one batch often names one entity several times.
    std::uint32_t any_key() { return next_key_ - 1 - below(below(2) == 0 ? next_key_ : std::min(next_key_, 6U)); }

    template <class... Components>
    void spawn(auto& target, const Components&... values) {
        const std::uint32_t key = next_key_++;
        handles_[key] = target.spawn(Number{key}, values...);
        Row& row = model_[key];
        ((std::get<std::optional<Components>>(row) = values), ...);
    }

    template <class... Components>
    void insert(auto& target, Entity entity, Row& row, const Components&... values) {
        target.insert(entity, values...);
        ((std::get<std::optional<Components>>(row) = values), ...);
    }

    template <class... Components>
    void remove(auto& target, Entity entity, Row& row) {
        target.template remove<Components...>(entity);
        (std::get<std::optional<Components>>(row).reset(), ...);
    }

    template <class Target>
    void change(Target& target) {
        const std::uint32_t choice = next_key_ == 0 ? 0 : below(13);
        switch (choice) {
        case 0:
            return spawn(target);
        case 1:
            return spawn(target, any_name(), Marked{});
        case 2:
            return spawn(target, any_position(), Total{below(9)});
        default:
            break;
        }
        const std::uint32_t key = any_key();
        if (!handles_.contains(key)) {
            return;
        }
        Row scratch;
        const bool is_alive = model_.contains(key);
        if (!is_alive && std::same_as<Target, World>) {
            CHECK_REFUSED(change_entity(target, choice, key, scratch), "not alive", to_string(handles_[key]));
            return;
        }
        skipped_ += is_alive ? 0 : 1;
        change_entity(target, choice, key, is_alive ? model_[key] : scratch);
    }

    void change_entity(auto& target, std::uint32_t choice, std::uint32_t key, Row& row) {
        const Entity entity = handles_[key];
        switch (choice) {
        case 3:
            return insert(target, entity, row, any_name());
        case 4:
            return insert(target, entity, row, any_position(), Marked{});
        case 5:
            return insert(target, entity, row, Total{below(9)}, any_name());
        case 6:
            return insert(target, entity, row, any_position());
        case 7:
            return remove<Name>(target, entity, row);
        case 8:
            return remove<Marked, Total>(target, entity, row);
        case 9:
            return remove<Position, Name>(target, entity, row);
        default:
            target.despawn(entity);
            model_.erase(key);
        }
    }

    /// Replaces the last batch's placeholders, and checks that no handle was ever given out twice.
    void learn_handles() {
        std::erase_if(handles_, [](const auto& entry) { return detail::is_placeholder(entry.second); });
        world_.each([this](Entity entity, const Number& key) { handles_.emplace(key.value, entity); });
        std::set<Entity> distinct;
        for (const auto& [key, handle] : handles_) {
            distinct.insert(handle);
        }
        REQUIRE(distinct.size() == handles_.size());
    }

    void spawn_many() {
        std::vector<Entity> ids(below(300));
        const std::uint32_t first = next_key_;
        const auto make = [this](std::size_t) {
            const auto& [position, name, total, marked] = model_[next_key_] = Row{any_position(), any_name(), {}, {}};
            return std::tuple{Number{next_key_++}, position.value_or(Position{}), name.value_or(Name{})};
        };
        world_.spawn_many(ids.size(), make, ids);
        for (std::uint32_t i = 0; i < ids.size(); ++i) {
            handles_[first + i] = ids[i];
        }
    }

    void modify() {
        world_.each([](Position& p, Without<Marked>) { p.z += 1; });
        for (auto& [key, row] : model_) {
            auto& [position, name, total, marked] = row;
            if (position && !marked) {
                position->z += 1;
            }
            if (name && key % 7 == 0) {
                name->text += '!';
                world_.modify<Name>(handles_[key], [](Name& stored) { stored.text += '!'; });
            }
        }
    }

    std::mt19937 random_;
    World world_;
    Model model_;
    std::map<std::uint32_t, Entity> handles_;
    std::uint32_t next_key_ = 0;
    std::uint64_t skipped_ = 0;
};

} // namespace

TEST_CASE("random operations leave the world equal to a plain model") {
    const unsigned seed = GENERATE(range(0U, 8U));
    CAPTURE(seed);
    Fuzzer fuzzer(seed);
    for (int step = 0; step < 400; ++step) {
        fuzzer.step();
        if (step < 60 || step % 10 == 0) {
            CAPTURE(step);
            fuzzer.compare();
        }
    }
}
