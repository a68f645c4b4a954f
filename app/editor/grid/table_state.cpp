#include "app/editor/grid/table_state.h"

namespace rowflow {

void TableState::setRows(ShownRowsPtr rows, bool keepsArrangement) {
    rows_ = std::move(rows);
    if (!keepsArrangement)
        arrangement_ = {};
    apply();
}

void TableState::arrange(const std::function<void(Arrangement&)>& change) {
    const Arrangement before = arrangement_;
    change(arrangement_);
    if (arrangement_ != before)
        apply();
}

void TableState::addCondition(const std::string& condition) {
    arrange([&](Arrangement& own) {
        if (std::ranges::count(own.conditions, condition) == 0)
            own.conditions.push_back(condition);
    });
}

void TableState::sortBy(const std::string& column, std::optional<bool> isDescending, bool adds) {
    arrange([&](Arrangement& own) {
        const auto found = std::ranges::find(own.order, column, &SortColumn::name);
        if (adds && isDescending && found != own.order.end())
            return static_cast<void>(found->isDescending = *isDescending);
        std::erase_if(own.order, [&](const SortColumn& other) { return !adds || other.name == column; });
        if (isDescending)
            own.order.push_back({column, *isDescending});
    });
}

void TableState::apply() {
    arrangeJob_.drop();
    profileJob_.drop();
    profiling_.clear();
    const Arrangement filter{arrangement_.conditions, arrangement_.search};
    const bool hasSameRows = rows_->store == view().store && filter == appliedFilter_;
    isArranging_ = rows_->store && arrangement_ != Arrangement();
    if (!isArranging_) {
        appliedFilter_ = {};
        return show({{rows_->store}}, hasSameRows);
    }
    emit arrangementChanged();
    arrangeJob_.start(
        [this, store = rows_->store, wanted = arrangement_, filter, hasSameRows,
         types = &registry](const LatestJob::Ticket& ticket) {
            ticket.deliver([this, filter, hasSameRows, arranged = rowflow::arrange(store, wanted, *types)] {
                appliedFilter_ = filter;
                show(arranged, hasSameRows);
            });
        },
        [this](const QString& why) {
            arrangement_ = appliedFilter_ = {};
            show({{rows_->store}, {"The view no longer holds: " + why.toStdString()}}, false);
        });
}

void TableState::show(ArrangedRows arranged, bool hasSameRows) {
    arranged_ = std::move(arranged);
    isArranging_ = false;
    if (!hasSameRows)
        profiles_.clear();
    emit arrangementChanged();
    emit viewChanged();
}

const ColumnProfile* TableState::profileOf(size_t column) const {
    const auto found = profiles_.find(column);
    return found == profiles_.end() ? nullptr : &found->second;
}

void TableState::wantProfiles(std::vector<size_t> columns) {
    std::erase_if(columns, [&](size_t column) { return profiles_.contains(column); });
    std::erase_if(profiling_, [&](size_t column) { return profiles_.contains(column); });
    if (columns.empty() || columns == profiling_ || isArranging_ ||
        rows_->extent == ShownRows::Extent::Growing)
        return;
    profiling_ = columns;
    profileJob_.start(
        [this, columns, rows = view()](const LatestJob::Ticket& ticket) {
            std::set<size_t> done;
            for (const size_t column : columns) {
                if (done.insert(column).second)
                    ticket.deliver([this, column, profile = profileColumn(rows, column)] {
                        profiles_[column] = profile;
                        emit profiled();
                    });
            }
        },
        [](const QString& why) { qWarning("Cannot profile a column: %s", qPrintable(why)); });
}

}
