#include "connections/sql/key_cases.h"

#include "connections/sql/collations.h"
#include "runtime/columns/convert.h"

#include <fmt/format.h>

namespace rowflow {

KeyCases::KeyCases(Session& session, const Destination& destination) : positions_(destination.keys) {
    std::vector<std::string> names;
    for (const size_t key : positions_)
        names.push_back(session.dialect().quoted(parts_.emplace_back(destination.columns[key]).name));
    session.examineTexts(parts_, names, {destination.table});
    if (std::ranges::none_of(parts_, [](const SqlColumn& part) { return part.isString && part.collation; }))
        parts_.clear();
}

void KeyCases::check(const Batch& cells, RowErrors& errors) {
    // A stream may never end.
    constexpr size_t mostKeys = 5'000'000;
    std::string folded;
    std::string spelled;
    std::string room;
    for (size_t row = 0; row < cells.rows && !parts_.empty(); ++row) {
        if (errors.has(row))
            continue;
        folded.clear();
        spelled.clear();
        for (size_t index = 0; index < parts_.size(); ++index) {
            const SqlColumn& part = parts_[index];
            std::string_view text = cells.columns[positions_[index]]->texts()[row];
            text = part.isPadded ? withoutPadding(text) : text;
            room.resize(text.size() * 2 + 64);
            if (part.collation)
                folded.append(room.data(), part.collation->write(text, room.data()));
            else
                folded.append(text);
            folded += '\xFF';
            spelled.append(part.isString ? text : "");
        }
        if (spellings_.size() == mostKeys)
            spellings_.clear();
        const std::hash<std::string> hash;
        if (spellings_.try_emplace(hash(folded), hash(spelled)).first->second != hash(spelled))
            errors.add(row, fmt::format("the key {} differs only in letter case from that of an earlier row, "
                                        "which it would overwrite. If they are one key, use LOWER on it. If "
                                        "they are two, give the table's column a binary collation.",
                                        describeRow(withColumns(cells, positions_).columns, row)));
    }
}

}
