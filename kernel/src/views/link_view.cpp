#include "relations/link_table.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>

namespace shoal::detail {

LinkView::LinkView(const Storage& storage, const TypeInfo& relation)
    : table_(storage.relations.find(storage.types.find(relation))) {
    if (exists()) {
        nodes_ = table_->links_.data();
        lists_ = table_->lists_.data();
        pages_ = table_->payloads_.data();
    }
}

bool LinkView::is_exclusive() const noexcept { return exists() && table_->rules().exclusive; }

std::size_t LinkView::size() const noexcept { return exists() ? table_->size() : 0; }

std::size_t LinkView::linked_count(LinkEnd end) const noexcept { return exists() ? table_->linked_count(end) : 0; }

const void* LinkView::find_payload(Entity source, Entity target) const noexcept {
    const LinkId link = exists() && source ? table_->find(source, target) : not_found;
    return link != not_found ? table_->payload(link) : nullptr;
}

SortedLinkView LinkView::sorted(LinkEnd end, const LoopRunner& runner) const {
    return exists() ? table_->sorted(end, runner).view() : SortedLinkView();
}

} // namespace shoal::detail
