#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shoal::detail {

inline constexpr std::uint32_t not_found = UINT32_MAX;

/// The number of a type in one world.
using TypeId = std::uint32_t;

/// Maps an address, or any other key but `Key{}`, to a small value. It lies on the path of every `get` and `spawn`,
/// where std::unordered_map's division and node chase would be most of the cost. It is never iterated, so addresses
/// decide no order.
template <class Mapped, Mapped Missing, class Key = const void*>
class AddressMap {
public:
    [[nodiscard]] Mapped find(Key key) const noexcept {
        const Entry& first = entries_[first_position_of(key)];
        if (first.key == key) [[likely]] {
            return first.value;
        }
        return entries_[position_of(key)].value;
    }

    template <class Change>
        requires std::is_invocable_r_v<Mapped, Change, Mapped>
    void change_values(const Change& change) {
        for (Entry& entry : entries_) {
            entry.value = entry.key != Key{} ? change(entry.value) : Missing;
        }
    }

    /// After this, one `insert` can't fail.
    [[gnu::noinline]] void reserve_one() {
        // At most a quarter full, so that nearly every lookup ends at its first probe.
        if (4 * (size_ + 1) > entries_.size()) {
            std::vector<Entry> old(2 * entries_.size());
            old.swap(entries_);
            mask_ = entries_.size() - 1;
            for (const Entry& entry : old) {
                if (entry.key != Key{}) {
                    entries_[position_of(entry.key)] = entry;
                }
            }
        }
    }

    /// The key must be new.
    [[gnu::noinline]] void insert(Key key, Mapped value) {
        reserve_one();
        entries_[position_of(key)] = {key, value};
        ++size_;
    }

    void clear() noexcept {
        for (Entry& entry : entries_) {
            entry = {};
        }
        size_ = 0;
    }

private:
    struct Entry {
        Key key{};
        Mapped value = Missing;
    };

    [[nodiscard]] std::size_t first_position_of(Key key) const noexcept {
        // NOLINTNEXTLINE(*-c-style-cast): the key may be a pointer, a number or a class.
        return (((std::uint64_t)key * 0x9E37'79B9'7F4A'7C15ULL) >> 36U) & mask_;
    }
    [[nodiscard]] std::size_t position_of(Key key) const noexcept {
        std::size_t position = first_position_of(key);
        while (entries_[position].key != key && entries_[position].key != Key{}) [[unlikely]] {
            position = (position + 1) & mask_;
        }
        return position;
    }

    std::vector<Entry> entries_ = std::vector<Entry>(4);
    std::size_t mask_ = 3;
    std::size_t size_ = 0;
};

using AddressIndex = AddressMap<std::uint32_t, not_found>;

} // namespace shoal::detail
