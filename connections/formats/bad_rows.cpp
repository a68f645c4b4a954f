#include "connections/formats/bad_rows.h"

#include "runtime/columns/convert.h"

#include <QString>
#include <fmt/format.h>

namespace rowflow {

void BadRows::add(uint32_t position, uint64_t line, std::string_view text, std::string problem,
                  std::string file) {
    // Text columns hold only UTF-8, so other bytes become replacement characters.
    rows_.push_back(
        {position, line, QString::fromUtf8(text).toStdString(), std::move(problem), std::move(file)});
}

void BadRows::moveInto(ScanResult& result, const std::string& fileName, std::string_view lineWord) {
    if (rows_.empty())
        return;
    std::ranges::sort(rows_, {}, &BadRow::position);
    auto files = makeColumn({Type::Text}, rows_.size());
    auto lines = makeColumn({Type::Int}, rows_.size());
    auto texts = makeColumn({Type::Text}, rows_.size());
    auto positions = std::make_shared<RowList>();
    for (size_t i = 0; i < rows_.size(); ++i) {
        const std::string& file = rows_[i].file.empty() ? fileName : rows_[i].file;
        files->setText(i, file);
        lines->values<int64_t>()[i] = static_cast<int64_t>(rows_[i].line);
        texts->setText(i, rows_[i].text);
        positions->push_back(rows_[i].position);
        result.errors.add(i, fmt::format("{}, {} {}: {}", file, lineWord, rows_[i].line, rows_[i].problem),
                          ErrorCode::BadRow);
    }
    result.badRows = {{files, lines, texts}, rows_.size(), {result.rows.numbers.first, positions}};
    rows_.clear();
}

}
