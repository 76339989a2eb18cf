#pragma once

// Systems that are put together at run time.

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/detail/iteration/body.hpp>
#include <shoal/kernel/untyped_value.hpp>

#include <functional>
#include <optional>

namespace shoal {

/// All that a run-time system touches. With none of the first eight, it runs once a step.
// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
struct UntypedAccess {
    /// As `const T&`.
    std::vector<ComponentType> reads{};
    /// As `T&`: every visited row is marked as changed.
    std::vector<ComponentType> writes{};
    /// As `Mut<T>`: only the rows given to `UntypedRows::mark` are.
    std::vector<ComponentType> writes_some{};
    std::vector<ComponentType> with{};
    std::vector<ComponentType> without{};
    std::vector<ComponentType> added{};
    std::vector<ComponentType> changed{};
    bool on_or_off = false;
    /// As `Lookup<const T>` and `Res<T>`.
    std::vector<ComponentType> reads_anywhere{};
    /// As `Lookup<T>` and `ResMut<T>`, so rows are visited serially.
    std::vector<ComponentType> writes_anywhere{};
    /// The ticks of any entity's component. It turns them on.
    std::vector<ComponentType> ticks{};
    std::vector<ComponentType> removals{};
    bool commands = false;

    friend bool operator==(const UntypedAccess&, const UntypedAccess&) = default;
};
// NOLINTEND(readability-redundant-member-init)

namespace detail {
class RuntimeBody;
} // namespace detail

/// A run of rows, as a body in chunk form gets. Touching what the system did not declare throws.
class UntypedRows {
public:
    [[nodiscard]] std::size_t size() const noexcept { return entities().size(); }
    [[nodiscard]] std::span<const Entity> entities() const noexcept { return block_.entities.subspan(first_, count_); }

    /// One field of each row, as its own type. For a type that is stored whole, leave out the field and ask for that
    /// type or for std::byte.
    template <detail::Value Cell>
    [[nodiscard]] std::span<const Cell> read(const ComponentType& type, std::string_view field = {}) const {
        return cells<Cell>(type, field, false);
    }
    template <detail::Value Cell>
    [[nodiscard]] std::span<Cell> write(const ComponentType& type, std::string_view field = {}) const {
        return cells<Cell>(type, field, true);
    }
    /// Marks one of these rows as changed in a type of `writes_some`.
    void mark(const ComponentType& type, std::size_t row) const;

    // For the types that are declared anywhere, as on `Untyped`.
    [[nodiscard]] bool has(Entity entity, const ComponentType& type) const;
    [[nodiscard]] UntypedValue get(Entity entity, const ComponentType& type) const;
    void modify(Entity entity, const ComponentType& type, const std::function<void(Mut<UntypedValue>)>& change) const;
    [[nodiscard]] Entity resource_entity(const ComponentType& type) const;
    [[nodiscard]] ChangeTicks ticks(Entity entity, const ComponentType& type) const;

    [[nodiscard]] std::span<const Entity> removals(const ComponentType& type) const;
    [[nodiscard]] std::vector<Entity> targets(Entity source, const ComponentType& relation) const;
    [[nodiscard]] std::vector<Entity> sources(Entity target, const ComponentType& relation) const;
    [[nodiscard]] Commands& commands() const;

private:
    friend detail::RuntimeBody;

    UntypedRows(const detail::RuntimeBody& body, const detail::BlockState& block, Commands& commands, std::size_t first,
                std::size_t count) noexcept
        : owner_(body), block_(block), commands_(commands), first_(first), count_(count) {}

    template <detail::Value Cell>
    [[nodiscard]] std::span<Cell> cells(const ComponentType& type, std::string_view field, bool writes) const {
        std::optional<FieldType> scalar;
        if constexpr (detail::StorableField<Cell>) {
            scalar = detail::field_type_of<Cell>();
        }
        const std::span<std::byte> bytes = column(type, field, writes, detail::type_info_of<Cell>, scalar);
        return {reinterpret_cast<Cell*>(bytes.data()), bytes.size() / sizeof(Cell)};
    }
    [[nodiscard]] std::span<std::byte> column(const ComponentType& type, std::string_view field, bool writes,
                                              const detail::TypeInfo& cell, std::optional<FieldType> scalar) const;
    [[nodiscard]] detail::ComponentRef first_cell(const ComponentType& type) const;

    const detail::RuntimeBody& owner_;
    const detail::BlockState& block_;
    Commands& commands_;
    std::size_t first_;
    std::size_t count_;
};

/// It is called from several threads at once, unless the system writes anywhere.
using UntypedBody = std::function<void(const UntypedRows&)>;

namespace detail {

[[nodiscard]] OwnedBody make_untyped_body(UntypedAccess access, UntypedBody body);

} // namespace detail
} // namespace shoal
