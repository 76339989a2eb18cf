#include "values.hpp"

#include "format_1_parts.hpp"
#include "types/numbers.hpp"
#include "types/schemas.hpp"

namespace shoal::detail {
namespace {

std::size_t cell_size(const TypeInfo& type, std::size_t column) noexcept {
    return type.fields.empty() ? type.size : type.fields[column].size;
}

/// Spreads a whole value over the cells of `count` rows from `first` on.
void scatter(const TypeInfo& type, const std::byte* value, std::size_t first, std::size_t count, CellFinder cells) {
    for (std::size_t column = 0; column < type.column_count(); ++column) {
        const std::byte* cell = value + (type.fields.empty() ? 0 : type.fields[column].offset);
        const std::size_t size = cell_size(type, column);
        for (std::size_t row = first; row < first + count;) {
            const CellRun run = cells(column, row);
            for (std::size_t i = 0; i < run.count && row < first + count; ++i, ++row) {
                std::memcpy(run.first + (i * size), cell, size);
            }
        }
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

void write_values(ByteWriter& out, ValueEncoder& encoder, const TypeInfo& type, std::size_t count, CellFinder cells) {
    if (count == 0 || encoding_of(type) != Encoding::described) {
        for (std::size_t column = 0; column < type.column_count(); ++column) {
            for_each_run(cells, column, count,
                         [&](CellRun run) { out.bytes(run.first, run.count * cell_size(type, column)); });
        }
        return;
    }
    if (!type.is_trivial && type.construct == nullptr) {
        throw_not_loadable(*type.identity, "it has no default constructor");
    }
    encoder.write_schema(type.schema());
    naming_part([&] { return name_of(type); },
                [&] {
                    for_each_run(cells, 0, count,
                                 [&](CellRun run) { encoder.write(type.schema(), run.first, run.count); });
                });
}

std::size_t ValueReader::least_bytes_each() const noexcept {
    std::size_t bytes =
        encoding_ == Encoding::bytes ? saved_->size : std::size_t{encoding_ > Encoding::bytes ? 1U : 0U};
    for (const FieldLayout& field : saved_->fields) {
        bytes += size_of(field.type);
    }
    return bytes;
}

void ValueReader::require_compatible() const {
    const Encoding now = encoding_of(*type_);
    const Schema* schema = type_->schema != nullptr ? &type_->schema() : nullptr;
    const auto refuse_unless = [this](bool fits, const std::string& way) {
        if (!fits) {
            throw Error(saved_->name + " was saved " + way +
                        ", and can't be read that way now: keep the old type for "
                        "loading, and convert it afterwards");
        }
    };
    if (encoding_ == Encoding::fields) {
        refuse_unless(now <= Encoding::fields || (schema != nullptr && schema->kind == Schema::Kind::record),
                      "field by field");
    } else if (encoding_ == Encoding::bytes) {
        refuse_unless((now == Encoding::bytes || (now == Encoding::described && schema->is_plain)) &&
                          saved_->size == type_->size,
                      "as " + std::to_string(saved_->size) + " bytes with no names for its members");
    } else if (encoding_ == Encoding::marked_parts) {
        refuse_unless(now == Encoding::described, "by a serialiser");
    } else if (encoding_ == Encoding::described) {
        refuse_unless(type_->runtime == nullptr, "as a C++ type");
    }
}

/// Writes `T()` into every cell first, if the file may lack some of the members.
void ValueReader::fill_defaults(std::size_t count, CellFinder cells) const {
    const bool has_all_fields =
        encoding_ == Encoding::fields && !type_->fields.empty() &&
        std::ranges::equal(saved_->fields, type_->fields, {}, &FieldLayout::name, &FieldInfo::name);
    if (type_->is_trivial && encoding_ != Encoding::bytes && !has_all_fields) {
        scatter(*type_, ValueArray(*type_, 1)[0], 0, count, cells);
    }
}

void ValueReader::read_fields(ByteReader& in, std::size_t count, CellFinder cells) const {
    const std::vector<Leaf> leaves = leaves_of(*type_);
    std::vector<SchemaMember> members(leaves.size());
    std::ranges::transform(leaves, members.begin(),
                           [](const Leaf& leaf) { return SchemaMember{leaf.name, leaf.offset, leaf.schema}; });
    const bool is_whole = encoding_of(*type_) == Encoding::described;
    std::vector<std::string> names(saved_->fields.size());
    std::ranges::transform(saved_->fields, names.begin(), &FieldLayout::name);
    const std::vector<const SchemaMember*> matches = match_members(*migration_, saved_->name, names, members);

    const auto read_field = [&](FieldType saved, const SchemaMember& member) {
        const FieldType now = number_type_of(member);
        for (std::size_t row = 0; is_whole && row < count; ++row) {
            read_numbers(in, saved, now, cells(0, row).first + member.offset, 1);
        }
        for_each_run(cells, static_cast<std::size_t>(&member - members.data()), is_whole ? 0 : count,
                     [&](CellRun run) { read_numbers(in, saved, now, run.first, run.count); });
    };
    for (std::size_t i = 0; i < matches.size(); ++i) {
        const FieldType saved = saved_->fields[i].type;
        naming_part([&] { return member_path(saved_->name, names[i]); },
                    [&] { matches[i] != nullptr ? read_field(saved, *matches[i]) : in.skip(count * size_of(saved)); });
    }
}

void ValueReader::read_described(std::size_t count, CellFinder cells) const {
    // Every tag is alike, so any empty struct describes it.
    const ValueDecoder::Conversion& conversion =
        decoder_->read_schema(type_->is_tag ? &schema_of<SwitchedOff>() : &type_->schema());
    if (encoding_of(*type_) == Encoding::described) {
        for_each_run(cells, 0, count, [&](CellRun run) { decoder_->read(conversion, run.first, run.count); });
        return;
    }
    const ValueArray whole(*type_, 1);
    for (std::size_t row = 0; row < count; ++row) {
        decoder_->read(conversion, whole[0]);
        scatter(*type_, whole[0], row, 1, cells);
    }
}

void ValueReader::read(ByteReader& in, std::size_t count, CellFinder cells) const {
    if (count == 0) {
        return;
    }
    require_compatible();
    fill_defaults(count, cells);
    if (encoding_ == Encoding::fields) {
        read_fields(in, count, cells);
    } else if (encoding_ == Encoding::bytes) {
        for_each_run(cells, 0, count, [&](CellRun run) { in.bytes(run.first, run.count * type_->size); });
    } else if (encoding_ == Encoding::described) {
        read_described(count, cells);
    }
    for (std::size_t row = 0; encoding_ == Encoding::marked_parts && row < count; ++row) {
        naming_part([&] { return saved_->name; },
                    [&] { read_format_1_parts(in, type_->schema(), cells(0, row).first, *migration_); });
    }
}

} // namespace shoal::detail
