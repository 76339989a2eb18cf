#include <shoal/kernel/entity.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/random.hpp>

namespace shoal {

std::string to_string(Entity entity) {
    if (!entity) {
        return "null";
    }
    if (detail::is_placeholder(entity)) {
        return "placeholder";
    }
    return std::to_string(entity.index) + 'v' + std::to_string(entity.generation);
}

void detail::throw_misplaced_placeholder() {
    throw Error(
        std::string("this entity is a placeholder from Commands::spawn, which is good only in later commands "
                    "of the same batch, as a target or in the value that they bring: store it with "
                    "Commands::insert, or find the new entity by its components once the commands are applied") +
        (has_made_tiles() ? ". If it was kept from populate for use in tiles, keep its GlobalId" : ""));
}

} // namespace shoal
