#pragma once

#include <QListWidget>

namespace rowflow {

/// Something to choose, with a line that explains it.
struct ListEntry {
    QIcon icon;
    QString title;
    QString detail;
    std::function<void()> choose;
    /// Other names for it, which count almost as much as the title.
    QStringList keywords;
    /// More text in which a search finds it.
    QString hiddenText;
    /// It undoes something, so Enter takes it only after a search or an arrow key has.
    bool isDestructive = false;
};

/// How well the entry fits a search, where less is better; or nothing if it does not.
std::optional<int> searchRank(const ListEntry& entry, const QString& query);

/// A list of two-line entries, chosen by a click or by Enter.
class EntryList : public QListWidget {
public:
    static constexpr int entryHeight = 46;

    EntryList();

    void setEntries(std::vector<ListEntry> entries);
    /// Shows only what matches, the best first.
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
