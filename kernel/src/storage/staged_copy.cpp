#include "rows.hpp"
#include "storage.hpp"
#include "types/schemas.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>

namespace shoal::detail {

[[gnu::noinline]] const StagedCopy*& innermost_copy() noexcept {
    static constinit thread_local const StagedCopy* innermost = nullptr;
    return innermost;
}

namespace {

bool same_fields(const TypeInfo& type, const void* a, const void* b) noexcept {
    return std::ranges::all_of(type.fields, [&](const FieldInfo& field) {
        return std::memcmp(offset_by(a, field.offset), offset_by(b, field.offset), field.size) == 0;
    });
}

/// One entity's copy, for as long as it lies in the columns.
class Publication {
public:
    Publication(const StagedCopy& copy, Entity entity)
        : copy_(&copy), entity_(entity), ref_(find_component(*copy.storage, entity, *copy.type)),
          values_(3 * copy.type->size) {}

    void begin() noexcept {
        read(stored());
        if (copy_->value != nullptr) {
            write(copy_->value);
        }
        read(published());
    }

    /// Returns false if the copy and the column were both written.
    bool end() noexcept {
        const TypeInfo& type = *copy_->type;
        read(outcome());
        write(stored());
        if (same_fields(type, outcome(), published())) {
            return true;
        }
        if (copy_->value == nullptr || !same_fields(type, copy_->value, published())) {
            return false;
        }
        std::memcpy(copy_->value, outcome(), type.size);
        return true;
    }

    [[noreturn]] void refuse() const { throw_written_twice(entity_, *copy_->type); }

private:
    std::byte* stored() noexcept { return values_.data(); }
    std::byte* published() noexcept { return stored() + copy_->type->size; }
    std::byte* outcome() noexcept { return published() + copy_->type->size; }
    void read(void* value) const noexcept { take_value(ref_, *copy_->type, value); }
    void write(void* value) const noexcept { replace_value(ref_, *copy_->type, value); }

    const StagedCopy* copy_;
    Entity entity_;
    ComponentRef ref_;
    std::vector<std::byte> values_;
};

} // namespace

const StagedCopy* find_staged(const Storage& storage, Entity entity, const TypeInfo& type) {
    const StagedCopy* copy = innermost_copy();
    while (copy != nullptr && (std::ranges::count(copy->entities, entity) == 0 || copy->storage != &storage ||
                               !same_type(*copy->type, type))) {
        copy = copy->outer;
    }
    return copy;
}

const void* staged_value(const Storage& storage, Entity entity, const TypeInfo& type) {
    const StagedCopy* copy = find_staged(storage, entity, type);
    return copy != nullptr ? copy->value : nullptr;
}

void throw_written_twice(Entity entity, const TypeInfo& type) {
    throw Error("the " + name_of(type) + " of entity " + to_string(entity) +
                " is changed through the world while a body or a callback is changing a copy of it, so one write would "
                "be lost: write to that copy alone, or make the second change afterwards");
}

void publish_staged(const Storage& storage, FunctionRef<void()> work) {
    std::vector<Publication> publications;
    for (const StagedCopy* copy = innermost_copy(); copy != nullptr; copy = copy->outer) {
        for (const Entity entity : copy->storage == &storage ? copy->entities : std::span<const Entity>()) {
            if (!copy->type->fields.empty() && find_staged(storage, entity, *copy->type) == copy) {
                publications.emplace_back(*copy, entity);
            }
        }
    }
    std::ranges::for_each(publications, &Publication::begin);
    const auto end_all = [&] {
        const Publication* clash = nullptr;
        for (Publication& publication : publications) {
            clash = publication.end() ? clash : &publication;
        }
        return clash;
    };
    try {
        work();
    } catch (...) {
        end_all();
        throw;
    }
    if (const Publication* clash = end_all()) {
        clash->refuse();
    }
}

} // namespace shoal::detail
