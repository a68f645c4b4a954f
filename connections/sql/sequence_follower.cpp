#include "connections/sql/sequence_follower.h"

#include "runtime/text/utf8.h"

#include <charconv>

namespace rowflow {

SequenceFollower::SequenceFollower(const Destination& destination) : table_(destination.table) {
    for (size_t position = 0; position < destination.columns.size(); ++position) {
        if (const SqlColumn& column = destination.columns[position];
            !column.sequence.empty() && isNumber(column.type))
            columns_.push_back({position, column.name, column.sequence});
    }
}

void SequenceFollower::noteWritten(const Batch& cells, const RowErrors& refused) {
    for (NumberedColumn& column : columns_) {
        const std::string_view* texts = cells.columns[column.position]->texts();
        for (size_t row = 0; row < cells.rows; ++row) {
            int64_t number = 0;
            if (refused.has(row) ||
                std::from_chars(texts[row].begin(), texts[row].end(), number).ec != std::errc())
                continue;
            column.least = std::min(column.least, number);
            column.most = std::max(column.most, number);
        }
    }
}

void SequenceFollower::catchUp(Session& session) {
    for (NumberedColumn& column : columns_) {
        if (column.least > column.most)
            continue;
        const std::string sql = fmt::format(fmt::runtime(session.dialect().writing.catchUpSql),
                                            column.sequence, column.least, column.most);
        column = {column.position, column.name, column.sequence};
        const auto refusal = session.attempt(SqlError::Kind::BadStatement, [&] { session.execute({sql}); });
        if (!refusal)
            continue;
        const std::string warning = fmt::format(
            "The sequence of column {} in {} could not be moved past the numbers written ({}), so it "
            "may give them out again. Grant this user USAGE and UPDATE on it.",
            inQuotes(column.name), table_, *refusal);
        if (std::ranges::count(warnings_, warning) == 0)
            warnings_.push_back(warning);
    }
}

}
