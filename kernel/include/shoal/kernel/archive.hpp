#pragma once

#include <shoal/kernel/detail/types/schema_of.hpp>

#include <cstdint>
#include <memory>

namespace shoal {

/// Hashes, saves and loads the parts of a value that Shoal can't take apart by itself, such as a class with private
/// members. Beside such a type, write
///
///     void shoal_serialize(shoal::Archive& archive, Route& route) { archive(route.stops_, route.length_); }
///
/// When loading, the value starts as `Route()`.
class Archive {
public:
    Archive(const Archive&) = delete;
    Archive& operator=(const Archive&) = delete;

    /// Takes whatever a component could be: numbers, structs, strings, containers and types with a serialiser.
    template <class... Parts>
    void operator()(Parts&... parts) {
        (add_part(parts), ...);
    }

    /// Declares the version that the serialiser writes, and returns the one that it reads: `current`, unless an older
    /// value is being loaded. A serialiser that never calls this has version 0. It comes before the first part.
    std::uint32_t version(std::uint32_t current);

    /// The parts are being written to. Otherwise a serialiser must change nothing.
    [[nodiscard]] bool is_loading() const noexcept { return purpose_ == Purpose::load; }
    /// Lets a serialiser keep a cache out of `World::hash`.
    [[nodiscard]] bool is_hashing() const noexcept { return purpose_ == Purpose::hash; }

protected:
    enum class Purpose : std::uint8_t { hash, save, load };

    explicit Archive(Purpose purpose) noexcept : purpose_(purpose) {}
    ~Archive() = default;

private:
    virtual void add(const detail::Schema& schema, void* part) = 0;
    virtual std::uint32_t add_version(std::uint32_t current) = 0;

    template <class Part>
    void add_part(Part& part) {
        using Plain = std::remove_const_t<Part>;
        if (std::is_const_v<Part> && !is_hashing()) {
            detail::throw_not_loadable(typeid(Part), "a serialiser passes it as const");
        }
        has_begun_ = true;
        add(detail::schema_of<Plain>(), static_cast<void*>(const_cast<Plain*>(std::addressof(part))));
    }

    Purpose purpose_;
    bool has_begun_ = false;
};

} // namespace shoal
