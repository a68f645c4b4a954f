#pragma once

#include <QListWidget>

namespace rowflow {

/// Something to choose, with a line that explains it.
struct ListEntry {
    QIcon icon;
    QString title;
    QString detail;
    std::function<void()> choose;
    /// More words by which a search finds it.
    QString keywords;
};

/// A list of two-line entries, chosen by a click or by Enter.
class EntryList : public QListWidget {
public:
    static constexpr int entryHeight = 46;

    EntryList();

    void setEntries(std::vector<ListEntry> entries);
    /// Shows only what matches, with matches in the title first.
    void filter(const QString& query);
    void chooseCurrent();

    /// Called before the entry's own `choose`.
    std::function<void()> aboutToChoose;

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::vector<ListEntry> entries_;
};

/// Opens a list with a search box at a place on the screen, and closes it when something is chosen.
void openSearchPopup(QWidget* parent, QPoint globalPosition, const QString& prompt,
                     std::vector<ListEntry> entries);

}
