#pragma once

// A mirror is a struct with the members of a split type, in which something else stands for each field: a SIMD batch
// in `Lanes`, a span in `Columns`. `visit_fields` walks a mirror as it does the type itself.

#include <shoal/kernel/detail/types/member_list.hpp>

#include <array>

namespace shoal::detail {

/// In a mirror, a field becomes a `Leaf<Field>`, a split member a `Nested<Member>`, and any array a `std::array`.
template <template <class> class Leaf, template <class> class Nested>
struct MirrorRule {
    template <class Member>
    static auto apply() {
        if constexpr (StorableField<Member>) {
            return std::type_identity<Leaf<Member>>{};
        } else if constexpr (is_array_member<Member>) {
            using Element = typename decltype(apply<ArrayElement<Member>>())::type;
            return std::type_identity<std::array<Element, stated_length<Member>()>>{};
        } else {
            return std::type_identity<Nested<Member>>{};
        }
    }

    template <class Member>
    using Mirrored = typename decltype(apply<Member>())::type;
};

/// The base of a public mirror such as `Lanes`, which passes itself as `Nested`.
template <Split T, template <class> class Leaf, template <class> class Nested>
using MirrorBase = decltype(shoal_mirror(DescriptionOf<T>{}, MirrorRule<Leaf, Nested>{}));

template <template <class> class Leaf>
struct MirrorsOf {
    template <class T>
    struct Mirror : MirrorBase<T, Leaf, MirrorsOf::template Mirror> {};
};

/// The mirror of T with a `Leaf<Field>` for each field.
template <Split T, template <class> class Leaf>
using Mirror = typename MirrorsOf<Leaf>::template Mirror<T>;

} // namespace shoal::detail
