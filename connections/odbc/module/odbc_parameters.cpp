#include "connections/odbc/module/odbc_parameters.h"

#include "connections/sql/sent_values.h"
#include "runtime/text/ascii.h"

#include <QStringDecoder>

#include <charconv>
#include <cstring>

namespace rowflow {

ParameterArray::ParameterArray(Type type, std::span<const Value> values, const OdbcProduct& product,
                               bool driverHasBigint)
    : lengths_(values.size(), SQL_NULL_DATA) {
    const bool serverReads = product.readsAsText(type);
    if (serverReads)
        type = Type::Text;
    else if ((type == Type::Int || type == Type::Bool) && !driverHasBigint)
        type = Type::Decimal;
    size_t longest = 1;
    size_t wholeDigits = 0;
    for (const Value& value : values) {
        const std::string_view text = value.value_or("");
        longest = std::max(longest, text.size());
        if (type != Type::Decimal && !isTime(type))
            continue;
        digits_ = std::max(digits_, fractionSize(text));
        wholeDigits =
            std::max<size_t>(wholeDigits, std::ranges::count_if(text.substr(0, text.find('.')), isDigit));
    }
    size_ = longest;
    constexpr size_t longestShort = 4000;
    switch (type) {
    case Type::Bool:
    case Type::Int:
        cType_ = SQL_C_SBIGINT;
        sqlType_ = SQL_BIGINT;
        setNumbers<int64_t>(values);
        break;
    case Type::Float:
        cType_ = SQL_C_DOUBLE;
        sqlType_ = SQL_DOUBLE;
        setNumbers<double>(values);
        break;
    case Type::Decimal:
        // Numbers that each fit may have no precision and scale in common, and then go as text.
        if (product.dialect || wholeDigits + digits_ <= Decimal::maxDigits) {
            sqlType_ = SQL_DECIMAL;
            size_ = std::max<size_t>(wholeDigits + digits_, 1);
        }
        setBytes(values, longest);
        break;
    case Type::Date:
    case Type::Timestamp:
    case Type::Instant:
        sqlType_ = type == Type::Date ? SQL_TYPE_DATE : SQL_TYPE_TIMESTAMP;
        size_ = std::max<size_t>(longest, type == Type::Date ? SQL_DATE_LEN : SQL_TIMESTAMP_LEN);
        setBytes(values, longest);
        break;
    case Type::Bytes:
        cType_ = SQL_C_BINARY;
        sqlType_ = longest > longestShort ? SQL_LONGVARBINARY : SQL_VARBINARY;
        setBytes(values, longest);
        break;
    default:
        cType_ = SQL_C_WCHAR;
        sqlType_ = longest > longestShort && !serverReads ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
        setCharacters(values, longest);
    }
}

template <class Number>
void ParameterArray::setNumbers(std::span<const Value> values) {
    width_ = sizeof(Number);
    bytes_.resize(width_ * values.size());
    for (size_t row = 0; row < values.size(); ++row) {
        if (const Value& text = values[row]) {
            Number number{};
            std::from_chars(text->begin(), text->end(), number);
            std::memcpy(&bytes_[row * width_], &number, width_);
            lengths_[row] = sizeof(Number);
        }
    }
}

// Some drivers look for a closing zero although they are given the length.

void ParameterArray::setBytes(std::span<const Value> values, size_t longest) {
    width_ = longest + 1;
    bytes_.resize(width_ * values.size());
    for (size_t row = 0; row < values.size(); ++row) {
        if (const Value& text = values[row])
            lengths_[row] = static_cast<SQLLEN>(text->copy(&bytes_[row * width_], text->size()));
    }
}

void ParameterArray::setCharacters(std::span<const Value> values, size_t longest) {
    width_ = (longest + 1) * sizeof(QChar);
    bytes_.resize(width_ * values.size());
    QStringDecoder decoder(QStringDecoder::Utf8,
                           QStringDecoder::Flag::Stateless | QStringDecoder::Flag::ConvertInitialBom);
    for (size_t row = 0; row < values.size(); ++row) {
        if (const Value& text = values[row]) {
            auto* start = reinterpret_cast<QChar*>(&bytes_[row * width_]);
            lengths_[row] =
                (decoder.appendToBuffer(start, QByteArrayView(*text)) - start) * SQLLEN{sizeof(QChar)};
        }
    }
}

SQLRETURN ParameterArray::bind(SQLHSTMT statement, SQLUSMALLINT number) {
    return SQLBindParameter(statement, number, SQL_PARAM_INPUT, cType_, sqlType_, size_,
                            static_cast<SQLSMALLINT>(digits_), bytes_.data(), static_cast<SQLLEN>(width_),
                            lengths_.data());
}

}
