#include "connections/formats/excel/module/sheet_writer.h"

#include "connections/formats/excel/excel_file.h"
#include "connections/formats/excel/module/cell_range.h"
#include "connections/formats/excel/module/column_formats.h"
#include "connections/formats/excel/module/number_format.h"
#include "connections/formats/excel/module/workbook_file.h"
#include "connections/formats/excel/module/xml.h"
#include "connections/formats/output_buffer.h"
#include "runtime/columns/convert.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/intervals.h"
#include "runtime/values/number_text.h"

#include <QString>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace rowflow {
namespace {

constexpr size_t mostCharacters = 32'767;
constexpr size_t digitsKept = 15;

bool isTooLong(std::string_view text) {
    return text.size() > mostCharacters &&
           static_cast<size_t>(QString::fromUtf8(text).size()) > mostCharacters;
}

char* put(char* out, std::string_view text) {
    std::memcpy(out, text.data(), text.size());
    return out + text.size();
}

char* putStyle(char* out, uint32_t number) {
    return number == 0 ? out : put(std::to_chars(put(out, " s=\""), out + 14, number).ptr, "\"");
}

/// What the writers of a column's batches share.
struct SheetColumn {
    /// A cell's XML up to the number of its row.
    std::string cellStart;
    ColumnFormat format;
    /// The workbook's number for the style with that format.
    uint32_t formatStyle = 0;
    /// The characters of the widest cell so far.
    size_t width = 0;
    bool hasUsedFormat = false;
    bool hasPlainText = false;
};

/// Writes the cells of one column of a batch, each from its style on.
class CellWriter {
public:
    CellWriter(const ColumnPtr& column, SheetColumn& target, const StyleNumbers& styles, Date epoch)
        : source_(column), texts_(asText(column)), target_(target), styles_(styles), epoch_(epoch) {
        const Type type = column->type().type;
        // What does not convert, such as a code or a stray word, stays text.
        RowErrors strays;
        if (!isStoredAsView(type))
            values_ = convert(column, type == Type::Int ? Type::Decimal : type, strays);
    }

    bool isNull(size_t row) const { return texts_->isNull(row); }
    std::string_view text(size_t row) const { return texts_->texts()[row]; }

    char* write(char* out, size_t row, size_t textStyle) {
        char* end = values_ ? (values_->isNull(row) || isText(row) ? nullptr : writeTyped(out, row))
                            : writeJsonScalar(out, row);
        return end ? put(end, "</v></c>") : writeText(out, text(row), textStyle);
    }

private:
    /// A sheet would keep nothing of a code such as 12E3 but the number 12000.
    bool isText(size_t row) const {
        const ColumnType& type = source_->type();
        return staysText(type, text(row)) || (type.sample.isGuess && hasBareExponent(text(row)));
    }

    // These give null for a value that a sheet cannot hold as one.

    char* writeTyped(char* out, size_t row) {
        switch (values_->type().type) {
        case Type::Bool:
            return writeBool(out, values_->values<bool>()[row]);
        case Type::Decimal:
            return writeDecimal(out, values_->values<Decimal>()[row]);
        case Type::Float:
            widenTo(11);
            return std::isfinite(values_->values<double>()[row])
                       ? writeValue(startNumber(out, GeneralStyle), values_->values<double>()[row])
                       : nullptr;
        case Type::Date:
            return writeTime(out, midnightOf(values_->values<Date>()[row]), DateStyle);
        case Type::Timestamp:
            return writeTime(out, values_->values<Timestamp>()[row].micros, TimestampStyle);
        case Type::Time:
            return writeClock(out, {0, 0, values_->values<TimeOfDay>()[row].micros}, TimeStyle);
        case Type::Interval:
            return writeClock(out, values_->values<Interval>()[row], DurationStyle);
        default:
            return writeTime(out, values_->values<Instant>()[row].micros, InstantStyle);
        }
    }

