#include "schemas.hpp"

#include <shoal/kernel/detail/support/memory.hpp>

namespace shoal::detail {
namespace {

void add_leaves(Leaf part, std::vector<Leaf>& leaves) { // NOLINT(misc-no-recursion): as deep as the members nest.
    const Schema& schema = part.schema();
    const SchemaOf element = schema.kind == Schema::Kind::array ? schema.list.element : schema.indexed_element;
    if (element != nullptr) {
        const std::size_t stride = element().size;
        // No split type can have had more than `most_fields` elements.
        for (std::size_t i = 0; i < std::min(schema.size / stride, most_fields); ++i) {
            add_leaves({part.name + '[' + std::to_string(i) + ']', part.offset + (i * stride), element}, leaves);
        }
    } else if (schema.kind == Schema::Kind::record) {
        for (const SchemaMember& member : schema.members) {
            add_leaves({part.name + '.' + std::string(member.name), part.offset + member.offset, member.schema},
                       leaves);
        }
    } else {
        leaves.push_back(std::move(part));
    }
}

} // namespace

std::string_view member_name_in(const char* spelling) noexcept {
    const std::string_view text(spelling);
    const std::size_t last = text.find_last_not_of(")]}");
    const std::size_t first = text.find_last_of(".:>", last) + 1;
    return text.substr(first, last + 1 - first);
}

void find_offsets(std::span<SchemaMember> members, std::size_t size, std::size_t alignment,
                  void (*locate)(const void* value, MemberAddress* addresses)) {
    const Allocation room = allocate_owned(size, alignment);
    std::vector<MemberAddress> addresses(members.size());
    locate(room.get(), addresses.data());
    for (std::size_t i = 0; i < members.size(); ++i) {
        members[i].offset =
            static_cast<std::size_t>(static_cast<const volatile std::byte*>(addresses[i].address) - room.get());
    }
}

std::vector<Leaf> leaves_of(const TypeInfo& type) {
    std::vector<Leaf> leaves;
    leaves.reserve(type.fields.size());
    for (const FieldInfo& field : type.fields) {
        leaves.push_back({field.name, field.offset, schema_of_field(field.type)});
    }
    if (type.fields.empty() && type.schema != nullptr) {
        for (const SchemaMember& member : type.schema().members) {
            add_leaves({std::string(member.name), member.offset, member.schema}, leaves);
        }
    }
    return leaves;
}

void for_each_element(const ListSchema& access, const void* list, ValueVisitor visit) {
    if (access.data == nullptr) {
        access.for_each(list, visit);
        return;
    }
    const void* first = access.data(list);
    const std::size_t stride = access.element().size;
    for (std::size_t i = 0, count = access.size(list); i < count; ++i) {
        visit(offset_by(first, i * stride));
    }
}

bool holds_packed_numbers(const ListSchema& access) {
    return access.data != nullptr && access.element().kind == Schema::Kind::number;
}

std::pair<std::size_t, const void*> alternative_in(const Schema& schema, const void* variant) {
    const std::pair<std::size_t, const void*> held = schema.held(variant);
    if (held.second == nullptr) {
        throw Error("a variant lost its value to an exception: assign it a new one");
    }
    return held;
}

void* resize_list(const ListSchema& access, void* list, std::size_t count) {
    if (access.size(list) != count && access.resize != nullptr) {
        access.resize(list, count);
    } else if (access.size(list) != count) {
        refill_list(access, list, count, [](void*) {});
    }
    require_length(access.size(list), count);
    return access.data(list);
}

void refill_list(const ListSchema& access, void* list, std::size_t count, ValueVisitor fill) {
    if (access.append == nullptr) {
        require_length(access.size(list), count);
        for_each_element(access, list, fill);
        return;
    }
    access.clear(list);
    for (std::size_t i = 0; i < count; ++i) {
        access.append(list, fill);
    }
    require_length(access.size(list), count);
}

// NOLINTBEGIN(misc-no-recursion): a value may hold itself.
std::uint64_t owned_bytes(const Schema& schema, const void* value) {
    std::uint64_t bytes = 0;
    if (schema.kind == Schema::Kind::variant) {
        const auto [index, held] = schema.held(value);
        return held != nullptr ? owned_bytes(schema.members[index].schema(), held) : 0;
    }
    if (has_elements(schema.kind) && schema.not_loadable == nullptr) {
        const Schema& element = schema.list.element();
        bytes = schema.kind != Schema::Kind::array ? schema.list.size(value) * element.size : 0;
        if (!element.is_plain) {
            for_each_element(schema.list, value, [&](void* each) { bytes += owned_bytes(element, each); });
        }
    }
    for (const SchemaMember& member : schema.members) {
        bytes += owned_bytes(member.schema(), offset_by(value, member.offset));
    }
    return bytes;
}
// NOLINTEND(misc-no-recursion)

bool members_fill(const Schema& schema) {
    std::size_t end = 0;
    for (const SchemaMember& member : schema.members) {
        if (member.offset != end) {
            return false;
        }
        end += member.schema().size;
    }
    return end == schema.size;
}

std::size_t member_number(const Schema& owner, const void* value, const Schema& schema, const void* part) {
    const auto found = std::ranges::find_if(owner.members, [&](const SchemaMember& member) {
        return offset_by(value, member.offset) == part && *member.schema().identity == *schema.identity;
    });
    return found != owner.members.end() ? static_cast<std::size_t>(found - owner.members.begin()) + 1 : 0;
}

std::string member_path(std::string_view type, std::string_view member) {
    return member.empty() ? std::string(type) : std::string(type).append("::").append(member);
}

void throw_unreadable(const Schema& schema) {
    throw Error("can't hash or save a value of " + name_of(*schema.identity) +
                ", since Shoal can't see which numbers it holds: use plain numbers, structs, strings and standard "
                "containers, or define `void shoal_serialize(shoal::Archive&, T&)` beside the type that holds it");
}

void throw_not_loadable(const std::type_info& type, const char* cause) {
    throw Error("a value of " + name_of(type) + " could not be loaded, since " + cause);
}

void require_length(std::size_t length, std::size_t saved) {
    if (length != saved) {
        throw Error("a list that takes " + std::to_string(length) + " elements was saved with " +
                    std::to_string(saved));
    }
}

} // namespace shoal::detail
