#include "stand_ins.hpp"
#include "storage/hash.hpp"
#include "storage/rows.hpp"
#include "types/numbers.hpp"
#include "types/schemas.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>
#include <shoal/kernel/difference.hpp>

#include <charconv>
#include <cmath>
#include <set>

namespace shoal {
namespace detail {
namespace {

/// The path and the text of each part of what an entity has of one type. It is empty if it has nothing.
using Description = std::vector<std::pair<std::string, std::string>>;

std::string number_text(FieldType type, const std::byte* place) {
    return std::visit(
        [type]<class Number>(Number number) -> std::string {
            if constexpr (std::same_as<Number, Entity>) {
                return to_string(number);
            } else if constexpr (std::floating_point<Number>) {
                std::array<char, 32> text{};
                char* const end = type == FieldType::f32
                                      ? std::to_chars(text.begin(), text.end(), static_cast<float>(number)).ptr
                                      : std::to_chars(text.begin(), text.end(), number).ptr;
                return std::isnan(number) ? "NaN" : std::string(text.data(), end);
            } else {
                return std::to_string(number);
            }
        },
        read_number(type, place));
}

/// One type in one of the two worlds, which may not have met it.
class Side {
public:
    Side(const Storage& storage, const StandIns* stand_ins, const std::string& name) : storage_(storage) {
        if (const std::vector<TypeId> ids = storage.types.named(name); !ids.empty()) {
            id_ = ids.front();
            const FlatLayout* const saved = stand_ins != nullptr ? stand_ins->layout_of(name) : nullptr;
            holds_addresses_ = saved != nullptr;
            layout_ = saved != nullptr ? *saved : flat_layout_of(type());
        }
    }

    /// Equal fingerprints stand for equal descriptions, and are quicker to make.
    [[nodiscard]] std::optional<std::uint64_t> fingerprint(Entity entity) const {
        if (holds_addresses_ || storage_.relations.find(id_) != nullptr) {
            return std::nullopt;
        }
        std::uint64_t hash = 0;
        const ComponentRef found = storage_.find(entity, id_);
        if (found) {
            hash_cells(found, type(), {&hash, 1});
        }
        return found ? hash + 1 : 0;
    }

    [[nodiscard]] Description describe(Entity entity) const {
        Description parts;
        if (const ComponentRef found = storage_.find(entity, id_)) {
            parts.emplace_back("", "present");
            if (!type().fields.empty()) {
                const Allocation whole = allocate_owned(type().size, type().alignment);
                take_value(found, type(), whole.get());
                add_value(parts, "", whole.get());
            } else if (!type().is_tag) {
                add_value(parts, "", found.archetype->cell(found.archetype->columns()[found.column], found.row));
            }
        }
        if (const LinkTable* links = storage_.relations.find(id_)) {
            std::map<Entity, LinkId> by_target;
            for (LinkId link = links->list_of(entity, as_source).first; link != not_found;
                 link = links->next(link, as_source)) {
                by_target.emplace(links->entity(link, as_target), link);
            }
            for (const auto& [target, link] : by_target) {
                parts.emplace_back("", "a link to " + to_string(target));
                add_value(parts, " in the link to " + to_string(target),
                          static_cast<const std::byte*>(links->payload(link)));
            }
        }
        return parts;
    }

private:
    [[nodiscard]] const TypeInfo& type() const noexcept { return storage_.types[id_]; }

    void add_value(Description& parts, const std::string& where, const std::byte* value) const {
        if (holds_addresses_) {
            std::memcpy(static_cast<void*>(&value), value, sizeof(const void*));
        }
        for (const auto& [path, offset, number, is_id] : layout_.fields) {
            parts.emplace_back(path, (number ? number_text(*number, value + offset)
                                             : '"' + *reinterpret_cast<const std::string*>(value + offset) + '"') +
                                         where);
        }
        for (const auto& [path, offset, schema] : layout_.left_out) {
            std::uint64_t hash = 0;
            if (!holds_addresses_) {
                hash = schema != nullptr ? hash_part(*schema, value + offset) : hash_whole(type(), value);
            } else if (layout_.size != 0) {
                std::memcpy(&hash, value + offset, sizeof(hash));
            }
            parts.emplace_back(path, "contents with the hash " + std::to_string(hash) + where);
        }
    }

