#include "values.hpp"

#include "../numbers.hpp"

namespace shoal::detail {
namespace {

std::size_t cell_size(const TypeInfo& type, std::size_t column) noexcept {
    return type.fields.empty() ? type.size : type.fields[column].size;
}

/// Runs `work`, and puts the name of a type or a field before the message of its `Error`.
void naming_part(const std::invocable auto& name, const std::invocable auto& work) {
    try {
        work();
    } catch (const Error& error) {
        throw Error("in " + name() + ", " + error.what());
    }
}

} // namespace

void construct_default(const TypeInfo& type, void* place) {
    if (type.construct != nullptr) {
        type.construct(place);
    } else if (type.is_trivial) {
        std::memset(place, 0, type.size);
    } else {
        throw_not_loadable(*type.identity, "it has no default constructor");
    }
}

// Delegating makes the destructor run if a value's constructor throws.
ValueArray::ValueArray(const TypeInfo& type, std::size_t count)
    : ValueArray(type, allocate_owned((count * type.size) + 1, type.alignment)) {
    for (; size_ < count; ++size_) {
        construct_default(type, (*this)[size_]);
    }
}

ValueArray::~ValueArray() {
    for (std::size_t index = 0; !type_.is_trivial && index < size_; ++index) {
        type_.destroy((*this)[index]);
    }
}

void require_saveable(const TypeInfo& type) {
    require_readable(type);
    if (!type.is_trivial && type.construct == nullptr) {
        throw_not_loadable(*type.identity, "it has no default constructor");
    }
}

void write_values(ByteWriter& out, const TypeInfo& type, std::size_t count, CellFinder cells) {
    if (count != 0) {
        require_saveable(type);
    }
    for (std::size_t column = 0; column < type.column_count(); ++column) {
        for_each_run(cells, column, count, [&](CellRun run) {
            if (type.serialize == nullptr) {
                out.bytes(run.first, run.count * cell_size(type, column));
                return;
            }
            for (std::size_t i = 0; i < run.count; ++i) {
                naming_part([&] { return name_of(type); },
                            [&] { write_parts(out, type, run.first + (i * type.size)); });
            }
        });
    }
}

std::size_t ValueReader::least_bytes_each() const noexcept {
    std::size_t bytes =
        encoding_ == Encoding::bytes ? saved_->size : std::size_t{encoding_ == Encoding::parts ? 1U : 0U};
    for (const FieldLayout& field : saved_->fields) {
        bytes += size_of(field.type);
    }
    return bytes;
}

void ValueReader::require_compatible() const {
    constexpr std::array<const char*, 4> ways{"as a tag", "by its SHOAL_FIELDS", "as plain bytes", "by a serialiser"};
    const Encoding now = encoding_of(*type_);
    if (now != encoding_ && encoding_ != Encoding::tag && (encoding_ != Encoding::fields || now != Encoding::tag)) {
        throw Error(saved_->name + " was saved " + ways[static_cast<std::size_t>(encoding_)] + ", and is now read " +
                    ways[static_cast<std::size_t>(now)] + ": keep the old type for loading, and convert it afterwards");
    }
    if (encoding_ == Encoding::bytes && saved_->size != type_->size) {
        throw Error(saved_->name + " had " + std::to_string(saved_->size) + " bytes and now has " +
                    std::to_string(type_->size) +
                    ", and with no SHOAL_FIELDS its members can't be matched by name: keep "
                    "the old type for loading, and convert it afterwards");
    }
    require_saveable(*type_);
}

/// Of the columns that the file may leave unwritten.
void ValueReader::fill_defaults(std::size_t count, CellFinder cells) const {
    if (!type_->is_trivial || encoding_ == Encoding::bytes) {
        return;
    }
    const ValueArray defaults(*type_, 1);
    for (std::size_t column = 0; column < type_->column_count(); ++column) {
        if (!type_->fields.empty() &&
            std::ranges::count(saved_->fields, type_->fields[column].name, &FieldLayout::name) != 0) {
            continue;
        }
        const std::byte* cell = defaults[0] + (type_->fields.empty() ? 0 : type_->fields[column].offset);
        for_each_run(cells, column, count, [cell, size = cell_size(*type_, column)](CellRun run) {
            for (std::size_t i = 0; i < run.count; ++i) {
                std::memcpy(run.first + (i * size), cell, size);
            }
        });
    }
}

void ValueReader::read_field(ByteReader& in, const FieldLayout& field, std::size_t count, CellFinder cells) {
    const auto found = std::ranges::find(type_->fields, field.name, &FieldInfo::name);
    if (found != type_->fields.end()) {
        for_each_run(cells, static_cast<std::size_t>(found - type_->fields.begin()), count,
                     [&](CellRun run) { read_numbers(in, field.type, found->type, run.first, run.count); });
        return;
    }
    lost_.insert(field.name);
    for (std::uint64_t unused = 0; count > 0; --count) {
        in.bytes(&unused, size_of(field.type));
    }
}

void ValueReader::read(ByteReader& in, std::size_t count, CellFinder cells) {
    if (count == 0) {
        return;
    }
    require_compatible();
    fill_defaults(count, cells);
    for (const FieldLayout& field : saved_->fields) {
        naming_part([&] { return saved_->name + "::" + field.name; }, [&] { read_field(in, field, count, cells); });
    }
    if (encoding_ == Encoding::bytes) {
        for_each_run(cells, 0, count, [&](CellRun run) { in.bytes(run.first, run.count * type_->size); });
    }
    for (std::size_t value = 0; encoding_ == Encoding::parts && value < count; ++value) {
        naming_part([&] { return saved_->name; }, [&] { read_parts(in, *type_, cells(0, value).first, lost_); });
    }
}

} // namespace shoal::detail
