#pragma once

// The real types behind the model's kinds, and how each holds a number.

#include "kernel/model.hpp"
#include "support/components.hpp"

#include <shoal/kernel.hpp>

namespace test::model {

/// A payload that owns memory.
struct Likes {
    std::string text;
    friend void shoal_serialize(shoal::Archive& archive, Likes& link) { archive(link.text); }
};

struct Owns {
    std::uint32_t value;
};
SHOAL_FIELDS(Owns, value);

inline const shoal::ComponentType& runtime_type() {
    using shoal::FieldType;
    static const shoal::ComponentType type({.name = "Scripted",
                                            .size = 8,
                                            .alignment = 4,
                                            .fields = {{"flag", FieldType::u8, 0}, {"value", FieldType::u32, 4}}});
    return type;
}

/// Calls `use` with the kind's value for `number`. Texts are short or long, so that both ways of holding one are moved.
void with_value(Kind kind, std::uint32_t number, const auto& use) {
    const std::string text = std::to_string(number) + std::string(number % 2 == 0 ? 0 : 30, ' ');
    switch (kind) {
    case mood:
        return use(Mood{number});
    case name:
        return use(Name{text});
    case note:
        return use(Note{text});
    case position:
        return use(Position{1, static_cast<float>(number), 3});
    case serial:
        return use(Serial{number});
    case off:
        return use(shoal::SwitchedOff{});
    default:
        return use(shoal::UntypedValue(runtime_type()).set_field("value", number));
    }
}

void with_payload(Kind relation, std::uint32_t number, const auto& use) {
    if (relation == child_of) {
        use(shoal::ChildOf{});
    } else if (relation == likes) {
        use(Likes{std::to_string(number) + std::string(30, ' ')});
    } else {
        use(Owns{number});
    }
}

template <class T>
concept ById = std::same_as<std::remove_cvref_t<T>, shoal::UntypedValue>;

inline shoal::UntypedValue untyped_value(Kind kind, std::uint32_t number) {
    std::optional<shoal::UntypedValue> made;
    const auto keep = [&]<class T>(const T& value) {
        if constexpr (ById<T>) {
            made = value;
        } else {
            made = shoal::UntypedValue::of(value);
        }
    };
    kind < child_of ? with_value(kind, number, keep) : with_payload(kind, number, keep);
    return std::move(made).value(); // NOLINT(bugprone-unchecked-optional-access)
}

inline shoal::ComponentType type_of(Kind kind) { return untyped_value(kind, 0).type(); }

inline std::uint32_t number_in(Kind kind, const shoal::UntypedValue& value) {
    switch (kind) {
    case name:
        return static_cast<std::uint32_t>(std::stoul(value.as<Name>().text));
    case note:
        return static_cast<std::uint32_t>(std::stoul(value.as<Note>().text));
    case likes:
        return static_cast<std::uint32_t>(std::stoul(value.as<Likes>().text));
    case position:
        return static_cast<std::uint32_t>(value.as<Position>().y);
    case off:
    case child_of:
        return 0;
    default:
        return static_cast<std::uint32_t>(std::get<std::uint64_t>(value.field("value")));
    }
}

} // namespace test::model
