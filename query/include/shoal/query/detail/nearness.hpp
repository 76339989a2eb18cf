#pragma once

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/markers.hpp>
#include <shoal/spatial/spatial_index.hpp>

#include <memory>
#include <vector>

namespace shoal::detail {

/// A spatial index as a query sees it, without its type.
class Nearness {
public:
    /// The index is up to date, and stays as it is, for as long as this lives.
    class Held {
    public:
        Held() = default;
        Held(const Held&) = delete;
        Held& operator=(const Held&) = delete;
        virtual ~Held() = default;

        [[nodiscard]] virtual std::size_t size() const noexcept = 0;
        /// Appends the members' indices, until there are `limit`. There are none around an entity that has no position.
        virtual void find(Entity centre, double radius, std::size_t limit, Buffer<std::uint32_t>& found) const = 0;
    };

    Nearness(const TypeInfo& index_type, const TypeInfo& position_type) : index(index_type), position(position_type) {}
    Nearness(const Nearness&) = delete;
    Nearness& operator=(const Nearness&) = delete;
    virtual ~Nearness() = default;

    virtual void declare(SystemAccess access) const = 0;
    virtual void attach(SystemContext context) const = 0;
    [[nodiscard]] virtual OwningPointer<const Held> hold(SystemContext context) const = 0;

    ComponentType index;
    ComponentType position;
};

template <class Position, class... Terms>
Position position_in(const SpatialIndex<Position, Terms...>*);

template <class Index>
concept AnyIndex = requires(const Index* index) { position_in(index); };

template <AnyIndex Index, class Isa>
class IndexNearness final : public Nearness {
    using Position = decltype(position_in(static_cast<const Index*>(nullptr)));
    using IndexParameter = Parameter<const Index&>;

public:
    IndexNearness() : Nearness(component_info<Index>(), component_info<Position>()) {}

    void declare(SystemAccess access) const override { IndexParameter::declare(access); }
    void attach(SystemContext context) const override { IndexParameter::attach(context); }
    [[nodiscard]] OwningPointer<const Held> hold(SystemContext context) const override {
        return make_owned<HeldIndex>(context);
    }

private:
    class HeldIndex final : public Held {
    public:
        explicit HeldIndex(SystemContext context)
            : position_(*context.detail_state().storage, component_info<Position>()),
              parents_(*context.detail_state().storage, type_info_of<ChildOf>) {
            parameter_.begin(context);
        }
        HeldIndex(const HeldIndex&) = delete;
        HeldIndex& operator=(const HeldIndex&) = delete;
        ~HeldIndex() override { parameter_.finish_step(true); }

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
                std::for_each(locals.rbegin() + 1, locals.rend(),
                              [&](const Position& local) { world = world * local; });
                return world.translation();
            } else {
                return load<Position>(position_.find(entity));
            }
        }

        ComponentView position_;
        LinkView parents_;
        IndexParameter parameter_;
    };
};

} // namespace shoal::detail
