#pragma once

// Global ids as the parameters of a body.

#include <shoal/kernel/entity.hpp>
#include <shoal/kernel/parameter.hpp>

#include <vector>

namespace shoal {
namespace detail {

/// The entity must be alive.
[[nodiscard]] Entity key_of_entity(const Storage& storage, Entity entity) noexcept;
/// `none` unless it is alive.
[[nodiscard]] GlobalId global_id(const Storage& storage, Entity entity);

/// Finds the keys of the rows that a body visits.
class RowKeys {
public:
    void begin(const RunState& run) {
        tile_ = nullptr;
        if (run.is_in_tile) [[unlikely]] {
            begin_in_tile(run);
        }
    }

    [[nodiscard]] const Entity* of(const BlockState& block) const noexcept {
        return tile_ == nullptr ? block.entities.data() : in_tile(*block.matched, block.block_in_archetype);
    }

private:
    void begin_in_tile(const RunState& run);
    [[nodiscard, gnu::pure]] const Entity* in_tile(const MatchedArchetype& matched, std::size_t block) const noexcept;

    const Storage* tile_ = nullptr;
    /// For a body that walks a sparse set, whose rows have no keys beside them.
    std::vector<Entity> gathered_;
};

} // namespace detail

/// Gives the id of any entity that a body meets, such as a neighbour.
class GlobalIds {
public:
    /// `GlobalId::none` for a null or dead entity.
    [[nodiscard]] GlobalId of(Entity entity) const { return detail::global_id(*storage_, entity); }

private:
    friend Parameter<GlobalIds>;

    explicit GlobalIds(const detail::Storage* storage) noexcept : storage_(storage) {}

    const detail::Storage* storage_;
};

template <>
struct Parameter<GlobalIds> : ParameterBase {
    static constexpr bool detail_is_order_free = true;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    void attach(SystemContext context) noexcept { storage_ = context.detail_state().storage; }
    [[nodiscard]] GlobalIds fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return GlobalIds(storage_); }

private:
    const detail::Storage* storage_ = nullptr;
};

/// The id of the row's own entity.
template <>
struct Parameter<GlobalId> : ParameterBase {
    static constexpr bool visits_rows = true;
    static constexpr bool detail_is_order_free = true;
    static constexpr unsigned detail_forms = detail::row_form;

    void begin(SystemContext context) { keys_.begin(context.detail_state()); }
    [[nodiscard]] const Entity* open(BlockContext block) const noexcept { return keys_.of(block.detail_state()); }
    static GlobalId fetch(const Entity* keys, RowRange rows) noexcept { return detail::id_of_key(keys[rows.first]); }

private:
    detail::RowKeys keys_;
};

} // namespace shoal
