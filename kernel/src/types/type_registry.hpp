#pragma once

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

namespace shoal::detail {

/// Numbers types in order of first use. Two descriptions are one type if they have the same name, so that shared
/// libraries agree, unless the name need not be unique in a program: then only the same address is the same type.
class TypeRegistry {
public:
    /// `not_found` for a type never added. Changes nothing, so any number of threads may call it.
    [[nodiscard]] TypeId find(const TypeInfo& type) const {
        const TypeId id = by_address_.find(&type);
        return id != not_found ? id : find_by_name(type);
    }

    TypeId add(const TypeInfo& type) {
        const TypeId id = by_address_.find(&type);
        return id != not_found ? id : add_address(type);
    }

    /// A C++ type, as opposed to a run-time one.
    struct Compiled {
        /// Of `name_of`. Its key is mangled, so `by_name_` can't find it by that.
        std::size_t name_hash;
        TypeId id;
    };
    /// In no order that a result may depend on.
    [[nodiscard]] const std::vector<Compiled>& compiled() const noexcept { return compiled_; }
    /// The types for which `name_of` gives this.
    [[nodiscard]] std::vector<TypeId> named(std::string_view name) const;

    [[nodiscard]] const TypeInfo& operator[](TypeId id) const noexcept { return *types_[id]; }
    [[nodiscard]] std::size_t size() const noexcept { return types_.size(); }

    /// Which stamp columns the type's rows have.
    [[nodiscard]] Detect stamped(TypeId id) const noexcept { return id < size() ? stamped_[id] : Detect::nothing; }
    void set_stamped(TypeId id, Detect kinds) noexcept { stamped_[id] = kinds; }

    /// Whether writes to the type move the versions of their blocks.
    [[nodiscard]] bool is_watched(TypeId id) const noexcept {
        return watches_all_ ? id < size() : id < watched_.size() && watched_[id];
    }
    [[nodiscard]] bool watches_any() const noexcept { return watches_all_ || !watched_.empty(); }
    [[nodiscard]] bool watches_all() const noexcept { return watches_all_; }
    void set_all_watched() noexcept { watches_all_ = true; }
    void set_watched(TypeId id);

    /// Whether the type has ever had a hook, an observer or a log of removals.
    [[nodiscard]] bool is_tracked(TypeId id) const noexcept { return id < tracked_.size() && tracked_[id]; }
    void set_tracked(TypeId id) {
        tracked_.resize(size());
        tracked_[id] = true;
    }

private:
    [[nodiscard]] TypeId find_by_name(const TypeInfo& type) const;
    void refuse_twin(const TypeInfo& type, const std::string& name) const;
    TypeId add_address(const TypeInfo& type);

    std::vector<const TypeInfo*> types_;
    std::vector<Detect> stamped_;
    std::vector<bool> watched_;
    bool watches_all_ = false;
    std::vector<bool> tracked_;
    AddressIndex by_address_;
    std::map<std::string_view, TypeId> by_name_;
    /// Sorted by hash.
    std::vector<Compiled> compiled_;
    std::vector<std::shared_ptr<const RuntimeType>> kept_alive_;
};

} // namespace shoal::detail
