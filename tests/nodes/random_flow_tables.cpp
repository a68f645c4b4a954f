#include "tests/nodes/random_flow_tables.h"

#include <algorithm>
#include <array>

namespace rowflow::test::random_flow {
namespace {

/// Empty is NULL.
using Cells = std::array<std::string, 4>;

/// The first rows are clean, so that each column's type is guessed as the model has it.
constexpr size_t cleanRows = 3;

std::string inQuotes(const std::string& text, char quote) {
    std::string quoted(1, quote);
    for (const char letter : text)
        quoted.append(letter == quote ? 2 : 1, letter);
    return quoted + quote;
}

class CellMaker {
public:
    CellMaker(size_t keys, bool mayStray, Dice& dice)
        : dice_(dice), keys_(keys), nullEvery_(dice.pick<size_t>({3, 10, 10, 10'000})),
          skewed_(dice.oneIn(3)), unique_(dice.oneIn(4)),
          strayEvery_(mayStray ? dice.pick<size_t>({10, 40, 200}) : 0) {}

    Cells row(size_t number) {
        const bool clean = number < cleanRows;
        return {std::to_string(number + 1), spoiled(key(number), number), spoiled(amount(), number),
                !clean && dice_.oneIn(nullEvery_) ? "" : text()};
    }

private:
    std::string key(size_t row) {
        const size_t key = unique_ ? row : skewed_ && dice_.oneIn(2) ? 1 : dice_.below(keys_);
        return std::to_string(key);
    }

    /// Quarters, which SQLite's floats hold exactly.
    std::string amount() {
        const std::string whole = std::to_string(dice_.below(std::min<size_t>(keys_, 30) + 2));
        return whole + dice_.pick({"", "", ".0", ".5", ".50", ".25"});
    }

    std::string text() {
        static const std::vector<std::string> stems{"x",
                                                    "X",
                                                    "é",
                                                    "a,b",
                                                    "it's",
                                                    "x ",
                                                    "say \"hi\"",
                                                    "two\nlines",
                                                    "😀",
                                                    "cr\r\nlf",
                                                    "x\",",
                                                    "z;z",
                                                    std::string(300, 'w')};
        const std::string stem = dice_.pick(stems);
        return keys_ > 50 && dice_.oneIn(2) ? fmt::format("{}_{}", stem, dice_.below(keys_ / 10)) : stem;
    }

    std::string spoiled(const std::string& number, size_t row) {
        if (row < cleanRows)
            return number;
        if (strayEvery_ > 0 && row % 2 == 0 && dice_.oneIn(strayEvery_))
            return dice_.pick({"oops", "soon"});
        return dice_.oneIn(nullEvery_) ? "" : number;
    }

    Dice& dice_;
    size_t keys_;
    size_t nullEvery_;
    bool skewed_;
    bool unique_;
    size_t strayEvery_;
};

std::string valuesOf(const std::vector<Cells>& rows) {
    std::string values;
    for (const Cells& row : rows) {
        values += values.empty() ? "VALUES (" : ", (";
        for (const std::string& cell : row)
            values.append(cell.empty() ? "NULL" : inQuotes(cell, '\''))
                .append(&cell == &row.back() ? ")" : ",");
    }
    return rows.empty() ? "SELECT 0, 0, 0, 0 WHERE 0" : values;
}

void writeDatabaseTable(MessyTable& table, const std::vector<Cells>& rows, Dice& dice,
                        const FlowFolder& folder, SqliteModel& model) {
    const Fields& fields = table.sound.fields;
    std::string script = fmt::format(
        "CREATE TABLE {0} ({1} INTEGER {5}, k INTEGER, {2} NUMERIC, {3} TEXT); INSERT INTO {0} {4};"
        "UPDATE {0} SET {3} = '' WHERE {3} = 'z;z';",
        table.name, fields[0].name, fields[2].name, fields[3].name, valuesOf(rows),
        dice.pick({"PRIMARY KEY", ""}));
    if (dice.oneIn(2))
        script += fmt::format("CREATE INDEX {0}_by_key ON {0} (k, {1});", table.name, fields[3].name);
    folder.sql("ref.db", script);
    model.execute(script);
    table.sound = model.store(fields, fmt::format("SELECT * FROM {} ORDER BY rowid", table.name));
}

/// Gives the lines of the ragged rows.
std::vector<size_t> writeCsvFile(const MessyTable& table, const std::vector<Cells>& rows, bool ragged,
                                 Dice& dice, const FlowFolder& folder) {
    const char* lineEnd = dice.pick({"\n", "\n", "\r\n"});
    const size_t firstRagged = std::max(cleanRows + 1, dice.below(1 + rows.size()));
    std::string csv = namesOf(table.sound.fields) + lineEnd;
    std::vector<size_t> raggedLines;
    for (size_t row = 0; row < rows.size(); ++row) {
        if (ragged && (row == firstRagged || (row > firstRagged && dice.oneIn(1 + rows.size() / 4)))) {
            raggedLines.push_back(1 + std::ranges::count(csv, '\n'));
            csv.append(dice.pick({"7,7", "7,7,7,x,more"})).append(lineEnd);
        }
        for (const std::string& cell : rows[row])
            csv.append(cell.find_first_of(",\"\n") == std::string::npos ? cell : inQuotes(cell, '"'))
                .append(&cell == &rows[row].back() ? lineEnd : ",");
    }
    folder.write(table.name + ".csv", csv);
    return raggedLines;
}

}

MessyTable makeMessyTable(size_t number, const TableOrder& order, Dice& dice, const FlowFolder& folder,
                          SqliteModel& model) {
    const auto named = [&](const char* stem) { return fmt::format("{}{}", stem, number); };
    const Fields fields{{named("id"), Kind::Number},
                        {"k", Kind::Number},
                        {named("n"), Kind::Number},
                        {named("s"), Kind::Text}};
    MessyTable table{.name = named("t"), .inDatabase = dice.oneIn(3), .sound = {.fields = fields}};

    std::vector<Cells> rows(dice.oneIn(16) ? 0 : dice.between(1, dice.oneIn(6) ? 6 : order.mostRows));
    const bool typed = rows.empty() || dice.oneIn(3);
    CellMaker cells(order.keys, !typed && dice.oneIn(2), dice);
    for (size_t row = 0; row < rows.size(); ++row)
        rows[row] = cells.row(row);
    if (table.inDatabase) {
        writeDatabaseTable(table, rows, dice, folder, model);
        return table;
    }

    table.mayHoldCodes = !typed && dice.oneIn(20);
    if (!table.mayHoldCodes && !rows.empty())
        rows.front()[2] = "-2.5";
    const bool ragged = order.raggedEvery > 0 && dice.oneIn(order.raggedEvery);
    const std::vector<size_t> lines = writeCsvFile(table, rows, ragged, dice, folder);
    table.sound = model.store(fields, valuesOf(rows));
    table.raggedLines = model.store(
        {{"line", Kind::Number}}, fmt::format("SELECT value FROM json_each('[{}]')", fmt::join(lines, ",")));

    table.fileSettings.set("path", table.name + ".csv");
    if (typed)
        table.fileSettings.set("types", Json::object({{fields[0].name, "int"},
                                                      {"k", "int"},
                                                      {fields[2].name, "decimal"},
                                                      {fields[3].name, "text"}}));
    // Few or ragged rows could pass for a title, a footer or totals.
    if (ragged || rows.size() < 20) {
        table.fileSettings.set("skipRows", 0);
        table.fileSettings.set("skip", false);
    }
    return table;
}

}
