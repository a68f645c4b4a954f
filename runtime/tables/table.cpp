#include "runtime/tables/table.h"

#include <numeric>
#include <stdexcept>

namespace rowflow {

const Schema& badRowSchema() {
    static const Schema schema{{"file", {Type::Text}}, {"line", {Type::Int}}, {"text", {Type::Text}}};
    return schema;
}

std::vector<Batch> Table::fetch(const std::vector<size_t>&, const Batch&, const std::vector<size_t>&,
                                const RunContext&) const {
    throw std::logic_error("fetch() on a table whose canFetchBy() is false");
}

std::future<std::vector<Batch>>
Table::startFetch(const std::vector<size_t>&, const Batch&, const std::vector<size_t>&,
                  std::stop_token) const { // NOLINT(performance-unnecessary-value-param)
    throw std::logic_error("startFetch() on a table whose concurrency() is 0");
}

std::vector<size_t> allColumns(const Table& table) {
    std::vector<size_t> columns(table.schema().size());
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
}

}
