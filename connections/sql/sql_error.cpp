#include "connections/sql/sql_error.h"

#include <QString>
#include <algorithm>

namespace rowflow {
namespace {

std::string onOneLine(std::string_view reason) {
    std::string line = QString::fromUtf8(reason).simplified().toStdString();
    return line.substr(0, line.find_last_not_of('.') + 1);
}

}

SqlError::Kind SqlError::kindOf(std::string_view state) {
    const auto isAny = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::any_of(starts, [&](std::string_view start) { return state.starts_with(start); });
    };
    return isAny({"08", "57P0"})                                           ? Kind::Lost
           : isAny({"42", "3D", "3F", "0A", "25006"})                      ? Kind::BadStatement
           : isAny({"21", "22", "23", "44", "45", "54000", "P0", "01000"}) ? Kind::BadData
           : isAny({"40003", "HYT0", "HY008"})                             ? Kind::Unanswered
                                                                           : Kind::Other;
}

SqlError::SqlError(Kind kind, std::string_view server, std::string_view reason)
    : BackendError("{}: {}.{}", server, onOneLine(reason),
                   kind == Kind::Lost ? " Check that the server is running, and the connection's settings."
                                      : ""),
      kind(kind), reason(onOneLine(reason)) {}

}
