#include "ticks/detection.hpp"
#include "untyped_cells.hpp"

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/kernel/untyped_rows.hpp>

namespace shoal {
namespace detail {

class RuntimeBody final : public ErasedBody {
public:
    using Types = std::vector<ComponentType> UntypedAccess::*;

    RuntimeBody(UntypedAccess access, UntypedBody body)
        : ErasedBody(!access.removals.empty()), access_(std::move(access)), body_(std::move(body)),
          readers_(access_.removals.size()) {
        if (!body_) {
            throw Error("a run-time system has an empty body: pass a function that takes `const UntypedRows&`");
        }
        for (const Types list : {&UntypedAccess::reads, &UntypedAccess::writes, &UntypedAccess::writes_some}) {
            for (const ComponentType& type : access_.*list) {
                is_scattered_ = is_scattered_ || type.detail_info().is_sparse;
            }
        }
    }

    [[nodiscard]] const RunState& run() const noexcept { return *run_; }

    /// Returns the type's place in the first of `lists` that has it.
    // NOLINTNEXTLINE(modernize-use-nodiscard): most callers only want the check.
    std::size_t require_declared(const ComponentType& type, std::initializer_list<Types> lists,
                                 const char* names) const {
        for (const Types list : lists) {
            if (const auto found = std::ranges::find(access_.*list, type); found != (access_.*list).end()) {
                return static_cast<std::size_t>(found - (access_.*list).begin());
            }
        }
        refuse("touches " + type.name() + " in a way that it did not declare: add it to " + names);
    }
    void require_readable_anywhere(const ComponentType& type) const {
        require_declared(type, {&UntypedAccess::reads_anywhere, &UntypedAccess::writes_anywhere}, "`reads_anywhere`");
    }
    [[nodiscard]] std::span<const Entity> removals(const ComponentType& type) const {
        return readers_[require_declared(type, {&UntypedAccess::removals}, "`removals`")].unread();
    }
    [[noreturn]] void refuse(const std::string& cause) const {
        throw Error((run_->key.system.empty() ? "the body of `each` " : "system \"" + run_->key.system + "\" ") +
                    cause);
    }

private:
    void declare(Uses& uses) const override {
        declare_rows(uses);
        declare_the_rest(uses);
    }

    void declare_rows(Uses& uses) const {
        for (const auto& [list, use] :
             {std::pair(&access_.reads, RowUse::read), std::pair(&access_.writes, RowUse::write),
              std::pair(&access_.writes_some, RowUse::write_some)}) {
            for (const ComponentType& type : *list) {
                if (use != RowUse::read) {
                    refuse_immutable(type.detail_info());
                }
                uses.add_row(type.detail_info(), use, true);
            }
        }
        for (const ComponentType& type : access_.with) {
            uses.filter.required.push_back(&type.detail_info());
        }
        for (const ComponentType& type : access_.without) {
            uses.filter.excluded.push_back(&type.detail_info());
        }
        for (const auto& [list, kind] :
             {std::pair(&access_.added, Detect::added), std::pair(&access_.changed, Detect::changed)}) {
            for (const ComponentType& type : *list) {
                uses.add_tick_filter(type.detail_info(), kind);
            }
        }
        uses.filter.includes_off = access_.on_or_off;
        uses.visits_rows = !uses.filter.required.empty() || !uses.filter.excluded.empty() || access_.on_or_off;
    }

    void declare_the_rest(Uses& uses) const {
        for (const ComponentType& type : access_.reads_anywhere) {
            uses.list.push_back({&type.detail_info(), Scope::anywhere, false});
        }
        for (const ComponentType& type : access_.writes_anywhere) {
            refuse_immutable(type.detail_info());
            uses.list.push_back({&type.detail_info(), Scope::anywhere, true});
            uses.is_serial = true;
        }
        for (const ComponentType& type : access_.ticks) {
            uses.add_ticks(type.detail_info(), Scope::anywhere, Detect::ticks);
        }
        uses.keeps_state = uses.keeps_state || !access_.removals.empty();
        uses.takes_commands = access_.commands;
    }

    void visit_block(const BlockState& block, const Prefetch& prefetch) override {
        BlockState state = block;
        const RowMask* const selection = block.selection;
        Commands commands = Parameter<Commands>::open(BlockContext(state));
        const auto call = [&](std::size_t first, std::size_t count) {
            body_(UntypedRows(*this, state, commands, first, count));
        };
        if (selection == nullptr) {
            Prefetch(prefetch).issue(strips_per_block);
            call(0, block.matched != nullptr ? state.entities.size() : 0);
        } else if (is_scattered_) {
            selection->for_each([&](std::size_t row) { call(row, 1); });
        } else {
            selection->for_each_run(call);
        }
    }

