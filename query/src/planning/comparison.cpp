#include "comparison.hpp"

#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/error.hpp>

#include <cstring>
#include <limits>

namespace shoal::detail {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

template <class Field>
Field field_at(const std::byte* cell) noexcept {
    Field value;
    std::memcpy(&value, cell, sizeof(Field));
    return value;
}

long double number_at(const std::byte* cell, FieldType type) noexcept {
    switch (type) {
    case FieldType::boolean:
    case FieldType::u8:
        return field_at<std::uint8_t>(cell);
    case FieldType::u16:
        return field_at<std::uint16_t>(cell);
    case FieldType::u32:
        return field_at<std::uint32_t>(cell);
    case FieldType::u64:
        return field_at<std::uint64_t>(cell);
    case FieldType::i8:
        return field_at<std::int8_t>(cell);
    case FieldType::i16:
        return field_at<std::int16_t>(cell);
    case FieldType::i32:
        return field_at<std::int32_t>(cell);
    case FieldType::i64:
        return field_at<std::int64_t>(cell);
    case FieldType::f32:
        return field_at<float>(cell);
    case FieldType::f64:
        return field_at<double>(cell);
    case FieldType::entity:
        break;
    }
    return order_of(field_at<Entity>(cell));
}

std::optional<FieldType> type_of(const Operand& operand) {
    if (operand.type) {
        return operand.type->detail_info().fields[operand.field].type;
    }
    return operand.sources.empty() ? std::nullopt : std::optional(FieldType::entity);
}

/// Rounds a constant to the other operand's type, so that a float field that was set to 0.1 equals 0.1.
void round_for(Operand& constant, std::optional<FieldType> other) {
    if (other == FieldType::f32 && std::abs(constant.number) <= std::numeric_limits<float>::max()) {
        constant.number = static_cast<float>(constant.number);
    } else if (other == FieldType::f64) {
        constant.number = static_cast<double>(constant.number);
    }
}

/// An operand in one batch of one world.
class OperandReader {
public:
    OperandReader(const Operand& operand, const Storage& storage, std::span<const std::uint32_t* const> columns)
        : operand_(operand), entities_(RowView(storage).entities()), columns_(columns),
          info_(operand.type ? &operand.type->detail_info() : nullptr) {
        if (info_ != nullptr) {
            component_ = ComponentView(storage, *info_);
            links_ = LinkView(storage, *info_);
        }
    }

    /// Empty if the component or the link is absent.
    [[nodiscard]] std::optional<long double> read(std::size_t row) const noexcept {
        if (columns_.empty()) {
            return operand_.number;
        }
        const Entity entity = entities_.entity_at(columns_[0][row]);
        if (info_ == nullptr) {
            return order_of(entity);
        }
        const FieldInfo& field = info_->fields[operand_.field];
        if (columns_.size() == 2) {
            const auto* payload =
                static_cast<const std::byte*>(links_.find_payload(entity, entities_.entity_at(columns_[1][row])));
            return payload != nullptr ? std::optional(number_at(payload + field.offset, field.type)) : std::nullopt;
        }
        const ComponentRef ref = component_.find(entity);
        if (!ref) {
            return std::nullopt;
        }
        return number_at(field_cell(ref, operand_.field), field.type);
    }

private:
    const Operand& operand_;
    const EntityTable& entities_;
    std::span<const std::uint32_t* const> columns_;
    const TypeInfo* info_;
    ComponentView component_;
    LinkView links_;
};

unsigned outcome_of(long double a, long double b) noexcept {
    const unsigned ordered =
        (a < b ? Outcomes::less : 0) | (a == b ? Outcomes::equal : 0) | (a > b ? Outcomes::greater : 0);
    return ordered != 0 ? ordered : Outcomes::unordered;
}

} // namespace

Term comparison_term(Operand left, std::string_view symbol, unsigned outcomes, Operand right) {
    if ((type_of(left) == FieldType::entity) != (type_of(right) == FieldType::entity)) {
        throw Error("an entity can't be compared with a number: compare one of its fields, as in Type($a).field > 0");
    }
    Term term{.kind = TermKind::test, .label = left.label + ' ' + std::string(symbol) + ' ' + right.label};
    for (const Operand* operand : {&left, &right}) {
        term.sources.append(operand->sources);
        if (operand->type && operand->sources.size() == 1) {
            term.types.push_back(*operand->type);
        }
    }
    if (!left.type && !right.type && term.sources.size() == 2) {
        return {TermKind::order, term.sources, {}, outcomes};
    }
    round_for(left, type_of(right));
    round_for(right, type_of(left));
    term.test = [left = std::move(left), right = std::move(right), outcomes](
                    const Storage& storage, std::span<const std::uint32_t* const> columns, std::span<bool> passes) {
        const OperandReader first(left, storage, columns.first(left.sources.size()));
        const OperandReader second(right, storage, columns.subspan(left.sources.size()));
        for (std::size_t row = 0; row < passes.size(); ++row) {
            const std::optional<long double> a = first.read(row);
            const std::optional<long double> b = second.read(row);
            passes[row] = a && b && (outcome_of(*a, *b) & outcomes) != 0;
        }
    };
    return term;
}

} // namespace shoal::detail
