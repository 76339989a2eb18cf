#include <shoal/kernel/detail/types/type_info.hpp>

#include <mutex>

namespace shoal::detail {
namespace {

// Both are ready before any constructor of a global runs.
constinit std::mutex program_types_lock;
constinit ProgramType* newest_program_type = nullptr;

} // namespace

ProgramType::ProgramType(const TypeInfo& type, bool is_queued) noexcept : type_(&type), is_queued_(is_queued) {
    const std::scoped_lock lock(program_types_lock);
    older_ = std::exchange(newest_program_type, this);
    if (older_ != nullptr) {
        older_->newer_ = this;
    }
}

ProgramType::~ProgramType() {
    const std::scoped_lock lock(program_types_lock);
    (newer_ != nullptr ? newer_->older_ : newest_program_type) = older_;
    if (older_ != nullptr) {
        older_->newer_ = newer_;
    }
}

const TypeInfo* ProgramType::find(std::string_view name) {
    const std::scoped_lock lock(program_types_lock);
    const TypeInfo* found = nullptr;
    for (const ProgramType* entry = newest_program_type; entry != nullptr; entry = entry->older_) {
        if (name_of(*entry->type_) == name) {
            found = found != nullptr ? found : entry->type_;
            if (!same_type(*found, *entry->type_)) {
                return nullptr;
            }
        }
    }
    return found;
}

std::vector<const TypeInfo*> ProgramType::queued() {
    const std::scoped_lock lock(program_types_lock);
    std::vector<const TypeInfo*> types;
    for (const ProgramType* entry = newest_program_type; entry != nullptr; entry = entry->older_) {
        if (entry->is_queued_) {
            types.push_back(entry->type_);
        }
    }
    return types;
}

} // namespace shoal::detail
