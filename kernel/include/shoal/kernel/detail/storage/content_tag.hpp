#pragma once

#include <cstdint>

namespace shoal::detail {

/// Names what a part of a world holds, so that a copy can tell that it holds the same. The name is unique in the
/// process, and lasts while the part's version stays the same.
class ContentTag {
public:
    /// Gives the contents a name, unless they have one.
    void name(std::uint64_t version) noexcept;
    /// `source` has just been named.
    [[nodiscard]] bool matches(const ContentTag& source, std::uint64_t version) const noexcept {
        return name_ != 0 && name_ == source.name_ && version_ == version;
    }
    void copy(const ContentTag& source, std::uint64_t version) noexcept {
        name_ = source.name_;
        version_ = version;
    }

private:
    std::uint64_t name_ = 0;
    std::uint64_t version_ = 0;
};

} // namespace shoal::detail
