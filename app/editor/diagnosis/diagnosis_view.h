#pragma once

#include "app/editor/diagnosis/cause_bar.h"
#include "app/editor/diagnosis/key_table.h"
#include "app/editor/look/controls.h"

namespace rowflow {

/// One diagnosis: the bar, the list of causes, and the examples and the fix of the chosen one.
class DiagnosisView : public QWidget {
    Q_OBJECT
public:
    DiagnosisView();

    /// Opens on the cause whose fix recovers most.
    void showDiagnosis(std::shared_ptr<const Diagnosis> diagnosis);

signals:
    /// `title` is for the undo step.
    void applyWanted(const rowflow::Fix& fix, const QString& title);
    void exportWanted();

private:
    /// A line of the list: a cause, all fixes at once, or else the duplicates.
    struct Topic {
        const CauseCount* cause = nullptr;
        const Fix* fix = nullptr;
    };

    QWidget* makeDetails();
    void addTopic(const Topic& topic, const QString& title, const QString& count);
    void showTopic();

    std::shared_ptr<const Diagnosis> diagnosis_;
    std::vector<Topic> topics_;
    Topic shown_;

    CauseBar* bar_ = new CauseBar;
    QWidget* body_ = new QWidget;
    QTreeWidget* list_ = new QTreeWidget;
    QLabel* help_ = wrappedLabel({});
    QPushButton* export_ = nullptr;
    QFrame* offer_ = styledFrame("offer");
    QLabel* conditions_ = wrappedLabel({});
    QLabel* gain_ = wrappedLabel({}, "strong");
    QLabel* price_ = wrappedLabel({});
    KeyTable* keys_ = new KeyTable;
};

}
