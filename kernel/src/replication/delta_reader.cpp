// A delta comes from a network, so all of it is checked before the replica changes. It then becomes two batches of
// commands: the links that go and the deaths, which free their slots, and then all that arrives.

#include "changes/command_buffer.hpp"
#include "delta_format.hpp"
#include "snapshot/member_matching.hpp"
#include "storage/rows.hpp"
#include "storage/storage.hpp"

#include <deque>
#include <numeric>
#include <ranges>
#include <unordered_map>

namespace shoal {
namespace detail {
namespace {

/// The new targets of the sources whose links change.
using NewLinks = std::unordered_map<Entity, std::span<const Entity>>;

struct NewValues {
    NewValues(const TypeInfo& component, std::vector<Entity> owners)
        : type(component), entities(std::move(owners)), values(type, entities.size()) {}

    const TypeInfo& type;
    std::vector<Entity> entities;
    ValueArray values;
};

class DeltaReader {
public:
    DeltaReader(Storage& storage, std::span<const std::byte> bytes, std::vector<ComponentType>& types)
        : storage_(storage), in_(bytes, StreamKind::delta) {
        const Storage::Freeze freeze(storage);
        departures_.open(storage.buffers_opened++);
        arrivals_.open(storage.buffers_opened++);
        read_heading(arrange_types(types));
        read_deaths_and_births();
        for (const ComponentType& type : types) {
            const ComponentLayout layout = type.layout();
            const ValueReader values(layout, encoding_of(type.detail_info()), type.detail_info(), migration_, decoder_);
            read_components(type.detail_info(), values);
            read_resource(type.detail_info(), values);
            read_links(type.detail_info(), values);
        }
        check_contents(in_.remaining() == 0, "it goes on after its end");
        // After the links that go, or a parent would take along the children that outlive it.
        for (const Entity entity : deaths_) {
            departures_.push(CommandKind::despawn, entity, {}, nullptr);
        }
    }

    /// A listener that throws doesn't stop it, as in any batch.
    void apply() {
        std::exception_ptr error;
        const auto apply_batch = [&](CommandBuffer& commands) {
            try {
                apply_commands(storage_, std::array{commands.queued()}, LoopRunner{});
            } catch (const std::bad_alloc&) {
                throw;
            } catch (...) {
                error = error ? error : std::current_exception();
            }
        };
        const std::uint64_t count = std::exchange(storage_.last_delta[0], half_applied);
        apply_batch(departures_);
        storage_.entities.reserve_deaths(births_.size());
        storage_.begin_structural_change("apply a delta");
        std::ranges::for_each(std::views::reverse(births_), [this](Entity entity) { storage_.entities.offer(entity); });
        const auto withdraw = [](Storage* storage) { storage->entities.withdraw_offers(); };
        const std::unique_ptr<Storage, decltype(withdraw)> offers(&storage_, withdraw);
        {
            const Storage::Freeze freeze(storage_);
            std::ranges::for_each(components_, [this](const NewValues& news) { store(news); });
        }
        apply_batch(arrivals_);
        storage_.last_delta = {count + 1, in_.checksum()};
        if (error) {
            std::rethrow_exception(error);
        }
    }

private:
    static constexpr std::uint64_t half_applied = UINT64_MAX;

    void read_heading(std::uint64_t signature) {
        const auto [applied, last_checksum] = storage_.last_delta;
        if (applied == half_applied) {
            throw Error(
                "memory ran out in the middle of the last one: start again with a new replica and a new writer");
        }
        if (in_.number<std::uint64_t>() != signature) {
            throw Error("its types are others, or have other fields: name the same as its writer does");
        }
        if (const auto number = in_.number<std::uint64_t>(); number != applied) {
            throw Error("it is number " + std::to_string(number) + ", and number " + std::to_string(applied) +
                        " comes next: deliver each once, and in order");
        }
        if (in_.number<std::uint64_t>() != last_checksum) {
            throw Error("it is another replica's");
        }
    }

    template <class Item>
        requires std::is_trivially_copyable_v<Item>
    [[nodiscard]] std::vector<Item> read_list() {
        std::vector<Item> items(in_.count(sizeof(Item)));
        in_.bytes(items.data(), items.size() * sizeof(Item));
        return items;
    }

    /// What a slot holds now, or null.
    [[nodiscard]] Entity present_at(std::uint32_t index) const {
        if (index >= storage_.entities.foreign_slots()) {
            throw Error("it has an entity with the index " + std::to_string(index) +
                        ": make the replica with more slots than that");
        }
        const Entity entity = storage_.entities.entity_at(index);
        return storage_.entities.is_alive(entity) ? entity : Entity{};
    }

    [[nodiscard]] bool is_dying(Entity entity) const noexcept { return dying_.get(entity.index) == entity; }

