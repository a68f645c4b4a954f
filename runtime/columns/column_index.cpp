#include "runtime/columns/column_index.h"

#include "runtime/text/names.h"

#include <algorithm>

namespace rowflow {
namespace {

thread_local std::vector<ColumnIndex*> liveIndexes;

}

ColumnIndex::ColumnIndex(const Schema& schema) : schema_(schema) {
    liveIndexes.push_back(this);
}

ColumnIndex::~ColumnIndex() {
    std::erase(liveIndexes, this);
}

ColumnIndex* ColumnIndex::of(const Schema& schema) {
    const auto found =
        std::ranges::find(liveIndexes, &schema, [](const ColumnIndex* index) { return &index->schema_; });
    return found == liveIndexes.end() ? nullptr : *found;
}

std::optional<size_t> ColumnIndex::findExactly(std::string_view name) {
    for (; exactCount_ < schema_.size(); ++exactCount_)
        exact_.emplace(schema_[exactCount_].name, exactCount_);
    const auto found = exact_.find(std::string(name));
    return found == exact_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> ColumnIndex::find(std::string_view name) {
    if (const std::optional<size_t> exact = findExactly(name))
        return exact;
    for (; foldedCount_ < schema_.size(); ++foldedCount_) {
        if (const auto [entry, isNew] = folded_.emplace(foldedName(schema_[foldedCount_].name), foldedCount_);
            !isNew)
            entry->second.reset();
    }
    const auto found = folded_.find(foldedName(name));
    return found == folded_.end() ? std::nullopt : found->second;
}

}
