#include "connections/sqlite/sqlite_rows.h"

#include "connections/sql/text_sample.h"
#include "connections/sqlite/sqlite_catalogue.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/bytes_text.h"
#include "runtime/values/json.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <sqlite3.h>

#include <array>

namespace rowflow {
namespace {

bool isClockDeclaration(std::string_view declaration) {
    return equalIgnoringAsciiCase(declaration, "TIME") || equalIgnoringAsciiCase(declaration, "DURATION") ||
           equalIgnoringAsciiCase(declaration, "INTERVAL");
}

struct Sample {
    /// How many values of each storage class.
    std::array<size_t, SQLITE_NULL + 1> classes{};
    bool hasZone = false;
    /// Texts that are no time of day, and that are no duration either.
    size_t notTimes = 0;
    size_t notDurations = 0;
    TextSample texts;

    void addText(std::string_view text, std::string_view declaration) {
        texts.add(text);
        hasZone |= parseTime(text, {}).value_or(ParsedTime()).hasZone;
        if (isClockDeclaration(declaration) && !parseTimeOfDay(text, {})) {
            ++notTimes;
            notDurations += isPlainlyDuration(text) ? 0 : 1;
        }
    }

    size_t others() const { return classes[SQLITE_TEXT] + classes[SQLITE_BLOB]; }

    Type type(std::string_view declaration) const {
        const size_t numbers = classes[SQLITE_INTEGER] + classes[SQLITE_FLOAT];
        // A later row may well have a fraction where the first ones have none.
        if (numbers > others())
            return classes[SQLITE_INTEGER] > 0 ? Type::Decimal : Type::Float;
        // Programs also keep whole timestamps, and counts of seconds, under such names.
        if (isClockDeclaration(declaration) && numbers + classes[SQLITE_BLOB] + notDurations == 0)
            return notTimes == 0 && equalIgnoringAsciiCase(declaration, "TIME") ? Type::Time : Type::Interval;
        const bool onlyBlobs = numbers + classes[SQLITE_TEXT] == 0;
        return onlyBlobs && (others() > 0 || equalIgnoringAsciiCase(declaration, "BLOB")) ? Type::Bytes
                                                                                          : Type::Text;
    }
};

/// Asks the table that the column comes from, which is quick whatever the statement does with it.
TextSample sampleOrigin(SqliteDatabase& database, sqlite3_stmt* statement, int column) {
    TextSample sample;
    const char* table = sqlite3_column_table_name(statement, column);
    if (!table)
        return sample;
    SqliteStatement cells(database, fmt::format("SELECT substr({}, 1, {}) FROM {} NOT INDEXED LIMIT {}",
                                                sqlName(sqlite3_column_origin_name(statement, column)),
                                                TextSample::characters, sqlName(table), TextSample::rows));
    while (cells.step())
        sample.add(cells.bytesAt(0));
    return sample;
}

std::string_view textOf(sqlite3_value* value) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return {text, static_cast<size_t>(sqlite3_value_bytes(value))};
}

std::string_view keepJson(Column& cells, std::string_view text) {
    try {
        return cells.keepText(Json::parse(text).compact());
    } catch (const JsonSyntaxError&) {
        return cells.keepText(Json(text).compact());
    }
}

/// Gives false for text that is not UTF-8.
bool readCell(sqlite3_value* value, Column& cells, size_t row) {
    const Type type = cells.type().type;
    std::string_view& cell = cells.texts()[row];
    switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
        cells.setNull(row);
        break;
    case SQLITE_INTEGER: {
        const int64_t number = sqlite3_value_int64(value);
        char* out = cells.startText(maxSpelledSize);
        const bool isBool = type == Type::Bool && (number == 0 || number == 1);
        cell = cells.finishText(isBool ? writeValue(out, number == 1) : writeValue(out, number));
        break;
    }
    case SQLITE_FLOAT:
        cell = cells.finishText(writeValue(cells.startText(maxSpelledSize), sqlite3_value_double(value)));
        cell = type == Type::Json ? keepJson(cells, cell) : cell;
        break;
    case SQLITE_TEXT: {
        const std::string_view text = textOf(value);
        if (type != Type::Bytes && !isAllAscii(text) && firstInvalidUtf8(text))
            return false;
        cell = type == Type::Json ? keepJson(cells, text) : cells.keepText(text);
        break;
    }
    default:
        const auto* start = static_cast<const char*>(sqlite3_value_blob(value));
        const std::string_view bytes(start, sqlite3_value_bytes(value));
        if (type == Type::Bytes) {
            cell = cells.keepText(bytes);
        } else {
            const std::string hex = hexSpelling(bytes);
            cell = type == Type::Json ? keepJson(cells, hex) : cells.keepText(hex);
        }
    }
    return true;
}

}