    char* writeJsonScalar(char* out, size_t row) {
        if (source_->type().type != Type::Json)
            return nullptr;
        const std::string_view json = source_->texts()[row];
        if (isBoolWord(json))
            return writeBool(out, json == "true");
        Decimal number{};
        return isJsonNumber(json) && parseDecimal(json, {}, number) ? writeDecimal(out, number) : nullptr;
    }

    char* writeBool(char* out, bool value) {
        widenTo(5);
        return put(putStyle(out, styles_[GeneralStyle]), value ? " t=\"b\"><v>1" : " t=\"b\"><v>0");
    }

    char* writeDecimal(char* out, const Decimal& value) {
        char buffer[maxSpelledSize];
        const std::string_view spelled(buffer, writeValue(buffer, value));
        const auto decimals = static_cast<size_t>(value.scale);
        const size_t digits = spelled.size() - (value.units < 0 ? 1 : 0) - (decimals > 0 ? 1 : 0);
        const size_t whole = digits - decimals;
        bool losesDigits = digits > digitsKept;
        if (losesDigits && whole <= digitsKept)
            losesDigits = spelled.find_last_not_of("0.") > spelled.find_first_not_of("-0.") + digitsKept;
        // The far end of a quotient may go, but never the end of an id or an amount.
        if (losesDigits && whole > digitsKept - 6)
            return nullptr;
        // General would show 12.50 as 12.5, and twelve digits with an exponent.
        const bool isFixed = !losesDigits && decimals <= mostStyledDecimals && (decimals > 0 || whole > 11);
        widenTo(losesDigits ? 11 : spelled.size());
        if (!target_.format.code.empty())
            widenTo(target_.format.widthFor(whole));
        return put(startNumber(out, isFixed ? FixedStyle + decimals : size_t{GeneralStyle}), spelled);
    }

    char* writeTime(char* out, int64_t micros, size_t style) {
        // Excel has no dates before its epoch, and programs differ about the first two months of 1900.
        const int64_t firstDay = epoch_ == epochOf1900 ? 61 : 1;
        const int64_t day = dateOf(micros).days - epoch_.days;
        const int64_t inDay = micros - midnightOf(dateOf(micros));
        return day < firstDay ? nullptr : writeDays(out, day, inDay, style, style == DateStyle ? 10 : 20);
    }

    char* writeClock(char* out, const Interval& length, size_t style) {
        // A month has no length in days, and Excel shows a negative time as ####.
        const Int128 micros = nominalMicros(length);
        constexpr int64_t mostDays = 2'000'000;
        if (length.months != 0 || micros < 0 || micros / microsPerDay > mostDays)
            return nullptr;
        return writeDays(out, static_cast<int64_t>(micros / microsPerDay),
                         static_cast<int64_t>(micros % microsPerDay), style, 11);
    }

    /// The style after `style` shows milliseconds too.
    char* writeDays(char* out, int64_t day, int64_t inDay, size_t style, size_t width) {
        const bool isFine = inDay % microsPerSecond != 0;
        widenTo(width + (isFine ? 4 : 0));
        out = writeValue(startNumber(out, style + (isFine ? 1 : 0)), day);
        if (inDay == 0)
            return out;
        // A day has 864 * 10^8 microseconds. The leading 1 keeps the zeros, and makes way for the point.
        static_assert(exactSerialDecimals == 14);
        char* end = writeValue(out, 100'000'000'000'000 + (inDay * 1'000'000 + 432) / 864);
        *out = '.';
        return end;
    }

    char* writeText(char* out, std::string_view text, size_t style) {
        widenTo(text.size());
        if (style == GeneralStyle && !text.empty() &&
            (isDigit(text[0]) || text[0] == '=' || text[0] == '+' || text[0] == '-' || text[0] == '@'))
            style = QuotedStyle;
        const bool takesFormat = style != HeaderStyle && target_.format.isForText;
        if (style != HeaderStyle)
            (takesFormat ? target_.hasUsedFormat : target_.hasPlainText) = true;
        out =
            put(putStyle(out, takesFormat ? target_.formatStyle : styles_[style]), " t=\"inlineStr\"><is><t");
        const bool hasSpace =
            trimAscii(text).size() < text.size() || text.find('\n') != std::string_view::npos;
        out = hasSpace ? put(out, " xml:space=\"preserve\">") : put(out, ">");
        return put(writeXmlText(out, text), "</t></is></c>");
    }

