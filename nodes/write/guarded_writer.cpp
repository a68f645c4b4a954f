#include "nodes/write/guarded_writer.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"

#include <algorithm>

namespace rowflow {

GuardedWriter::GuardedWriter(TableLoad load, RunContext& run)
    : load_(std::move(load)), writer_(load_.connection->startWriting(load_.request, run)),
      database_(dynamic_cast<DatabaseWriter*>(writer_.get())) {
    if (database_ && !load_.sources.empty() && !run.dryRun)
        database_->lockBeforeReading(load_.sources);
}

void GuardedWriter::write(const Batch& rows, RowErrors& errors) {
    if (database_) {
        if (rows.rows == 0)
            return;
        if (request().columns.empty())
            throw RunError("the rows have no columns to write. Check the settings of their reader.");
        if (!codes_)
            codes_.emplace(request(), database_->numberStorage());
        if (!load_.oldTableRefusal.empty() && !database_->hasCreatedTable())
            throw RunError("{}", load_.oldTableRefusal);
        codes_->check(rows, errors);
    }
    writer_->write(rows, errors);
}

void GuardedWriter::addWarnings(std::vector<std::string>& warnings) const {
    std::ranges::move(writer_->warnings(), std::back_inserter(warnings));
    if (!codes_ || !database_->hasCreatedTable())
        return;
    for (const auto& [name, type] : request().columns) {
        const std::string& units = type.spelling.units;
        if (!isNumber(type.type) || !type.needsTextColumn() || type.spelling.textCells == TextCells::All)
            continue;
        warnings.push_back(fmt::format("the new table {} keeps column {} as text, since {}. Your own SQL "
                                       "cannot add or order it rightly. To have numbers, use TO_NUMBER, "
                                       "or make it \"decimal\" with \"types\" on the reader.",
                                       inQuotes(request().table), inQuotes(name),
                                       areSeveralUnits(units) ? "it has both " + describeUnits(units)
                                                              : "some of its cells are no numbers"));
    }
}

Json changesJson(const ChangeCounts& counts) {
    return Json::object({{"inserted", counts.inserted},
                         {"updated", counts.updated},
                         {"deleted", counts.deleted},
                         {"unchanged", counts.unchanged}});
}

std::string summaryOfChanges(const Json& details) {
    std::vector<std::string> counts;
    for (const auto& [change, rows] : details.members()) {
        if (rows.toInt() > 0)
            counts.push_back(fmt::format("{} {}", digitsOf(rows.toInt()), change));
    }
    return fmt::to_string(fmt::join(counts, ", "));
}

}
