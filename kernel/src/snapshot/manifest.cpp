#include "manifest.hpp"

namespace shoal {
namespace detail {
namespace {

void write_type(ByteWriter& out, const SnapshotInfo::Type& type, const Manifest::TypeTraits& traits) {
    const ComponentLayout& layout = type.layout;
    out.text(layout.name);
    out.number(traits.encoding);
    out.number(traits.stamped);
    for (const bool flag : {traits.is_runtime, layout.sparse, layout.immutable, type.is_resource}) {
        out.flag(flag);
    }
    for (const std::uint64_t number : {layout.size, layout.alignment, type.components, type.links, type.messages}) {
        out.number(number);
    }
    out.count(layout.fields.size());
    for (const FieldLayout& field : layout.fields) {
        out.text(field.name);
        out.number(field.type);
        out.number(std::uint64_t{field.offset});
    }
}

void read_type(ByteReader& in, SnapshotInfo::Type& type, Manifest::TypeTraits& traits) {
    ComponentLayout& layout = type.layout;
    layout.name = in.text();
    traits.encoding = in.number_up_to(Encoding::described);
    traits.stamped = in.number_up_to(Detect::ticks);
    for (bool* flag : {&traits.is_runtime, &layout.sparse, &layout.immutable, &type.is_resource}) {
        *flag = in.flag();
    }
    layout.size = in.number_up_to<std::uint64_t>(UINT32_MAX);
    for (std::uint64_t* number : {&layout.alignment, &type.components, &type.links, &type.messages}) {
        *number = in.number<std::uint64_t>();
    }
    for (std::size_t left = in.count(1); left > 0; --left) {
        layout.fields.push_back({in.text(), in.number_up_to(FieldType::entity), in.number<std::uint64_t>()});
    }
    check_contents(layout.fields.empty() == (traits.encoding != Encoding::fields) &&
                       (layout.size == 0) == (traits.encoding == Encoding::tag),
                   "a type's layout doesn't fit its encoding");
}

} // namespace

Encoding encoding_of(const TypeInfo& type) noexcept {
    if (type.is_tag || !type.fields.empty()) {
        return type.is_tag ? Encoding::tag : Encoding::fields;
    }
    return type.schema != nullptr ? Encoding::described : Encoding::bytes;
}

void write_manifest(ByteWriter& out, const Manifest& manifest) {
    const SnapshotInfo& info = manifest.info;
    out.number(info.seed);
    out.number(info.entities);
    out.count(info.notes.size());
    for (const auto& [name, note] : info.notes) {
        out.text(name);
        out.text(note);
    }
    out.count(manifest.schedules.size());
    for (const auto& [name, simd] : manifest.schedules) {
        out.text(name);
        out.number(simd);
    }
    out.count(info.types.size());
    for (std::size_t i = 0; i < info.types.size(); ++i) {
        write_type(out, info.types[i], manifest.traits[i]);
    }
    out.count(info.systems.size());
    for (const SnapshotInfo::System& system : info.systems) {
        out.text(system.schedule);
        out.text(system.name);
        out.number(system.steps);
        out.number(system.runs);
    }
}

// Braces read their parts from left to right.
Manifest read_manifest(ByteReader& in) {
    Manifest manifest;
    SnapshotInfo& info = manifest.info;
    info.format_version = in.version();
    info.seed = in.number<std::uint64_t>();
    info.entities = in.number<std::uint64_t>();
    for (std::size_t left = in.count(1); left > 0; --left) {
        info.notes.insert(std::pair{in.text(), in.text()});
    }
    for (std::size_t left = in.count(1); left > 0; --left) {
        const Simd simd = manifest.schedules.insert(std::pair{in.text(), in.number_up_to(Simd::avx512)}).first->second;
        info.simd = std::max(simd, info.simd.value_or(simd));
    }
    for (std::size_t left = in.count(1); left > 0; --left) {
        read_type(in, info.types.emplace_back(), manifest.traits.emplace_back());
    }
    for (std::size_t left = in.count(1); left > 0; --left) {
        info.systems.push_back({in.text(), in.text(), in.number<std::uint64_t>(), in.number<std::uint64_t>()});
    }
    return manifest;
}

void naming_file(const char* action, const std::string& path, FunctionRef<void()> work) {
    try {
        work();
    } catch (const Error& error) {
        throw Error(std::string("can't ") + action + ' ' + path + ": " + error.what());
    }
}

} // namespace detail

} // namespace shoal
