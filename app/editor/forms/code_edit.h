#pragma once

#include "runtime/columns/schema.h"
#include "runtime/functions/function_registry.h"

#include <QCompleter>
#include <QPlainTextEdit>
#include <QStandardItemModel>
#include <QSyntaxHighlighter>

namespace rowflow {

/// A box for an expression or for SQL that grows with its text, colours it and completes names.
class CodeEdit : public QPlainTextEdit {
public:
    explicit CodeEdit(int leastLines);

    void offer(const Schema& columns, const FunctionRegistry& functions);
    /// For the name in a call of LOOKUP.
    void offerLookups(const std::vector<std::string>& names);
    /// In bytes of UTF-8. A size of zero at offset zero removes the line.
    void underline(size_t offset, size_t size);
    /// Lists everything that could go at the cursor.
    void showCompletions();
    /// Puts the button inside the box, at its right edge.
    void keepRoomFor(QWidget* button);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    /// The name that is being typed before the cursor, with any opening quote. Absent inside a string.
    std::optional<QString> typedName() const;
    /// The name of a lookup that is being typed before the cursor, with any opening quote.
    std::optional<QString> typedLookup() const;
    void complete(bool evenUnasked);
    void insertCompletion(const QModelIndex& index);
    void fitHeight();

    int leastLines_;
    bool isFitting_ = false;
    QStandardItemModel names_;
    QStandardItemModel lookups_;
    std::vector<std::string> offeredLookups_;
    QCompleter completer_;
    std::optional<Schema> offered_;
    QSyntaxHighlighter* highlighter_;
};

}
