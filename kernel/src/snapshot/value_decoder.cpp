#include "value_decoder.hpp"

#include "types/numbers.hpp"
#include "types/schemas.hpp"

namespace shoal::detail {
namespace {

using Conversion = ValueDecoder::Conversion;

void require_convertible(const SavedSchema& saved, const Schema& schema) {
    using enum Schema::Kind;
    if (schema.kind == unreadable) {
        throw_unreadable(schema);
    }
    if (schema.not_loadable != nullptr) {
        throw_not_loadable(*schema.identity, schema.not_loadable);
    }
    if (saved.kind == bytes && schema.is_split && saved.length == schema.size &&
        saved.name == name_of(*schema.identity)) {
        return; // A class such as glm::vec3 has gained SHOAL_FIELDS. Its bytes mean what they did.
    }
    const auto refuse = [&](const std::string& difference) {
        throw Error(name_of(*schema.identity) + difference +
                    ": keep the old type for loading, and convert it afterwards");
    };
    if (saved.kind != schema.kind && !(has_elements(saved.kind) && has_elements(schema.kind))) {
        constexpr std::array kinds{"a number",   "a class's bytes", "a struct",  "a pair or a tuple",
                                   "an array",   "a container",     "a variant", "a serialiser's parts",
                                   "a container"};
        refuse(std::string(" is read as ") + kinds[static_cast<std::size_t>(schema.kind)] + ", and was saved as " +
               kinds[static_cast<std::size_t>(saved.kind)]);
    }
    if (saved.kind == bytes && (saved.length != schema.size || saved.name != signature_of(schema))) {
        refuse(" has other members than when it was saved, and their names can't be seen");
    }
    if (saved.kind == tuple && saved.parts.size() != schema.members.size()) {
        refuse(" was saved with " + std::to_string(saved.parts.size()) + " elements");
    }
}

/// An alternative that is gone is an error only once a value holds it.
std::vector<const SchemaMember*> match_alternatives(const SavedSchema& saved, const Schema& schema) {
    const std::vector<std::string> names = alternative_names(schema);
    std::vector<const SchemaMember*> matches;
    for (const std::string& name : saved.member_names) {
        const auto found = std::ranges::find(names, name);
        matches.push_back(found != names.end() ? &schema.members[found - names.begin()] : nullptr);
    }
    return matches;
}

/// Whether the saved bytes can be copied as they are. The conversions of the parts must be known by now.
bool copies_bytes(const Conversion& conversion) {
    using enum Schema::Kind;
    const SavedSchema& saved = *conversion.saved;
    const Schema& schema = *conversion.schema;
    const bool copies_parts = std::ranges::all_of(conversion.parts, &Conversion::is_copy);
    switch (saved.kind) {
    case number:
        return saved.number == schema.number && saved.number != FieldType::boolean; // Each bool is checked.
    case bytes:
        return true;
    case array:
        return copies_parts && schema.kind == array && saved.length == schema.length;
    case record:
        return copies_parts && members_fill(schema) &&
               std::ranges::equal(conversion.members, schema.members, {}, {},
                                  [](const SchemaMember& member) { return &member; });
    default:
        return false;
    }
}

} // namespace

// NOLINTBEGIN(misc-no-recursion): a value is read by reading its parts. `Nesting` bounds the depth.

/// Gives one serialiser its parts, in their saved order. Unless it has declared a new version, it must read what it
/// wrote: it may only add members at its end, and only where their names show that nothing has shifted.
class ValueDecoder::Parts final : public Archive {
public:
    Parts(ValueDecoder& decoder, const Conversion& conversion, void* value)
        : Archive(Purpose::load), decoder_(decoder), in_(decoder.in_), conversion_(conversion), value_(value) {}

