// Any text is either refused or evaluates, and a row's result does not depend on the rows around it.

#include "runtime/text/utf8.h"
#include "tests/expressions/sample_table.h"
#include "tests/fuzz/finding.h"

namespace rowflow::test {
namespace {

const SampleTable& awkwardRows() {
    static const SampleTable table =
        SampleTable()
            .add("t", {Type::Text}, {" Ärger, 12 ", "", "2026-03-14", "NULL"})
            .add("i", {Type::Int}, {"3", "-9223372036854775808", "0", "NULL"})
            .add("d", {Type::Decimal}, {"12.50", "-99999999999999999999999999999999999999", "1e-30", "NULL"})
            .add("f", {Type::Float}, {"0.1", "NaN", "-1e308", "NULL"})
            .add("g", guessedType(Type::Decimal), {"1.10", "007", "about 8", "NULL"})
            .add("b", {Type::Bool}, {"true", "false", "true", "NULL"})
            .add("y", {Type::Date}, {"2024-02-29", "0001-01-01", "9999-12-31", "NULL"})
            .add("s", {Type::Timestamp},
                 {"2026-03-29 02:30:00", "9999-12-31 23:59:59.999999", "NULL", "NULL"})
            .add("z", {Type::Instant}, {"2026-03-14T09:30:00Z", "0001-01-01T00:00:00Z", "NULL", "NULL"})
            .add("j", {Type::Json}, {"{\"a\":[1,\"x\",null]}", "[]", "\"7\"", "NULL"});
    return table;
}

void checkExpression(std::string_view text) {
    const SampleTable& table = awkwardRows();
    ExpressionPtr expression;
    try {
        expression = table.compile(text);
    } catch (const ExpressionError&) {
        return;
    }
    const std::vector<std::string> together = outcomes(*expression, table.batch);
    const size_t row = text.size() % table.batch.rows;
    requireSame("A row's results in a batch and alone", together[row],
                outcomes(*expression, slice(table.batch, row, 1))[0]);
    if (firstInvalidUtf8(together[row]))
        requireSame("A result and valid UTF-8", together[row], "");
}

}
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    // An expression comes from a flow file, whose parser has checked this.
    if (!rowflow::firstInvalidUtf8(text))
        rowflow::test::checkExpression(text);
    return 0;
}
