#pragma once

// A spatial index as a query's `near` term sees it, without the index's type.

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/markers.hpp>
#include <shoal/spatial/spatial_index.hpp>

#include <memory>
#include <vector>

namespace shoal::detail {

/// An index that is up to date, and that stays as it is for as long as this lives.
class HeldIndex {
public:
    HeldIndex() = default;
    HeldIndex(const HeldIndex&) = delete;
    HeldIndex& operator=(const HeldIndex&) = delete;
    virtual ~HeldIndex() = default;

    [[nodiscard]] virtual std::size_t size() const noexcept = 0;
    /// Appends the indices of the members near `centre`, up to `limit` in all. It finds none if that has no position.
    virtual void find(Entity centre, double radius, std::size_t limit, Buffer<std::uint32_t>& found) const = 0;
};

struct Nearness {
    ComponentType index;
    ComponentType position;
    // The steps of the index's `Parameter`.
    void (*declare)(SystemAccess);
    void (*attach)(SystemContext);
    OwningPointer<const HeldIndex> (*hold)(SystemContext);
};

template <class Position, class... Terms>
Position position_in(const SpatialIndex<Position, Terms...>*);

template <class Index>
concept AnyIndex = requires(const Index* index) { position_in(index); };

template <AnyIndex Index, class Position, class Isa>
class TypedHeldIndex final : public HeldIndex {
public:
    explicit TypedHeldIndex(SystemContext context)
        : position_(*context.detail_state().storage, component_info<Position>()),
          parents_(*context.detail_state().storage, type_info_of<ChildOf>) {
        parameter_.begin(context);
    }
    ~TypedHeldIndex() override { parameter_.finish_step(true); }

    [[nodiscard]] std::size_t size() const noexcept override { return parameter_.fetch({}, {}).size(); }

    void find(Entity centre, double radius, std::size_t limit, Buffer<std::uint32_t>& found) const override {
        using Real = typename Index::Real;
        const auto reach = static_cast<Real>(radius <= std::numeric_limits<Real>::max() ? radius : unbounded);
        if (position_.find(centre)) {
            parameter_.fetch({}, {}).within(place_of(centre), reach, [&](Entity member) {
                found.push_back(member.index);
                return found.size() < limit;
            });
        }
    }

private:
    [[nodiscard]] typename Index::Point place_of(Entity entity) const {
        if constexpr (is_transform<Position>) {
            // From the root down, as the index places its members.
            std::vector<Position> locals;
            for (; entity; entity = parents_.first_target(entity)) {
                if (const ComponentRef ref = position_.find(entity)) {
                    locals.push_back(load<Position>(ref));
                }
            }
            Position world = locals.back();
            std::for_each(locals.rbegin() + 1, locals.rend(), [&](const Position& local) { world = world * local; });
            return world.translation();
        } else {
            return load<Position>(position_.find(entity));
        }
    }

    ComponentView position_;
    LinkView parents_;
    Parameter<const Index&> parameter_;
};

template <AnyIndex Index, class Isa>
std::shared_ptr<const Nearness> nearness_of() {
    using Position = decltype(position_in(static_cast<const Index*>(nullptr)));
    const auto hold = [](SystemContext context) -> OwningPointer<const HeldIndex> {
        return make_owned<TypedHeldIndex<Index, Position, Isa>>(context);
    };
    return std::make_shared<const Nearness>(Nearness{ComponentType::of<Index>(), ComponentType::of<Position>(),
                                                     Parameter<const Index&>::declare, Parameter<const Index&>::attach,
                                                     hold});
}

} // namespace shoal::detail