    const Storage& storage_;
    TypeId id_ = not_found;
    bool holds_addresses_ = false;
    FlatLayout layout_;
};

/// Null if the slot has none.
Entity living_at(const Storage& storage, std::size_t index) {
    const Entity entity = index < storage.entities.slot_count()
                              ? storage.entities.entity_at(static_cast<std::uint32_t>(index))
                              : Entity{};
    return storage.entities.is_alive(entity) ? entity : Entity{};
}

std::optional<WorldDifference> compare_values(const Side& first, const Side& second, Entity entity,
                                              const std::string& type) {
    if (const std::optional<std::uint64_t> print = first.fingerprint(entity);
        print && print == second.fingerprint(entity)) {
        return std::nullopt;
    }
    const Description left = first.describe(entity);
    const Description right = second.describe(entity);
    const auto [a, b] = std::ranges::mismatch(left, right);
    if (a == left.end() && b == right.end()) {
        return std::nullopt;
    }
    const bool is_in_both = a != left.end() && b != right.end();
    return WorldDifference{entity, type, (a != left.end() ? a : b)->first, a != left.end() ? a->second : "absent",
                           b != right.end() && (!is_in_both || a->first == b->first) ? b->second : "absent"};
}

std::optional<WorldDifference> compare(const World& first, const World& second, const StandIns* first_stand_ins,
                                       const StandIns* second_stand_ins) {
    const Storage& left = storage_of(first);
    const Storage& right = storage_of(second);
    std::optional<WorldDifference> found;
    std::size_t end = 0;
    for (; !found && end < std::max(left.entities.slot_count(), right.entities.slot_count()); ++end) {
        if (const Entity a = living_at(left, end); a != living_at(right, end)) {
            found = {a ? a : living_at(right, end), "", "", a ? "alive" : "absent", a ? "absent" : "alive"};
        }
    }
    end -= found ? 1 : 0;

    // The addresses that stand-ins hold never hash alike, so all of those types are searched.
    std::set<std::string> suspects;
    const auto hashes = hash_by_type(first);
    const auto others = hash_by_type(second);
    std::vector<std::pair<std::string, std::uint64_t>> unequal;
    std::ranges::set_symmetric_difference(hashes, others, std::back_inserter(unequal));
    for (const auto& [name, hash] : unequal) {
        suspects.insert(name);
    }
    for (const std::string& name : suspects) {
        const Side a(left, first_stand_ins, name);
        const Side b(right, second_stand_ins, name);
        for (std::size_t index = 0; index < end; ++index) {
            const Entity entity = living_at(left, index);
            if (std::optional<WorldDifference> difference =
                    entity ? compare_values(a, b, entity, name) : std::nullopt) {
                found = std::move(difference);
                end = index;
            }
        }
    }
    return found;
}

} // namespace
} // namespace detail

std::map<std::string, std::uint64_t> hash_by_type(const World& world, const LoopRunner& runner) {
    const detail::Storage& storage = detail::storage_of(world);
    storage.note_view_if_staging();
    const std::vector<std::uint64_t> shares = detail::hash_shares(storage, runner);
    std::map<std::string, std::uint64_t> by_name;
    for (detail::TypeId type = 0; type < storage.types.size(); ++type) {
        if (shares[type] != 0) {
            by_name[detail::name_of(storage.types[type])] += shares[type];
        }
    }
    return by_name;
}

std::optional<WorldDifference> first_difference(const World& first, const World& second) {
    detail::storage_of(first).note_view_if_staging();
    detail::storage_of(second).note_view_if_staging();
    const detail::Storage::Freeze first_freeze(detail::storage_of(first));
    const detail::Storage::Freeze second_freeze(detail::storage_of(second));
    std::optional<WorldDifference> found;
    detail::with_staged_published(detail::storage_of(first), [&] {
        detail::with_staged_published(detail::storage_of(second),
                                      [&] { found = detail::compare(first, second, nullptr, nullptr); });
    });
    return found;
}

std::optional<WorldDifference> first_difference(const std::string& first, const std::string& second) {
    std::array<detail::StandIns, 2> stand_ins;
    std::array<World, 2> worlds;
    detail::load_with_stand_ins(worlds[0], first, stand_ins[0]);
    detail::load_with_stand_ins(worlds[1], second, stand_ins[1]);
    return detail::compare(worlds[0], worlds[1], &stand_ins.front(), &stand_ins.back());
}

std::string to_string(const WorldDifference& difference) {
    const auto& [entity, type, field, first, second] = difference;
    return "entity " + to_string(entity) + (type.empty() ? "" : ", " + detail::path_of_member(type, field)) + ": " +
           first + " against " + second;
}

} // namespace shoal