    void read_deaths_and_births() {
        for (const Entity entity : read_list<Entity>()) {
            // The replica's own code may have despawned it already.
            if (const Entity present = present_at(entity.index)) {
                check_contents(present == entity && !is_dying(entity), "the dead are not those that lived");
                dying_.reserve(entity.index);
                dying_[entity.index] = entity;
                deaths_.push_back(entity);
            }
        }
        births_ = read_list<Entity>();
        for (const Entity entity : births_) {
            const Entity present = present_at(entity.index);
            check_contents(entity && !is_placeholder(entity) && (!present || is_dying(present)) &&
                               !newborn_.get(entity.index),
                           "an entity is born in a slot that is taken");
            newborn_.reserve(entity.index);
            newborn_[entity.index] = arrivals_.push_bare_spawn();
        }
    }

    /// Replaces each index by its entity, or by the placeholder of one that is born.
    [[nodiscard]] std::vector<Entity> read_entities() {
        const std::vector<std::uint32_t> indices = read_list<std::uint32_t>();
        std::vector<Entity> entities(indices.size());
        std::ranges::transform(indices, entities.begin(), [this](std::uint32_t index) {
            if (const Entity born = newborn_.get(index)) {
                return born;
            }
            const Entity entity = present_at(index);
            if (!entity || is_dying(entity)) {
                throw Error("it changes an entity that the replica lacks: despawn none of the source's there");
            }
            return entity;
        });
        return entities;
    }

    /// Checks the count, before memory is taken for so many.
    [[nodiscard]] std::size_t checked(std::size_t count, const ValueReader& reader) const {
        check_contents(count * reader.least_bytes_each() <= in_.remaining(), "it counts more than it holds");
        return count;
    }

    void fill(const ValueArray& values, const TypeInfo& type, const ValueReader& reader, std::size_t count) {
        if (type.fields.empty()) {
            reader.read(in_, count,
                        [&](std::size_t /*column*/, std::size_t nth) { return CellRun{values[nth], count - nth}; });
        }
        // Both ends have the same fields, so each column is in the form that it has in memory.
        for (const FieldInfo& field : type.fields) {
            resize_for_overwrite(column_, count * field.size);
            read_numbers(in_, field.type, field.type, column_.data(), count);
            for (std::size_t nth = 0; nth < count; ++nth) {
                copy_bytes(values[nth] + field.offset, &column_[nth * field.size], field.size);
            }
        }
        for (std::size_t nth = 0; (type.has_entity_fields || type.replace_entities != nullptr) && nth < count; ++nth) {
            replace_entities(type, values[nth], [](Entity entity) {
                check_contents(!is_placeholder(entity), "a value holds a placeholder");
                return entity;
            });
        }
    }

    /// Calls `use(nth, value)` for each of `count` values.
    void read_values(const TypeInfo& type, const ValueReader& reader, std::size_t count,
                     FunctionRef<void(std::size_t, void*)> use) {
        const ValueArray values(type, checked(count, reader));
        fill(values, type, reader, count);
        for (std::size_t nth = 0; nth < count; ++nth) {
            use(nth, values[nth]);
        }
    }

    /// Most values replace one that nobody listens to. Those are stored at once, and the others are queued.
    void store(const NewValues& news) {
        const TypeId type = storage_.types.find(news.type);
        const bool is_plain = news.type.is_trivial && !news.type.is_sparse && !storage_.listeners.listens_to(type);
        for (std::size_t nth = 0; nth < news.entities.size(); ++nth) {
            const Entity entity = news.entities[nth];
            if (const ComponentRef cells =
                    is_plain && !is_placeholder(entity) ? storage_.find(entity, type) : ComponentRef{}) {
                replace_value(cells, news.type, news.values[nth]);
                cells.archetype->mark(type, cells.row, storage_.clock.now());
                cells.archetype->touch_between_steps(cells.row / block_rows);
            } else {
                arrivals_.push_value(CommandKind::insert, entity, {}, news.type, news.values[nth]);
            }
        }
        storage_.note_write(type);
    }

    void read_components(const TypeInfo& type, const ValueReader& reader) {
        const std::vector<Entity> removed = read_entities();
        std::vector<Entity> set = read_entities();
        if (!removed.empty() || !set.empty()) {
            refuse_as_component(type);
        }
        for (const Entity entity : removed) {
            arrivals_.push(CommandKind::remove, entity, {}, &type.bundle(type));
        }
        if (const std::size_t count = checked(set.size(), reader); count != 0) {
            fill(components_.emplace_back(type, std::move(set)).values, type, reader, count);
        }
    }

    void read_resource(const TypeInfo& type, const ValueReader& reader) {
        const ResourceChange change = in_.number_up_to(ResourceChange::removed);
        if (change != ResourceChange::none) {
            refuse_as_component(type);
            check_contents(!same_type(type, type_info_of<SwitchedOff>), "a marker is no resource");
        }
        if (change == ResourceChange::removed) {
            departures_.push(CommandKind::remove_resource, {}, {}, &type.bundle(type));
        }
        read_values(type, reader, change == ResourceChange::set ? 1 : 0, [&](std::size_t /*nth*/, void* value) {
            arrivals_.push_value(CommandKind::insert_resource, {}, {}, type, value);
        });
    }

