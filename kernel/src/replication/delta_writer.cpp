// The writer keeps a fingerprint of each value that it has sent, and compares. Ticks would be quicker, but a rollback
// takes a value back without making it new.

#include "delta_format.hpp"
#include "storage/hash.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>
#include <shoal/kernel/random.hpp>

namespace shoal {
namespace detail {

std::uint64_t arrange_types(std::vector<ComponentType>& types) {
    types.push_back(ComponentType::of<SwitchedOff>());
    std::ranges::sort(types, {}, &ComponentType::name);
    types.erase(std::ranges::unique(types).begin(), types.end());
    std::uint64_t hash = 0;
    for (const ComponentType& type : types) {
        static_cast<void>(type.detail_bundle()); // It refuses what only the world may add.
        hash = mix_key(mix_key(hash, type.name()), static_cast<std::uint64_t>(encoding_of(type.detail_info())));
        for (const FieldInfo& field : type.detail_info().fields) {
            hash = mix_key(mix_key(hash, field.name), static_cast<std::uint64_t>(field.type));
        }
        hash = mix_key(hash, encoding_of(type.detail_info()) == Encoding::bytes ? type.detail_info().size : 0);
    }
    return hash;
}

namespace {

/// It is never 0, which stands for no value.
constexpr std::uint64_t fingerprint_of(std::uint64_t hash) noexcept { return hash != 0 ? hash : golden_gamma; }

} // namespace

/// Rows of one block, whose entities are sent.
struct MemberRun {
    const Archetype* archetype;
    std::uint32_t first;
    std::uint32_t count;

    [[nodiscard]] std::span<const Entity> entities() const noexcept { return {&archetype->entity(first), count}; }
};

class DeltaSender {
public:
    explicit DeltaSender(std::vector<ComponentType> types)
        : types_(std::move(types)), signature_(arrange_types(types_)), sent_(types_.size()) {}

    std::vector<std::byte> next(const Storage& storage, std::optional<std::span<const Entity>> interest) {
        if (storage.unfinished_changes != 0) {
            throw Error("a step or a hook is running: write a delta between steps");
        }
        const Storage::Freeze freeze(storage);
        std::vector<std::byte> bytes;
        with_staged_published(storage, [&] { write(storage, interest, bytes); });
        return bytes;
    }

private:
    void write(const Storage& storage, std::optional<std::span<const Entity>> interest, std::vector<std::byte>& bytes) {
        ByteWriter out(bytes, StreamKind::delta);
        ValueEncoder encoder(out);
        for (const std::uint64_t number : {signature_, count_, last_checksum_}) {
            out.number(number);
        }
        updates_.clear();
        find_members(storage, interest);
        write_deaths_and_births(out);
        for (std::size_t nth = 0; nth < types_.size(); ++nth) {
            const TypeId type = storage.types.find(types_[nth].detail_info());
            write_components(out, encoder, storage, type, nth);
            write_resource(out, encoder, storage, type, nth);
            write_links(out, encoder, storage, type, nth);
        }
        last_checksum_ = out.commit();
        commit();
    }

    struct Slot {
        /// Of the entity that the replica has, or 0.
        std::uint32_t generation = 0;
        /// Of the member here, if it was found in the present round.
        std::uint32_t new_generation = 0;
        std::uint64_t round = 0;
    };
    struct Fingerprints {
        PagedArray<std::uint64_t> components;
        PagedArray<std::uint64_t> links;
        /// When each source's link was sent, for an exclusive relation.
        PagedArray<std::uint64_t> link_ages;
        std::uint64_t resource = 0;
        bool has_components = false;
        bool has_links = false;
    };

