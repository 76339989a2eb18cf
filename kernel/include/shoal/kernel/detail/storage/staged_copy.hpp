#pragma once

// A split value lies nowhere as a whole. So code that gets one to change gets a copy, which is stored back afterwards.
// If that code reaches the same value again through its world, it must find the copy, or one of the writes is lost.

#include <shoal/kernel/detail/storage/access.hpp>

namespace shoal::detail {

class StagedCopy;

/// This thread's latest copy, or null. It is a function and not a variable, since g++ 12 may load the offset of a
/// thread-local one into an AVX-512 mask register, which then fails to link.
[[nodiscard, gnu::const]] const StagedCopy*& innermost_copy() noexcept;

/// Announces a copy to this thread for as long as it lives. Around code that calls nothing, it compiles to nothing.
class StagedCopy {
public:
    /// `copy` is null if it doesn't have the type's own layout, as with lanes. A nested write is then refused.
    StagedCopy(const Storage& owner, const TypeInfo& of, std::span<const Entity> rows, void* copy) noexcept
        : storage(&owner), type(&of), entities(rows), value(copy), outer(innermost_copy()) {
        innermost_copy() = this;
    }
    StagedCopy(const StagedCopy&) = delete;
    StagedCopy& operator=(const StagedCopy&) = delete;
    ~StagedCopy() { innermost_copy() = outer; }

    const Storage* storage;
    const TypeInfo* type;
    std::span<const Entity> entities;
    void* value;
    const StagedCopy* outer;
};

/// The innermost copy of the entity's value, or null.
[[nodiscard]] const StagedCopy* find_staged(const Storage& storage, Entity entity, const TypeInfo& type);
/// What the entity's value has become in a copy that has not been stored back, or null.
[[nodiscard]] const void* staged_value(const Storage& storage, Entity entity, const TypeInfo& type);

/// Refuses a nested write that could not be made on the copy, and so would be lost.
[[noreturn]] void throw_written_twice(Entity entity, const TypeInfo& type);

/// Runs work that goes to the columns themselves, such as a loop over rows. The copies are stored in their
/// columns for that long, and then take on what the work wrote. Throws if both a copy and its column were written.
void publish_staged(const Storage& storage, FunctionRef<void()> work);

template <std::invocable Work>
void with_staged_published(const Storage& storage, const Work& work) {
    innermost_copy() == nullptr ? work() : publish_staged(storage, work);
}

} // namespace shoal::detail
