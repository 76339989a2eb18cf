#include <shoal/kernel/detail/storage/column_map.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

constexpr TypeId largest_table = 256;

} // namespace

void ColumnMap::reserve(TypeId last) { table_.reserve(last < largest_table ? last + 1 : 0); }

void ColumnMap::add(TypeId type, std::uint32_t column) {
    if (type < largest_table) {
        table_.resize(type + 1, not_found);
        table_[type] = column;
        table_size_ = type + 1;
    } else {
        later_.push_back({type, column});
    }
}

[[gnu::noinline]] std::uint32_t ColumnMap::search(TypeId type) const noexcept {
    const auto found = std::ranges::lower_bound(later_, type, {}, &Entry::type);
    return found != later_.end() && found->type == type ? found->column : not_found;
}

} // namespace shoal::detail
