#include "member_matching.hpp"

#include "types/numbers.hpp"
#include "types/schemas.hpp"

namespace shoal::detail {

const SchemaMember* match_member(const SnapshotMigration& migration, std::string_view type, std::string_view saved,
                                 std::span<const SchemaMember> members) {
    // A member of that name comes first, so that one migration serves old files and new.
    if (const auto same = std::ranges::find(members, saved, &SchemaMember::name); same != members.end()) {
        return &*same;
    }
    // The longest path that the migration mentions decides: `legs[0].x`, then `legs[0]`, then `legs`.
    for (std::size_t end = saved.size(); end != 0 && end != std::string_view::npos;
         end = saved.find_last_of(".[", end - 1)) {
        const std::string path = member_path(type, saved.substr(0, end));
        if (const auto renamed = migration.renamed.find(path); renamed != migration.renamed.end()) {
            const std::string name = renamed->second + std::string(saved.substr(end));
            const auto found = std::ranges::find(members, name, &SchemaMember::name);
            if (found == members.end()) {
                throw Error("the migration renames " + member_path(type, saved) + " to \"" + name +
                            "\", and there is no such member");
            }
            return &*found;
        }
        if (std::ranges::count(migration.removed, path) != 0) {
            return nullptr;
        }
    }
    const std::string path = member_path(type, saved);
    throw Error("the saved member " + path + " is not in this program: pass load_snapshot the migration " +
                "{.renamed = {{\"" + path + R"(", "NEW_NAME"}}} or {.removed = {")" + path + "\"}}");
}

std::vector<const SchemaMember*> match_members(const SnapshotMigration& migration, std::string_view type,
                                               std::span<const std::string> saved,
                                               std::span<const SchemaMember> members) {
    std::vector<const SchemaMember*> matches;
    std::vector<bool> is_taken(members.size());
    for (const std::string& name : saved) {
        const SchemaMember* match = matches.emplace_back(match_member(migration, type, name, members));
        if (match == nullptr) {
            continue;
        }
        if (is_taken[match - members.data()]) {
            throw Error("two saved members would both be loaded into " + member_path(type, match->name) +
                        ": have the migration remove one");
        }
        is_taken[match - members.data()] = true;
    }
    return matches;
}

FieldType number_type_of(const SchemaMember& member) {
    if (member.schema().kind != Schema::Kind::number) {
        throw Error("a number was saved: keep the old type for loading, and convert it afterwards");
    }
    return member.schema().number;
}

void convert_number(FieldType saved, std::uint64_t bits, FieldType type, void* to) {
    check_contents(saved != FieldType::boolean || bits <= 1, "a bool is neither true nor false");
    if (saved == type) {
        std::memcpy(to, &bits, size_of(type));
    } else if (!write_number_exactly(type, to, read_number(saved, &bits))) {
        throw Error("a number that was saved as " + std::string(to_string(saved)) + " doesn't fit exactly in " +
                    std::string(to_string(type)));
    }
}

void read_numbers(ByteReader& in, FieldType saved, FieldType type, void* to, std::size_t count) {
    if (saved == type && type != FieldType::boolean) {
        in.bytes(to, count * size_of(type));
        return;
    }
    for (std::size_t i = 0; i < count; ++i) {
        std::uint64_t bits = 0;
        in.bytes(&bits, size_of(saved));
        convert_number(saved, bits, type, offset_by(to, i * size_of(type)));
    }
}

} // namespace shoal::detail
