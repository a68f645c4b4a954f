#include "connections/sql/kept_values.h"

#include "runtime/text/utf8.h"

namespace rowflow {

std::vector<std::string_view> textsIn(const Column& cells, std::span<const uint32_t> rows) {
    std::vector<std::string_view> texts;
    for (const uint32_t row : rows) {
        if (!cells.isNull(row))
            texts.push_back(cells.texts()[row]);
    }
    return texts;
}

void inPieces(const std::vector<std::string_view>& texts,
              const std::function<void(const std::vector<SqlParameter>&)>& ask) {
    constexpr size_t mostTexts = 400;
    constexpr size_t mostBytes = 1 << 20;
    for (auto text = texts.begin(); text != texts.end();) {
        std::vector<SqlParameter> piece;
        for (size_t bytes = 0; text != texts.end() && piece.size() < mostTexts &&
                               (piece.empty() || bytes + text->size() < mostBytes);
             bytes += text++->size())
            piece.push_back({Type::Text, std::string(*text)});
        ask(piece);
    }
}

SqlError alteration(const SqlColumn& column, std::string_view value) {
    return {SqlError::Kind::BadData, "the server",
            fmt::format("its column {} would round or cut {}", inQuotes(column.name), inQuotes(value))};
}

}
