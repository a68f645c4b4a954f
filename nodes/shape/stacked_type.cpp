#include "nodes/shape/stacked_type.h"

#include "runtime/columns/column_index.h"

namespace rowflow {

/// Text beside numbers or times is most often a column without values. Were it to make them text, they would
/// quietly sort as text. So its cells stay as they are, and any that does not fit is a stray.
ColumnType stackedType(const ColumnType& a, const ColumnType& b) {
    const bool firstIsText = a.type == Type::Text;
    const ColumnType& text = firstIsText ? a : b;
    const ColumnType& other = firstIsText ? b : a;
    if (text.type != Type::Text || isStoredAsView(other.type))
        return commonType(a, b);
    ColumnType type = commonType(unknownType(), other);
    type.sample.hasStrays = type.sample.hasStrays || text.encoding == Encoding::Value;
    return type;
}

std::vector<size_t> stackColumns(const Schema& input, Schema& columns) {
    const Schema known = columns;
    ColumnIndex knownNames(known);
    ColumnIndex ownNames(input);
    std::vector<size_t> places;
    for (const Field& field : input) {
        const std::optional<size_t> found = knownNames.find(field.name);
        if (found && ownNames.find(known[*found].name) == places.size()) {
            places.push_back(*found);
            columns[*found].type = stackedType(columns[*found].type, field.type);
        } else {
            places.push_back(columns.size());
            columns.push_back(field);
        }
    }
    return places;
}

}