    void find_members(const Storage& storage, std::optional<std::span<const Entity>> interest) {
        ++round_;
        runs_.clear();
        new_members_.clear();
        births_.clear();
        std::vector<TypeId> in_rows;
        std::vector<const SparseSet*> sets;
        std::vector<const LinkTable*> tables;
        for (const ComponentType& type : types_) {
            const TypeId id = storage.types.find(type.detail_info());
            if (const SparseSet* set = storage.sparse_sets.find(id)) {
                sets.push_back(set);
            } else if (id != storage.off_marker) {
                in_rows.push_back(id);
            }
            if (const LinkTable* table = storage.relations.find(id)) {
                tables.push_back(table);
            }
        }
        const auto has_part_elsewhere = [&](Entity entity) {
            return std::ranges::any_of(sets, [=](const SparseSet* set) { return set->contains(entity); }) ||
                   std::ranges::any_of(tables, [=](const LinkTable* table) {
                       return table->list_of(entity, as_source).first != not_found ||
                              table->list_of(entity, as_target).first != not_found;
                   });
        };
        const auto add_rows = [&](const Archetype& archetype, std::size_t first, std::size_t end) {
            const bool has_all = std::ranges::any_of(in_rows, [&](TypeId type) { return archetype.has(type); });
            if (storage.holds_resources(archetype) || (!has_all && sets.empty() && tables.empty())) {
                return;
            }
            for (std::size_t row = first; row < end; ++row) {
                if (has_all || has_part_elsewhere(archetype.entity(row))) {
                    add_member(archetype, static_cast<std::uint32_t>(row));
                }
            }
        };
        for (const Entity entity : interest.value_or(std::span<const Entity>())) {
            if (const Location location = storage.entities.find(entity)) {
                add_rows(storage.archetypes[location.archetype], location.row, location.row + 1);
            }
        }
        for (const Archetype* archetype :
             interest ? std::span<Archetype* const>() : storage.archetypes.in_storage_order()) {
            add_rows(*archetype, 0, archetype->size());
        }
    }

    void add_member(const Archetype& archetype, std::uint32_t row) {
        const Entity entity = archetype.entity(row);
        slots_.reserve(entity.index);
        Slot& slot = slots_[entity.index];
        if (std::exchange(slot.round, round_) == round_) {
            return;
        }
        slot.new_generation = entity.generation;
        new_members_.push_back(entity);
        if (slot.generation != entity.generation) {
            births_.push_back(entity);
        }
        if (runs_.empty() || runs_.back().archetype != &archetype || runs_.back().first + runs_.back().count != row ||
            row % block_rows == 0) {
            runs_.push_back({&archetype, row, 0});
        }
        ++runs_.back().count;
    }

    [[nodiscard]] bool is_member(Entity entity) const noexcept {
        const Slot slot = slots_.get(entity.index);
        return slot.round == round_ && slot.new_generation == entity.generation;
    }

    void write_deaths_and_births(ByteWriter& out) {
        deaths_.clear();
        if (members_.size() + births_.size() != new_members_.size()) {
            std::ranges::copy_if(members_, std::back_inserter(deaths_),
                                 [this](Entity entity) { return !is_member(entity); });
        }
        for (const std::vector<Entity>* entities : {&deaths_, &births_}) {
            out.count(entities->size());
            out.bytes(entities->data(), entities->size() * sizeof(Entity));
        }
    }

    /// Returns whether the replica lacks this, and if so notes it for `commit`.
    bool is_news(PagedArray<std::uint64_t>& sent, Entity entity, std::uint64_t fingerprint) {
        const std::uint64_t old = sent.get(entity.index);
        const bool is_born = !births_.empty() && slots_[entity.index].generation != entity.generation;
        if (old != fingerprint) {
            sent.reserve(entity.index);
            updates_.emplace_back(&sent[entity.index], fingerprint);
        }
        return (is_born ? 0 : old) != fingerprint;
    }

    static void write_indices(ByteWriter& out, const std::vector<std::uint32_t>& indices) {
        out.count(indices.size());
        out.bytes(indices.data(), indices.size() * sizeof(std::uint32_t));
    }

    /// Values in rows of one block.
    struct ValueRun {
        ComponentRef first;
        std::uint32_t count;
    };