    void read() {
        if (next_is(PartMark::version)) {
            saved_version_ = in_.number<std::uint32_t>();
        }
        if (conversion_.schema != nullptr) {
            conversion_.schema->serialize(*this, value_);
            refuse_newer();
        }
        while (conversion_.schema == nullptr && next_is(PartMark::part)) {
            static_cast<void>(in_.number<std::uint8_t>());
            decoder_.read(decoder_.read_schema(nullptr), nullptr);
        }
        if (!next_is(PartMark::end)) {
            throw_unread_parts();
        }
    }

private:
    void add(const Schema& schema, void* part) override {
        refuse_newer();
        const bool is_same_version = version_ == saved_version_;
        if (!next_is(PartMark::part)) {
            if (is_same_version && !are_all_named_) {
                refuse_change("reads more parts than it saved");
            }
            return;
        }
        const std::vector<std::string>& names = conversion_.saved->member_names;
        const std::size_t saved = in_.number<std::uint8_t>();
        check_contents(saved <= names.size(), "a part is of no member");
        const std::span<const SchemaMember> members = conversion_.schema->members;
        const auto namesake =
            saved != 0 ? std::ranges::find(members, names[saved - 1], &SchemaMember::name) : members.end();
        const std::size_t now = member_number(*conversion_.schema, value_, schema, part);
        are_all_named_ = are_all_named_ && namesake != members.end() && now != 0;
        if (is_same_version && namesake != members.end() && now != 0 && &*namesake != &members[now - 1]) {
            refuse_change("reads " + std::string(members[now - 1].name) + " where it saved " + names[saved - 1]);
        }
        decoder_.read(decoder_.read_schema(&schema), part);
    }

    std::uint32_t add_version(std::uint32_t current) override {
        version_ = current;
        refuse_newer();
        return saved_version_;
    }

    bool next_is(PartMark mark) { return in_.peek() == static_cast<std::byte>(mark) && in_.number<PartMark>() == mark; }

    void refuse_newer() const {
        if (saved_version_ > version_) {
            throw Error(conversion_.saved->name + " was saved by version " + std::to_string(saved_version_) +
                        " of its serialiser, and this program has version " + std::to_string(version_));
        }
    }

    [[noreturn]] void refuse_change(const std::string& change) const {
        throw Error("the serialiser of " + conversion_.saved->name + ' ' + change + ": have it call `archive.version(" +
                    std::to_string(version_ + 1) + ")` first, and read the old parts when that returns less");
    }

