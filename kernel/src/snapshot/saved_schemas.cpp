#include "saved_schemas.hpp"

#include "types/schemas.hpp"

namespace shoal::detail {

void Nesting::throw_too_deep() {
    throw Error("its structs and containers are nested more than " + std::to_string(deepest) + " deep");
}

void throw_unread_parts() {
    throw Error("more parts were saved than its serialiser reads: give the serialiser a higher `archive.version`, and "
                "have it read the old parts of older values");
}

std::string signature_of(const Schema& schema) {
    std::string text = name_of(*schema.identity);
    schema.list_member_types(&text);
    return text;
}

std::vector<std::string> alternative_names(const Schema& variant) {
    std::vector<std::string> names;
    std::unordered_map<std::string, int> uses;
    for (const SchemaMember& alternative : variant.members) {
        const std::string name = name_of(*alternative.schema().identity);
        const int earlier = uses[name]++;
        names.push_back(earlier == 0 ? name : name + '#' + std::to_string(earlier + 1));
    }
    return names;
}

// NOLINTBEGIN(misc-no-recursion): a schema holds those of its parts. One that holds itself is numbered by then.

void SchemaWriter::write(const Schema& schema) {
    const auto [entry, is_new] = numbers_.try_emplace(&schema, static_cast<std::uint32_t>(numbers_.size()));
    out_.number(entry->second);
    if (is_new) {
        define(schema);
    }
}

void SchemaWriter::define(const Schema& schema) {
    using enum Schema::Kind;
    if (schema.kind == unreadable) {
        throw_unreadable(schema);
    }
    if (schema.not_loadable != nullptr) {
        throw_not_loadable(*schema.identity, schema.not_loadable);
    }
    if (out_.refuses_entities && schema.kind == number && schema.number == FieldType::entity) {
        throw Error("an Entity means nothing in another tile: hold a GlobalId in its place, or link by ChildOf");
    }
    out_.number(schema.kind);
    if (schema.kind == number) {
        out_.number(schema.number);
    } else if (schema.kind == bytes) {
        out_.text(signature_of(schema));
        out_.count(schema.size);
    } else if (has_elements(schema.kind)) {
        out_.count(is_text(schema) ? 1 : schema.length);
        write(schema.list.element());
    } else {
        const std::string name = name_of(*schema.identity);
        const std::vector<std::string> alternatives =
            schema.kind == variant ? alternative_names(schema) : std::vector<std::string>();
        out_.text(name);
        out_.count(schema.members.size());
        for (std::size_t i = 0; i < schema.members.size(); ++i) {
            const SchemaMember& member = schema.members[i];
            out_.text(schema.kind == variant ? alternatives[i] : member.name);
            if (schema.kind != serialized) {
                naming_part([&] { return member_path(name, member.name); }, [&] { write(member.schema()); });
            }
        }
    }
}

const SavedSchema& SchemaReader::read() {
    const auto number = in_.number_up_to(static_cast<std::uint32_t>(schemas_.size()));
    if (number == schemas_.size()) {
        const Nesting nesting(depth_);
        define(schemas_.emplace_back());
    }
    return schemas_[number];
}

void SchemaReader::define(SavedSchema& schema) {
    using enum Schema::Kind;
    schema.kind = in_.number_up_to(hash_table);
    if (schema.kind == number) {
        schema.number = in_.number_up_to(FieldType::entity);
    } else if (schema.kind == bytes) {
        schema.name = in_.text();
        schema.length = in_.number<std::uint64_t>();
    } else if (has_elements(schema.kind)) {
        schema.length = in_.number<std::uint64_t>();
        schema.is_text = schema.kind == list && schema.length == 1;
        schema.length -= schema.is_text ? 1 : 0;
        schema.parts.push_back(&read());
    } else {
        schema.name = in_.text();
        for (std::size_t left = in_.count(sizeof(std::uint64_t)); left > 0; --left) {
            schema.member_names.push_back(in_.text());
            if (schema.kind != serialized) {
                schema.parts.push_back(&read());
            }
        }
    }
    // With no empty arrays, every value takes at least a byte, so the file's size bounds the work of reading it.
    check_contents((schema.length != 0) == (schema.kind == bytes || schema.kind == array), "a length is wrong");
}

// NOLINTEND(misc-no-recursion)

} // namespace shoal::detail
