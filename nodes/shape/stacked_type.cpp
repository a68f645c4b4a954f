#include "nodes/shape/stacked_type.h"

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

}
