#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal {

World::World(std::uint64_t seed) : storage_(std::make_shared<detail::Storage>(seed)) {}

World::World(const World& other) {
    const detail::Storage::Freeze freeze(other.storage());
    storage_ = std::make_shared<detail::Storage>(other.storage());
}

World& World::operator=(World other) {
    if (storage_ != nullptr) {
        storage_->refuse_if_frozen("assign to a world");
    }
    storage_ = std::move(other.storage_);
    return *this;
}

void detail::throw_moved_from_world() { throw Error("this World was moved from: assign it a world before using it"); }

} // namespace shoal
