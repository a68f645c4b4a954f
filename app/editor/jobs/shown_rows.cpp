#include "app/editor/jobs/shown_rows.h"

#include "app/editor/model/wording.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace rowflow {

QString ShownRows::summary() const {
    if (!store || !caption.isEmpty())
        return caption;
    const QString rows = counted(store->rows(), "row");
    switch (extent) {
    case Extent::Growing:
        return "Unfinished: " + rows + " so far";
    case Extent::Start:
        return store->rows() == 0 ? "No rows in the sample" : "Sample: the first " + rows;
    default:
        return (QStringList(rows) + figures).join(" · ");
    }
}

ShownRowsPtr noRows(const QString& obstacle) {
    return std::make_shared<ShownRows>(ShownRows{.obstacle = obstacle});
}

std::shared_ptr<RowStore> makeStore(const Schema& columns) {
    return {new RowStore(columns), [](const RowStore* store) {
                if (QCoreApplication::instance() &&
                    QThread::currentThread() == QCoreApplication::instance()->thread())
                    QThreadPool::globalInstance()->start([store] { delete store; });
                else
                    delete store;
            }};
}

}
