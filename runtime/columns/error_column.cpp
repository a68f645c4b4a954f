#include "runtime/columns/error_column.h"

namespace rowflow {

ColumnPtr errorColumn(const RowErrors& errors, size_t rows) {
    const std::shared_ptr<Column> messages = makeNullColumn({Type::Text}, rows);
    for (const RowError& error : errors.inRowOrder()) {
        messages->setText(error.row, error.message);
        messages->nulls()[error.row] = false;
    }
    return messages;
}

void addErrorsIn(const Column& messages, RowErrors& errors) {
    for (size_t row = 0; row < messages.size(); ++row) {
        if (!messages.isNull(row))
            errors.add(row, std::string(messages.texts()[row]));
    }
}

}