    static void write_cells(ByteWriter& out, ValueEncoder& encoder, const TypeInfo& type, std::size_t count,
                            std::span<const ValueRun> runs) {
        // The runs are asked for in order, once for each column.
        std::size_t next = 0;
        write_values(out, encoder, type, count, [runs, &next](std::size_t column, std::size_t nth) {
            next = nth == 0 ? 0 : next + 1;
            const auto& [store, first_column, row] = runs[next].first;
            return CellRun{store->cell(store->columns()[first_column + column], row), runs[next].count};
        });
    }

    /// Notes which of these entities' values, which start at `cell`, the replica lacks.
    void find_new_values(Fingerprints& sent, const TypeInfo& type, std::span<const Entity> entities,
                         ComponentRef cell) {
        sent.has_components = true;
        hash_cells(cell, type, std::span(hashes_).first(entities.size()));
        bool is_in_run = false;
        for (std::size_t i = 0; i < entities.size(); ++i, ++cell.row) {
            const bool is_set = is_news(sent.components, entities[i], fingerprint_of(hashes_[i]));
            if (is_set) {
                set_.push_back(entities[i].index);
                ++(is_in_run ? value_runs_.back() : value_runs_.emplace_back(ValueRun{cell, 0})).count;
            }
            is_in_run = is_set;
        }
    }

    void write_components(ByteWriter& out, ValueEncoder& encoder, const Storage& storage, TypeId type,
                          std::size_t nth) {
        const TypeInfo& info = types_[nth].detail_info();
        Fingerprints& sent = sent_[nth];
        std::vector<std::uint32_t> removed;
        set_.clear();
        value_runs_.clear();
        const auto compare = [&](std::span<const Entity> entities, ComponentRef cell) {
            if (cell) {
                find_new_values(sent, info, entities, cell);
            } else if (sent.has_components) {
                for (const Entity entity : entities) {
                    is_news(sent.components, entity, 0) ? removed.push_back(entity.index) : void();
                }
            }
        };
        for (const MemberRun& run : runs_) {
            if (info.is_sparse) {
                std::ranges::for_each(run.entities(), [&](const Entity& entity) {
                    compare({&entity, 1}, storage.find_sparse(entity, type));
                });
            } else {
                compare(run.entities(), {run.archetype, run.archetype->first_column(type), run.first});
            }
        }
        write_indices(out, removed);
        write_indices(out, set_);
        write_cells(out, encoder, info, set_.size(), value_runs_);
    }

    void write_resource(ByteWriter& out, ValueEncoder& encoder, const Storage& storage, TypeId type, std::size_t nth) {
        const ComponentRef value = storage.find(storage.resource_entity(type), type);
        std::uint64_t fingerprint = 0;
        if (value) {
            hash_cells(value, storage.types[type], {&fingerprint, 1});
            fingerprint = fingerprint_of(fingerprint);
        }
        if (fingerprint == sent_[nth].resource) {
            out.number(ResourceChange::none);
            return;
        }
        updates_.emplace_back(&sent_[nth].resource, fingerprint);
        out.number(value ? ResourceChange::set : ResourceChange::removed);
        write_cells(out, encoder, types_[nth].detail_info(), value ? 1 : 0, std::array{ValueRun{value, 1}});
    }

    /// A source whose links have changed is sent with all of them, so that they keep their order.
    void write_links(ByteWriter& out, ValueEncoder& encoder, const Storage& storage, TypeId type, std::size_t nth) {
        const LinkTable* const table = storage.relations.find(type);
        const TypeInfo& info = types_[nth].detail_info();
        std::vector<std::uint32_t> sources;
        std::vector<std::uint32_t> counts;
        std::vector<std::uint32_t> targets;
        std::vector<const void*> payloads;
        sent_[nth].has_links = sent_[nth].has_links || table != nullptr;
        const auto send_if_new = [&](Entity source, bool is_forced) {
            const std::size_t first = targets.size();
            std::uint64_t fingerprint = 0;
            for (LinkId link = table != nullptr ? table->list_of(source, as_source).first : not_found;
                 link != not_found; link = table->next(link, as_source)) {
                if (const Entity target = table->entity(link, as_target); is_member(target)) {
                    fingerprint =
                        fingerprint_of(mix_key(fingerprint + hash_whole(info, table->payload(link)), bits_of(target)));
                    targets.push_back(target.index);
                    payloads.push_back(table->payload(link));
                }
            }
            if (!is_news(sent_[nth].links, source, fingerprint) && !is_forced) {
                targets.resize(first);
                payloads.resize(first);
                return false;
            }
            sources.push_back(source.index);
            counts.push_back(static_cast<std::uint32_t>(targets.size() - first));
            return true;
        };
        if (table != nullptr && table->rules().exclusive) {
            visit_by_target(*table, sent_[nth].link_ages, send_if_new);
        } else {
            for (const Entity source : std::span(new_members_).first(sent_[nth].has_links ? new_members_.size() : 0)) {
                send_if_new(source, false);
            }
        }
        for (const std::vector<std::uint32_t>* indices : {&sources, &counts, &targets}) {
            write_indices(out, *indices);
        }
        write_values(out, encoder, info, payloads.size(), cells_of(info, [&](std::size_t i) { return payloads[i]; }));
    }