    /// The column's own format overrules `style`.
    char* startNumber(char* out, size_t style) {
        const bool hasFormat = !target_.format.code.empty();
        target_.hasUsedFormat = hasFormat;
        return put(putStyle(out, hasFormat ? target_.formatStyle : styles_[style]), "><v>");
    }

    void widenTo(size_t characters) { target_.width = std::max(target_.width, characters); }

    ColumnPtr source_;
    ColumnPtr texts_;
    /// Null for text, JSON and bytes.
    ColumnPtr values_;
    SheetColumn& target_;
    const StyleNumbers& styles_;
    Date epoch_;
};

class SheetWriter : public TableWriter {
public:
    SheetWriter(std::shared_ptr<WorkbookFile> workbook, WrittenSheet& sheet,
                const std::vector<ColumnFormat>& formats, unsigned threads)
        : workbook_(std::move(workbook)), sheet_(sheet), names_(sheet.columns),
          styles_(workbook_->styles().usual()), epoch_(workbook_->epoch()),
          deflater_(threads, [&sheet](std::string_view bytes) { sheet.body.file.append(bytes); }) {
        Batch header{{}, 1};
        for (size_t column = 0; column < names_.size(); ++column) {
            const ColumnFormat& format = formats[column];
            header.columns.push_back(textCell(names_[column]));
            columns_.push_back({"<c r=\"" + columnLetters(column + 1), format,
                                format.code.empty() ? 0 : workbook_->styles().withFormat(format.code),
                                format.widthFor(1)});
        }
        RowErrors none;
        writeRows(header, none, HeaderStyle);
    }

    void write(const Batch& rows, RowErrors& errors) override { writeRows(rows, errors, GeneralStyle); }

    void finish() override {
        constexpr size_t widestColumn = 60;
        deflater_.finish();
        sheet_.body.sum = deflater_.sum();
        sheet_.rows = rows_;
        for (size_t column = 0; column < names_.size(); ++column) {
            constexpr size_t filterButton = 3;
            const size_t header = sheet_.hasFilter ? names_[column].size() + filterButton : 0;
            sheet_.widths.push_back(
                std::clamp<size_t>(std::max(columns_[column].width, header) + 2, 9, widestColumn));
        }
    }

    std::vector<std::string> warnings() const override {
        std::vector<std::string> found = sheet_.warnings;
        for (size_t at = 0; at < columns_.size(); ++at) {
            const SheetColumn& column = columns_[at];
            if (!column.format.code.empty() && column.hasPlainText && !column.hasUsedFormat)
                found.push_back(fmt::format("the format of column {} has no effect, since its cells are "
                                            "written as text. Give it a type in the reader's \"types\", or "
                                            "CAST it.",
                                            inQuotes(names_[at])));
        }
        return found;
    }

private:
    void writeRows(const Batch& batch, RowErrors& errors, size_t textStyle) {
        constexpr size_t cellRoom = 128 + maxSpelledSize;
        constexpr size_t passOnAt = 128 << 10;
        std::vector<CellWriter> cells;
        for (size_t column = 0; column < names_.size(); ++column) {
            const CellWriter& added =
                cells.emplace_back(batch.columns[column], columns_[column], styles_, epoch_);
            for (size_t row = 0; row < batch.rows; ++row) {
                if (isTooLong(added.text(row)))
                    errors.add(row,
                               fmt::format("column {} has more than the {} characters that a cell of a sheet "
                                           "holds. Shorten it first, as with LEFT, or write CSV.",
                                           inQuotes(names_[column]), mostCharacters));
            }
        }
        char* out = buffer_.begin();
        for (size_t row = 0; row < batch.rows; ++row) {
            if (errors.has(row))
                continue;
            if (++rows_ > mostSheetRows)
                throw RunError(
                    "sheet {} is full: it holds 1,048,576 rows, the header among them. Split the rows "
                    "over several sheets, or write CSV.",
                    inQuotes(sheet_.name));
            const fmt::format_int digits(rows_);
            const std::string_view number(digits.data(), digits.size());
            out = put(put(put(buffer_.reserve(out, cellRoom), "<row r=\""), number), "\">");
            for (size_t column = 0; column < cells.size(); ++column) {
                if (cells[column].isNull(row))
                    continue;
                out = buffer_.reserve(out, cellRoom + cells[column].text(row).size() * 7);
                out = put(put(put(out, columns_[column].cellStart), number), "\"");
                out = cells[column].write(out, row, textStyle);
            }
            out = put(out, "</row>");
            if (static_cast<size_t>(out - buffer_.begin()) >= passOnAt)
                out = passOn(out);
        }
        passOn(out);
    }