    ValueDecoder& decoder_;
    ByteReader& in_;
    const Conversion& conversion_;
    void* value_;
    std::uint32_t version_ = 0;
    std::uint32_t saved_version_ = 0;
    bool are_all_named_ = true;
};

const Conversion& ValueDecoder::convert(const SavedSchema& saved, const Schema* schema) {
    const auto [entry, is_new] = conversions_.try_emplace({&saved, schema}, Conversion{&saved, schema});
    Conversion& conversion = entry->second;
    if (!is_new) {
        return conversion;
    }
    const Nesting nesting(depth_);
    if (schema != nullptr) {
        require_convertible(saved, *schema);
    }
    if (has_elements(saved.kind)) {
        conversion.parts = {&convert(*saved.parts.front(), schema != nullptr ? &schema->list.element() : nullptr)};
    } else {
        plan_members(conversion);
    }
    conversion.is_copy = schema != nullptr && copies_bytes(conversion);
    return conversion;
}

void ValueDecoder::plan_members(Conversion& conversion) {
    const SavedSchema& saved = *conversion.saved;
    const Schema* schema = conversion.schema;
    conversion.members.resize(saved.parts.size());
    if (schema != nullptr && saved.kind == Schema::Kind::record) {
        conversion.members = match_members(migration_, saved.name, saved.member_names, schema->members);
    } else if (schema != nullptr && saved.kind == Schema::Kind::variant) {
        conversion.members = match_alternatives(saved, *schema);
    }
    for (std::size_t i = 0; i < saved.parts.size(); ++i) {
        if (schema != nullptr && saved.kind == Schema::Kind::tuple) {
            conversion.members[i] = &schema->members[i];
        }
        const Schema* part = conversion.members[i] != nullptr ? &conversion.members[i]->schema() : nullptr;
        naming_part([&] { return member_path(saved.name, saved.member_names[i]); },
                    [&] { conversion.parts.push_back(&convert(*saved.parts[i], part)); });
    }
}

void ValueDecoder::read(const Conversion& conversion, void* values, std::size_t count) {
    const Schema* schema = conversion.schema;
    if (conversion.is_copy) {
        in_.bytes(values, count * schema->size);
    } else if (schema != nullptr && schema->kind == Schema::Kind::number) {
        read_numbers(in_, conversion.saved->number, schema->number, values, count);
    } else {
        const Nesting nesting(depth_);
        for (std::size_t i = 0; i < count; ++i) {
            read_value(conversion, schema != nullptr ? offset_by(values, i * schema->size) : nullptr);
        }
    }
}

void ValueDecoder::read_value(const Conversion& conversion, void* value) {
    using enum Schema::Kind;
    const SavedSchema& saved = *conversion.saved;
    if (saved.kind == number || saved.kind == bytes) {
        in_.skip(saved.kind == number ? size_of(saved.number) : saved.length);
    } else if (has_elements(saved.kind)) {
        read_list(conversion, value);
    } else if (saved.kind == variant) {
        read_variant(conversion, value);
    } else if (saved.kind == serialized) {
        Parts(*this, conversion, value).read();
    } else {
        read_members(conversion, value);
    }
}

void ValueDecoder::read_members(const Conversion& conversion, void* value) {
    const SavedSchema& saved = *conversion.saved;
    for (std::size_t i = 0; i < conversion.parts.size(); ++i) {
        const SchemaMember* member = conversion.members[i];
        naming_part(
            [&] { return member_path(saved.name, saved.member_names[i]); },
            [&] { read(*conversion.parts[i], member != nullptr ? offset_by(value, member->offset) : nullptr); });
    }
    if (conversion.parts.empty()) {
        in_.skip(1);
    }
}

void ValueDecoder::read_list(const Conversion& conversion, void* list) {
    const Conversion& element = *conversion.parts.front();
    const Schema::Kind kind = conversion.saved->kind;
    const std::uint64_t buckets = kind == Schema::Kind::hash_table ? in_.number<std::uint64_t>() : 0;
    const std::size_t count = kind != Schema::Kind::array ? in_.count(1) : conversion.saved->length;
    if (conversion.schema == nullptr) {
        read(element, nullptr, count);
        return;
    }
    const ListSchema& access = conversion.schema->list;
    if (access.data != nullptr && (element.is_copy || access.append == nullptr)) {
        check_contents(count <= in_.remaining() / (element.is_copy ? element.schema->size : 1), "it ends too early");
        read(element, resize_list(access, list, count), count);
        return;
    }
    // With the buckets that it had, a hash table takes its elements in the reverse of their order. So a model that
    // iterates over one resumes as it would have run on. A damaged count must not size the table, though.
    constexpr std::uint64_t most_spare_buckets = std::uint64_t{1} << 24U;
    const bool keeps_order = buckets != 0 && access.reverse != nullptr;
    const std::size_t kept_buckets = std::min(buckets, most_spare_buckets + (64 * count));
    if (keeps_order) {
        access.clear(list);
        access.reverse(list, kept_buckets);
    }
    refill_list(access, list, count, [&](void* value) { read(element, value); });
    if (keeps_order) {
        access.reverse(list, kept_buckets);
    }
}

void ValueDecoder::read_variant(const Conversion& conversion, void* variant) {
    const auto index = in_.number<std::uint32_t>();
    check_contents(index < conversion.parts.size(), "a variant holds none of its alternatives");
    const Schema* schema = conversion.schema;
    const SchemaMember* alternative = conversion.members[index];
    if (schema != nullptr && alternative == nullptr) {
        throw Error("a variant was saved holding " + conversion.saved->member_names[index] +
                    ", which is no longer one of its alternatives: keep it for loading, and convert it afterwards");
    }
    read(*conversion.parts[index],
         schema != nullptr ? schema->emplace(variant, static_cast<std::size_t>(alternative - schema->members.data()))
                           : nullptr);
}

// NOLINTEND(misc-no-recursion)

} // namespace shoal::detail