    void read_links(const TypeInfo& type, const ValueReader& reader) {
        const std::vector<Entity> sources = read_entities();
        const std::vector<std::uint32_t> counts = read_list<std::uint32_t>();
        const std::vector<Entity> targets = read_entities();
        check_contents(counts.size() == sources.size() &&
                           std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}) == targets.size(),
                       "its links don't add up");
        const LinkTable* const table = storage_.relations.find(storage_.types.find(type));
        const RelationRules rules = table != nullptr ? table->rules() : built_in_rules(type);
        NewLinks links;
        std::vector<Entity> source_of;
        for (std::size_t nth = 0; nth < sources.size(); ++nth) {
            check_contents(
                links.emplace(sources[nth], std::span(targets).subspan(source_of.size(), counts[nth])).second,
                "it has a source twice");
            if (rules.exclusive && counts[nth] > 1) {
                throw Error("it has several links of the exclusive " + name_of(type) +
                            " from one entity: declare it as the source does");
            }
            source_of.insert(source_of.end(), counts[nth], sources[nth]);
            for (const Entity target : present_targets(table, sources[nth])) {
                if (target.index < storage_.entities.foreign_slots()) {
                    departures_.push(CommandKind::unrelate, sources[nth], target, &type.bundle(type));
                }
            }
        }
        if (rules.acyclic) {
            refuse_loop(table, links, type);
        }
        read_values(type, reader, targets.size(), [&](std::size_t nth, void* value) {
            arrivals_.push_value(CommandKind::relate, source_of[nth], targets[nth], type, value);
        });
    }

    [[nodiscard]] static std::vector<Entity> present_targets(const LinkTable* table, Entity source) {
        std::vector<Entity> targets;
        LinkId link = table != nullptr && !is_placeholder(source) ? table->list_of(source, as_source).first : not_found;
        for (; link != not_found; link = table->next(link, as_source)) {
            targets.push_back(table->entity(link, as_target));
        }
        return targets;
    }

    /// A depth-first search of the links as they would be.
    void refuse_loop(const LinkTable* table, const NewLinks& links, const TypeInfo& type) const {
        std::unordered_map<Entity, bool> is_finished;
        std::vector<std::pair<Entity, std::vector<Entity>>> path;
        const auto enter = [&](Entity entity) {
            const auto [mark, is_new] = is_finished.try_emplace(entity, is_dying(entity));
            if (!is_new && !mark->second) {
                throw Error("it would close a loop of " + name_of(type));
            }
            if (is_new && !mark->second) {
                std::vector<Entity>& next = path.emplace_back(entity, present_targets(table, entity)).second;
                if (const auto changed = links.find(entity); changed != links.end()) {
                    std::erase_if(next,
                                  [this](Entity target) { return target.index < storage_.entities.foreign_slots(); });
                    next.insert(next.end(), changed->second.begin(), changed->second.end());
                }
            }
        };
        for (const auto& [source, targets] : links) {
            for (enter(source); !path.empty();) {
                if (std::vector<Entity>& next = path.back().second; next.empty()) {
                    is_finished[path.back().first] = true;
                    path.pop_back();
                } else {
                    const Entity target = next.back();
                    next.pop_back();
                    enter(target);
                }
            }
        }
    }

    Storage& storage_;
    ByteReader in_;
    SnapshotMigration migration_;
    ValueDecoder decoder_{in_, migration_};
    PagedArray<Entity> dying_;
    std::vector<Entity> deaths_;
    std::vector<Entity> births_;
    /// Their placeholders, by their index.
    PagedArray<Entity> newborn_;
    std::deque<NewValues> components_;
    Buffer<std::byte> column_;
    CommandBuffer departures_;
    CommandBuffer arrivals_;
};

} // namespace
} // namespace detail

World make_replica(std::uint32_t slots, std::uint64_t seed) {
    if (slots == 0) {
        throw Error("a replica needs at least one slot");
    }
    World replica(seed);
    detail::storage_of(replica).entities.set_foreign_slots(slots);
    return replica;
}

void apply_delta(World& replica, std::span<const std::byte> delta, std::vector<ComponentType> types) {
    detail::Storage& storage = detail::storage_of(replica);
    storage.refuse_if_frozen("apply a delta");
    std::optional<detail::DeltaReader> reader;
    detail::naming_file("apply", "a delta", [&] {
        if (storage.entities.foreign_slots() == 0) {
            throw Error("this world is no replica: take one from make_replica");
        }
        reader.emplace(storage, delta, types);
    });
    if (reader) {
        reader->apply();
    }
}

} // namespace shoal