    char* passOn(const char* end) {
        buffer_.finish(end);
        bytes_ += buffer_.text().size();
        if (bytes_ > mostWrittenBytes)
            throw RunError(
                "sheet {} would unpack to more than {} MB. Split it over several sheets, or write CSV.",
                inQuotes(sheet_.name), mostWrittenBytes >> 20);
        deflater_.write(buffer_.text());
        return buffer_.begin();
    }

    std::shared_ptr<WorkbookFile> workbook_;
    WrittenSheet& sheet_;
    const std::vector<std::string>& names_;
    StyleNumbers styles_;
    Date epoch_;
    std::vector<SheetColumn> columns_;
    Deflater deflater_;
    OutputBuffer buffer_{256 << 10};
    uint32_t rows_ = 0;
    uint64_t bytes_ = 0;
};

}

void checkSheet(const Json& settings, const WriteRequest& request) {
    const std::string& name = request.table;
    if (QString::fromStdString(name).size() > 31 || name.find_first_of("[]:*?/\\") != std::string::npos ||
        name.starts_with('\'') || name.ends_with('\'') ||
        std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
        throw SettingError("sheet",
                           fmt::format("Excel does not allow the name {}. Use at most 31 characters, none "
                                       "of [ ] : * ? / \\, and no apostrophe at either end.",
                                       inQuotes(name)));
    if (request.columns.empty() || request.columns.size() > mostSheetColumns)
        throw FlowError(
            "a sheet holds from 1 to {} columns, and the input has {}. Select some first, or write CSV.",
            mostSheetColumns, request.columns.size());
    for (const Field& field : request.columns) {
        if (isTooLong(field.name))
            throw FlowError("the name of column {} is too long for a cell. Rename it first.",
                            inQuotes(field.name));
    }
    columnFormats(settings["formats"], request.columns);
}

std::unique_ptr<TableWriter> startSheet(const Json& settings, const WriteRequest& request, RunContext& run) {
    const std::string& path = settings["path"].text();
    const bool dropsOld = settings["dropOtherSheets"].isTrue();
    auto workbook = run.change<WorkbookFile>("workbook " + realPath(path),
                                             [&] { return std::make_shared<WorkbookFile>(path, dropsOld); });
    if (dropsOld && workbook->keepsOld())
        throw RunError("another node has begun to add its sheet to {}. Set {} on that node too.", path,
                       SettingKey{"dropOtherSheets"});
    const std::string lone = workbook->loneSheet();
    const bool takesLoneSheet = request.table.empty() && !lone.empty() &&
                                std::ranges::none_of(settings["namedSheets"].items(), [&](const Json& name) {
                                    return foldedName(name.text()) == foldedName(lone);
                                });
    WrittenSheet& sheet =
        workbook->addSheet({.name = request.table.empty() ? std::string(defaultSheetName) : request.table,
                            .columns = namesOf(request.columns),
                            .hasFilter = settings["filterRow"].isTrue()},
                           takesLoneSheet);
    return std::make_unique<SheetWriter>(
        std::move(workbook), sheet, columnFormats(settings["formats"], request.columns), run.tuning.threads);
}

}
