#pragma once

// SQLite's version of a flow: a table for each port, with the rows in the order of their row ids.
//
// A cell that Rowflow must pass on as it is spelled is text, even if it is a number. A cell that counts only
// by its value is a SQLite number, and one that the model does not know is `unknownCell`.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

struct sqlite3;

namespace rowflow::test::random_flow {

/// `Carried` columns are compared, but no expression uses them: messages, and quotients that SQLite rounds.
enum class Kind : uint8_t { Number, Text, Carried };

/// Within a flow, columns of one name are of one kind.
struct Field {
    std::string name;
    Kind kind;
    bool operator==(const Field&) const = default;
};
using Fields = std::vector<Field>;

struct Relation {
    std::string table;
    Fields fields;
    size_t rows = 0;
};

inline constexpr const char* unknownCell = "x'00'";

bool hasField(const Fields& fields, const std::string& name);
/// Separated by commas, each after `prefix`.
std::string namesOf(const Fields& fields, const std::string& prefix = {});

/// A database in memory. Its SQL has `stray(cell)`, which is true for a word in a column of numbers, and
/// `sameness(cell)`, which is equal for the cells of such a column that are one key.
class SqliteModel {
public:
    SqliteModel();

    void execute(const std::string& script);
    /// Stores the rows of a query in a new table.
    Relation store(Fields fields, const std::string& query);

    /// Where a CSV file first differs from the relation, or nothing. With `mayEndEarly` it can lack the last
    /// rows.
    std::string difference(const Relation& expected, const std::string& csv, bool mayEndEarly) const;

    /// All that was executed.
    const std::string& script() const { return script_; }

private:
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
    std::string script_;
    int tables_ = 0;
};

}
