#pragma once

#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/markers.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/transform.hpp>

namespace shoal::detail {

/// The private side of a resource that follows its world.
struct CoreAccess {
    template <class Resource>
    static auto& core_of(Resource& resource) noexcept {
        return resource.core();
    }
};

/// Brings the resource up to date before the system's first row, and keeps it as it is until after the last.
template <class Resource, class Reads>
class HeldParameter;

template <class Resource, class... Reads>
class HeldParameter<Resource, TypeList<Reads...>> : public ParameterBase {
public:
    static constexpr bool writes = true;
    static constexpr unsigned detail_forms = row_form | chunk_form;

    static void declare(SystemAccess access) {
        access.write_outside_rows<Resource>();
        access.detail_uses().list.back().refresh = [](SystemContext context) {
            CoreAccess::core_of(hold(context)).release();
        };
        (access.read_outside_rows<Reads>(), ...);
    }

    /// The resource may not have been inserted yet.
    static void attach(SystemContext context) {
        Storage& storage = *context.detail_state().storage;
        (count_block_writes(storage, component_info<Reads>()), ...);
        if constexpr ((is_transform<Reads> || ...)) {
            count_block_writes(storage, type_info_of<ChildOf>);
        }
    }

    void begin(SystemContext context) { held_ = &hold(context); }
    [[nodiscard]] const Resource& fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return *held_; }
    void end(SystemContext /*context*/) noexcept { finish_step(true); }
    void finish_step(bool /*succeeded*/) noexcept {
        if (held_ != nullptr) {
            CoreAccess::core_of(*std::exchange(held_, nullptr)).release();
        }
    }

private:
    static Resource& hold(SystemContext context) {
        auto& resource = whole_resource<Resource>(require_resource<Resource>(context));
        CoreAccess::core_of(resource).hold(*context.detail_state().storage, context.runner());
        return resource;
    }

    Resource* held_ = nullptr;
};

} // namespace shoal::detail
