#pragma once

#include "analysis/results/column_profile.h"
#include "analysis/results/view_runs.h"
#include "app/editor/jobs/latest_job.h"
#include "app/editor/jobs/shown_rows.h"

namespace rowflow {

/// The rows on show as the user has arranged them, and the profiles of their columns. The work is done in the
/// background, and the old view stays until the new one is there.
class TableState : public QObject {
    Q_OBJECT
public:
    explicit TableState(const Registry& registry) : registry(registry) {}

    const Registry& registry;

    const ShownRows& rows() const { return *rows_; }
    /// The arrangement stays if `keepsArrangement`, and for as long as it fits the columns.
    void setRows(ShownRowsPtr rows, bool keepsArrangement);

    /// Its store is null where there is no table.
    const RowView& view() const { return arranged_.view; }
    const Arrangement& arrangement() const { return arrangement_; }
    void arrange(const std::function<void(Arrangement&)>& change);
    void addCondition(const std::string& condition);
    /// With `adds`, after the columns that the rows are already sorted by. Absent, it is no longer sorted by.
    void sortBy(const std::string& column, std::optional<bool> isDescending, bool adds = false);
    bool isArranging() const { return isArranging_; }
    /// Whether the view is final, and of all the rows of its port.
    bool isWhole() const { return rows_->isWhole() && !isArranging_; }
    const std::vector<std::string>& warnings() const { return arranged_.warnings; }

    /// Of the rows in the view. Null until it has been wanted and worked out.
    const ColumnProfile* profileOf(size_t column) const;
    void wantProfiles(std::vector<size_t> columns);

signals:
    /// The arrangement, or whether it is being applied.
    void arrangementChanged();
    void viewChanged();
    void profiled();

private:
    void apply();
    void show(ArrangedRows arranged, bool hasSameRows);

    ShownRowsPtr rows_ = noRows({});
    Arrangement arrangement_;
    /// That of the view, without its order.
    Arrangement appliedFilter_;
    ArrangedRows arranged_;
    bool isArranging_ = false;
    std::map<size_t, ColumnProfile> profiles_;
    std::vector<size_t> profiling_;
    LatestJob arrangeJob_;
    LatestJob profileJob_;
};

}