Schema sqliteSchema(SqliteDatabase& database, SqliteStatement& statement) {
    sqlite3_stmt* handle = statement.handle();
    std::vector<std::string> names;
    std::vector<std::string> declarations;
    std::map<int, Sample> samples;
    for (int column = 0; column < sqlite3_column_count(handle); ++column) {
        const char* declaration = sqlite3_column_decltype(handle, column);
        names.emplace_back(sqlite3_column_name(handle, column));
        if (typeDeclaredBy(declarations.emplace_back(declaration ? declaration : ""))
                .value_or(Type::Timestamp) == Type::Timestamp)
            samples[column];
    }
    constexpr int rowsSampled = 1000;
    for (int row = 0; row < rowsSampled && !samples.empty() && statement.step(); ++row) {
        for (auto& [column, sample] : samples) {
            const int storageClass = sqlite3_column_type(handle, column);
            ++sample.classes[storageClass];
            if (storageClass == SQLITE_TEXT)
                sample.addText(statement.bytesAt(column), declarations[column]);
        }
    }
    statement.reset();

    makeNamesUnique(names);
    Schema schema;
    for (size_t column = 0; column < names.size(); ++column) {
        const Sample& sample = samples[static_cast<int>(column)];
        Type type = typeDeclaredBy(declarations[column]).value_or(sample.type(declarations[column]));
        type = type == Type::Timestamp && sample.hasZone ? Type::Instant : type;
        if (type == Type::Text) {
            const TextSample texts = typeDeclaredBy(declarations[column])
                                         ? sampleOrigin(database, handle, static_cast<int>(column))
                                         : sample.texts;
            schema.push_back({names[column], texts.type()});
            continue;
        }
        const bool whole =
            sample.classes[SQLITE_INTEGER] > 0 && sample.classes[SQLITE_FLOAT] == 0 && type == Type::Decimal;
        schema.push_back(
            {names[column],
             {.type = type,
              .encoding = isStoredAsView(type) ? Encoding::Value : Encoding::Spelled,
              .sample = {.hasStrays = isNumber(type) && sample.others() > 0, .isWhole = whole}}});
    }
    return schema;
}

bool readSqliteRows(SqliteStatement& statement, const Schema& columns, std::span<const size_t> positions,
                    size_t mostRows, std::string_view owner, Batch& batch, size_t mostBytes) {
    std::vector<std::shared_ptr<Column>> cells;
    for (const Field& column : columns)
        cells.push_back(makeColumn(column.type, mostRows));
    // Long cells make a batch shorter, so that its memory stays bounded.
    size_t bytes = 0;
    size_t row = 0;
    bool more = true;
    for (; row < mostRows && bytes < mostBytes && (more = statement.step()); ++row) {
        for (size_t column = 0; column < cells.size(); ++column) {
            if (!readCell(sqlite3_column_value(statement.handle(), static_cast<int>(positions[column])),
                          *cells[column], row)) {
                throw RunError("{}, column {}: the text {} is not UTF-8. Correct it, or read it with a query "
                               "as CAST({} AS BLOB).",
                               owner, inQuotes(columns[column].name),
                               inQuotes(statement.bytesAt(positions[column])), sqlName(columns[column].name));
            }
            bytes += cells[column]->texts()[row].size();
        }
    }
    batch.rows = row;
    batch.columns.clear();
    for (const std::shared_ptr<Column>& column : cells) {
        column->shrink(row);
        batch.columns.push_back(column);
    }
    return more;
}

}