    /// Keeps siblings in their order. A link that is sent goes last in the replica, so all after it must be sent too.
    void visit_by_target(const LinkTable& table, PagedArray<std::uint64_t>& ages,
                         const std::predicate<Entity, bool> auto& send_if_new) {
        for (const Entity member : new_members_) {
            if (const LinkId own = table.list_of(member, as_source).first;
                own == not_found || !is_member(table.entity(own, as_target))) {
                send_if_new(member, false);
            }
            std::uint64_t last_age = 0;
            for (LinkId link = table.list_of(member, as_target).first; link != not_found;
                 link = table.next(link, as_target)) {
                if (const Entity source = table.entity(link, as_source); is_member(source)) {
                    const bool is_out_of_order = ages.get(source.index) <= last_age;
                    last_age = ages.get(source.index);
                    if (send_if_new(source, is_out_of_order)) {
                        ages.reserve(source.index);
                        updates_.emplace_back(&ages[source.index], last_age = ++links_sent_);
                    }
                }
            }
        }
    }

    void commit() noexcept {
        for (const auto& [place, fingerprint] : updates_) {
            *place = fingerprint;
        }
        for (const Entity entity : deaths_) {
            slots_[entity.index].generation = 0;
        }
        for (const Entity entity : births_) {
            slots_[entity.index].generation = entity.generation;
        }
        members_.swap(new_members_);
        ++count_;
    }

    std::vector<ComponentType> types_;
    std::uint64_t signature_;
    // What has been sent.
    std::uint64_t count_ = 0;
    std::uint64_t last_checksum_ = 0;
    std::uint64_t links_sent_ = 0;
    std::vector<Entity> members_;
    std::vector<Fingerprints> sent_;
    PagedArray<Slot> slots_;
    // The delta that is being written.
    std::uint64_t round_ = 0;
    std::vector<MemberRun> runs_;
    std::vector<Entity> new_members_;
    std::vector<Entity> deaths_;
    std::vector<Entity> births_;
    std::array<std::uint64_t, block_rows> hashes_{};
    std::vector<std::uint32_t> set_;
    std::vector<ValueRun> value_runs_;
    std::vector<std::pair<std::uint64_t*, std::uint64_t>> updates_;
};

} // namespace detail

DeltaWriter::DeltaWriter(std::vector<ComponentType> types)
    : state_(detail::make_owned<detail::DeltaSender>(std::move(types))) {}
DeltaWriter::DeltaWriter(DeltaWriter&& other) noexcept = default;
DeltaWriter& DeltaWriter::operator=(DeltaWriter&& other) noexcept = default;
DeltaWriter::~DeltaWriter() = default;

std::vector<std::byte> DeltaWriter::next(const World& world) {
    detail::storage_of(world).note_view_if_staging();
    return state_->next(detail::storage_of(world), std::nullopt);
}

std::vector<std::byte> DeltaWriter::next(const World& world, std::span<const Entity> interest) {
    detail::storage_of(world).note_view_if_staging();
    return state_->next(detail::storage_of(world), interest);
}

} // namespace shoal
