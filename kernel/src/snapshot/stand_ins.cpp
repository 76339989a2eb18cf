#include "stand_ins.hpp"

#include "format_1_parts.hpp"
#include "storage/storage.hpp"
#include "types/numbers.hpp"

namespace shoal::detail {

/// How a saved value becomes a flat copy.
struct StandIns::Plan {
    struct Step {
        const ValueDecoder::Conversion* part;
        std::size_t offset;
        bool is_opaque;
    };

    explicit Plan(const ValueDecoder::Conversion& whole) {
        add(whole, "");
        layout.size = round_up(layout.size, alignof(std::string));
    }

    FlatLayout layout;
    std::vector<Step> steps;

private:
    void add(const ValueDecoder::Conversion& part, const std::string& path) { // NOLINT(misc-no-recursion)
        constexpr std::size_t most_steps = 100'000;
        check_contents(steps.size() < most_steps, "a type has too many members");
        const Nesting nesting(depth_);
        const SavedSchema& saved = *part.saved;
        if (saved.kind == Schema::Kind::number || saved.is_text) {
            const std::size_t size = saved.is_text ? sizeof(std::string) : size_of(saved.number);
            const std::size_t offset = round_up(layout.size, std::min(size, alignof(std::string)));
            layout.fields.push_back({path, offset, saved.is_text ? std::nullopt : std::optional(saved.number)});
            layout.size = offset + size;
            steps.push_back({&part, offset, false});
        } else if (saved.kind == Schema::Kind::record && !part.parts.empty()) {
            for (std::size_t i = 0; i < part.parts.size(); ++i) {
                add(*part.parts[i], path_of_member(path, saved.member_names[i]));
            }
        } else if (saved.kind == Schema::Kind::array && saved.length <= most_fields) {
            for (std::size_t i = 0; i < saved.length; ++i) {
                add(*part.parts.front(), path_of_element(path, i));
            }
        } else {
            steps.push_back({&part, layout.size, true});
            if (saved.kind != Schema::Kind::record) {
                layout.left_out.push_back({path, layout.size});
            }
            layout.size += sizeof(std::uint64_t);
        }
    }

    std::size_t depth_ = 0;
};

StandIns::~StandIns() { std::ranges::for_each(texts_, std::destroy_at<std::string>); }

const FlatLayout* StandIns::layout_of(const std::string& type) const {
    const auto found = layouts_.find(type);
    return found != layouts_.end() ? &found->second : nullptr;
}

void StandIns::add_types(Storage& storage, const Manifest& manifest) {
    for (std::size_t i = 0; i < manifest.traits.size(); ++i) {
        ComponentLayout layout = manifest.info.types[i].layout;
        if (manifest.traits[i].encoding > Encoding::bytes) {
            layout.size = layout.alignment = sizeof(void*);
            layouts_[layout.name].left_out.resize(1);
        }
        if (storage.types.named(layout.name).empty()) {
            storage.add_type(ComponentType(layout).detail_info());
        }
    }
}

void StandIns::read(ByteReader& in, ValueDecoder& decoder, const std::string& type, std::size_t count,
                    CellFinder cells) {
    FlatArray& copies = copies_.emplace_back();
    if (in.version() == 1) {
        for (std::size_t i = 0; i < count; ++i) {
            const std::uint64_t remaining = in.remaining();
            skip_format_1_parts(in);
            const std::uint64_t hash = in.hash_of_last(remaining - in.remaining());
            std::ranges::copy(std::as_bytes(std::span(&hash, 1)), std::back_inserter(copies.bytes));
        }
        layouts_[type].size = copies.layout.size = sizeof(std::uint64_t);
    } else if (const ValueDecoder::Conversion& whole = decoder.read_schema(nullptr);
               whole.saved->kind == Schema::Kind::serialized && keeps_parts_of_ && type.starts_with(*keeps_parts_of_)) {
        for (std::size_t i = 0; i < count; ++i) {
            read_parts(in, decoder, parts_[type]);
        }
    } else {
        const Plan plan(whole);
        FlatLayout& layout = layouts_[type];
        check_contents(layout.size == 0 || std::ranges::equal(layout.fields, plan.layout.fields),
                       "a type has two layouts");
        layout = plan.layout;
        copies.count = count;
        read_copies(in, decoder, plan, copies);
    }
    for (std::size_t i = 0; i < count; ++i) {
        const std::byte* const address = copies.bytes.data() + (i * copies.layout.size);
        std::memcpy(cells(0, i).first, static_cast<const void*>(&address), sizeof(address));
    }
}

void StandIns::read_copies(ByteReader& in, ValueDecoder& decoder, const Plan& plan, FlatArray& copies) {
    check_contents(copies.count <= in.remaining() / plan.steps.size(), "it counts more than it holds");
    copies.layout = plan.layout;
    copies.bytes.resize(copies.count * plan.layout.size);
    for (std::size_t i = 0; i < copies.count; ++i) {
        for (const auto& [part, offset, is_opaque] : plan.steps) {
            std::byte* const place = copies.bytes.data() + (i * plan.layout.size) + offset;
            if (is_opaque) {
                const std::uint64_t remaining = in.remaining();
                decoder.read(*part, nullptr);
                const std::uint64_t hash = in.hash_of_last(remaining - in.remaining());
                std::memcpy(place, &hash, sizeof(hash));
            } else if (part->saved->is_text) {
                reserve_more(texts_, 1);
                texts_.push_back(::new (place) std::string(in.text()));
            } else {
                read_numbers(in, part->saved->number, part->saved->number, place, 1);
            }
        }
    }
}

void StandIns::read_parts(ByteReader& in, ValueDecoder& decoder, std::vector<FlatArray>& parts) {
    for (auto mark = in.number<PartMark>(); mark != PartMark::end; mark = in.number<PartMark>()) {
        in.skip(mark == PartMark::version ? sizeof(std::uint32_t) : sizeof(std::uint8_t));
        if (mark != PartMark::version) {
            const ValueDecoder::Conversion& part = decoder.read_schema(nullptr);
            const bool is_list = part.saved->kind == Schema::Kind::list;
            const Plan plan(is_list ? *part.parts.front() : part);
            check_contents(std::ranges::all_of(plan.layout.fields,
                                               [](const FlatField& field) { return field.number.has_value(); }),
                           "a grid holds text");
            parts.emplace_back().count = is_list ? in.count(1) : 1;
            read_copies(in, decoder, plan, parts.back());
        }
    }
}

} // namespace shoal::detail