    void attach(SystemContext context) override {
        run_ = &context.detail_state();
        for (std::size_t i = 0; i < readers_.size(); ++i) {
            readers_[i].attach(*run_, access_.removals[i].detail_info());
        }
    }
    void begin(SystemContext /*context*/) override { std::ranges::for_each(readers_, &RemovalReader::begin); }
    void end(SystemContext /*context*/) override {}
    void finish_step(bool /*succeeded*/) noexcept override {
        std::ranges::for_each(readers_, &RemovalReader::finish_step);
    }

    UntypedAccess access_;
    UntypedBody body_;
    std::vector<RemovalReader> readers_;
    const RunState* run_ = nullptr;
    bool is_scattered_ = false;
};

OwnedBody make_untyped_body(UntypedAccess access, UntypedBody body) {
    return OwnedBody(new RuntimeBody(std::move(access), std::move(body)));
}

} // namespace detail

detail::ComponentRef UntypedRows::first_cell(const ComponentType& type) const {
    const detail::Storage& storage = *owner_.run().storage;
    return storage.find(entities().front(), storage.types.find(type.detail_info()));
}

std::span<std::byte> UntypedRows::column(const ComponentType& type, std::string_view field, bool writes,
                                         const detail::TypeInfo& cell, std::optional<FieldType> scalar) const {
    if (writes) {
        owner_.require_declared(type, {&UntypedAccess::writes, &UntypedAccess::writes_some}, "`writes`");
    } else {
        owner_.require_declared(type, {&UntypedAccess::reads, &UntypedAccess::writes, &UntypedAccess::writes_some},
                                "`reads`");
    }
    const detail::TypeInfo& info = type.detail_info();
    const bool is_whole = info.fields.empty() && field.empty();
    const std::size_t index = is_whole ? 0 : detail::field_index(info, field);
    const bool fits = is_whole ? detail::same_type(cell, info) ||
                                     (info.is_trivial && detail::same_type(cell, detail::type_info_of<std::byte>))
                               : scalar == info.fields[index].type;
    if (!fits || info.is_tag) {
        owner_.refuse("asks for " + (is_whole ? "" : "field \"" + std::string(field) + "\" of ") + type.name() +
                      " as " + detail::name_of(cell) + ", which is not what it holds: see its `layout()`");
    }
    const detail::ComponentRef ref = first_cell(type);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the rows have what the system has declared.
    const detail::Column& cells = ref.archetype->columns()[ref.column + index];
    return {ref.archetype->cell(cells, ref.row), count_ * cells.size};
}

void UntypedRows::mark(const ComponentType& type, std::size_t row) const {
    owner_.require_declared(type, {&UntypedAccess::writes_some}, "`writes_some`");
    if (row >= count_) {
        owner_.refuse("marks row " + std::to_string(row) + " of a run of " + std::to_string(count_));
    }
    const detail::ComponentRef ref = first_cell(type);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the rows have what the system has declared.
    ref.archetype->mark(owner_.run().storage->types.find(type.detail_info()), ref.row + row, block_.stamp);
}

bool UntypedRows::has(Entity entity, const ComponentType& type) const {
    owner_.require_readable_anywhere(type);
    detail::refuse_placeholder(entity);
    const detail::Storage& storage = *owner_.run().storage;
    return static_cast<bool>(storage.find(entity, storage.types.find(type.detail_info())));
}

UntypedValue UntypedRows::get(Entity entity, const ComponentType& type) const {
    owner_.require_readable_anywhere(type);
    return detail::read_untyped(*owner_.run().storage, entity, type);
}

void UntypedRows::modify(Entity entity, const ComponentType& type,
                         const std::function<void(Mut<UntypedValue>)>& change) const {
    owner_.require_declared(type, {&UntypedAccess::writes_anywhere}, "`writes_anywhere`");
    detail::modify_untyped(*owner_.run().storage, entity, type, change);
}

Entity UntypedRows::resource_entity(const ComponentType& type) const {
    return detail::require_resource(*owner_.run().storage, type.detail_info(), owner_.run().key.system).entity;
}

ChangeTicks UntypedRows::ticks(Entity entity, const ComponentType& type) const {
    owner_.require_declared(type, {&UntypedAccess::ticks}, "`ticks`");
    return detail::untyped_ticks(*owner_.run().storage, entity, type, owner_.run().history.last_tick);
}

std::span<const Entity> UntypedRows::removals(const ComponentType& type) const { return owner_.removals(type); }

std::vector<Entity> UntypedRows::targets(Entity source, const ComponentType& relation) const {
    return detail::linked(*owner_.run().storage, source, detail::as_source, relation.detail_info());
}

std::vector<Entity> UntypedRows::sources(Entity target, const ComponentType& relation) const {
    return detail::linked(*owner_.run().storage, target, detail::as_target, relation.detail_info());
}

Commands& UntypedRows::commands() const {
    if (block_.commands == nullptr) {
        owner_.refuse("uses commands that it did not declare: set `commands`");
    }
    return commands_;
}

} // namespace shoal
