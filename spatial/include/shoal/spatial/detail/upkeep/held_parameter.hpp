#pragma once

// How a system takes a `SpatialIndex` or `WorldTransforms` as a parameter.

#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/markers.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/transform.hpp>

#include <utility>

namespace shoal::detail {

[[noreturn]] void throw_not_refreshed(const char* what);

/// Counts the bodies that are using a resource. A copy of the resource starts with none.
struct HoldCount {
    HoldCount() = default;
    HoldCount(const HoldCount& /*other*/) noexcept {}
    HoldCount& operator=(const HoldCount& /*other*/) noexcept { // NOLINT(bugprone-unhandled-self-assignment)
        count = 0;
        return *this;
    }
    ~HoldCount() = default;

    /// Throws unless some body holds the resource, since it may otherwise be out of date.
    void require(const char* what) const {
        if (count == 0) [[unlikely]] {
            throw_not_refreshed(what);
        }
    }

    std::size_t count = 0;
};

/// Gives the library access to the private members of `SpatialIndex` and `WorldTransforms`.
struct CoreAccess {
    template <class Resource>
    static auto& core_of(Resource& resource) noexcept {
        return resource.core();
    }
    template <class Resource>
    static auto cover_of(const Resource& resource) noexcept {
        return resource.cover();
    }

    template <class Resource>
    static std::size_t& holds_of(Resource& resource) noexcept {
        return resource.holds().count;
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
        access.detail_uses().list.back().refresh = [](SystemContext context) { --CoreAccess::holds_of(hold(context)); };
        (access.detail_uses().add_indexed(type_info_of<Reads>, Use::Indexed::once), ...);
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
            --CoreAccess::holds_of(*std::exchange(held_, nullptr));
        }
    }

private:
    static Resource& hold(SystemContext context) {
        auto& resource = whole_resource<Resource>(require_resource<Resource>(context));
        // A visitor that takes the resource again must see what its running lookup sees.
        if (CoreAccess::holds_of(resource) == 0) {
            CoreAccess::core_of(resource).update(*context.detail_state().storage, context.runner());
        }
        ++CoreAccess::holds_of(resource);
        return resource;
    }

    Resource* held_ = nullptr;
};

} // namespace shoal::detail
