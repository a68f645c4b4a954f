#include "app/editor/forms/code_edit.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "expressions/expression.h"
#include "expressions/syntax/lookup_names.h"

#include <QAbstractTextDocumentLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QTextBlock>
#include <QTreeView>

namespace rowflow {
namespace {

constexpr int insertionRole = Qt::UserRole;

int charactersIn(std::string_view bytes) {
    return static_cast<int>(toQt(bytes).size());
}

void addCompletion(QStandardItemModel& model, std::string_view name, const std::string& insertion,
                   std::string_view detail) {
    const QList row{new QStandardItem(toQt(name)), new QStandardItem(toQt(detail))};
    row[0]->setData(toQt(insertion), insertionRole);
    row[0]->setFont(codeFont());
    row[1]->setForeground(theme().muted);
    model.appendRow(row);
}

class CodeHighlighter : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    /// Reads the whole text, since a string or a comment may have begun on an earlier line.
    void highlightBlock(const QString& line) override {
        const std::string text = document()->toPlainText().toStdString();
        const std::vector<Token> tokens = tokenize(text);
        int position = -currentBlock().position();
        size_t offset = 0;
        for (size_t i = 0; i + 1 < tokens.size() && position < line.size(); ++i) {
            position += charactersIn(std::string_view(text).substr(offset, tokens[i].offset - offset));
            offset = tokens[i].offset;
            if (const int end = position + charactersIn(tokens[i].text); end > 0)
                setFormat(std::max(position, 0), end - std::max(position, 0),
                          colourOf(tokens[i], tokens[i + 1]));
        }
        // A changed state makes Qt colour the next line again.
        setCurrentBlockState(static_cast<int>(qHash(line, previousBlockState()) & 0xFFFFFF));
    }

private:
    static QColor colourOf(const Token& token, const Token& next) {
        switch (token.kind) {
        case Token::Kind::Word:
            return isKeyword(token.text) ? theme().violet : next.text == "(" ? theme().accent : theme().text;
        case Token::Kind::String:
            return theme().success;
        case Token::Kind::Number:
            return theme().warning;
        case Token::Kind::QuotedName:
            return theme().text;
        default:
            return theme().muted;
        }
    }
};

}

CodeEdit::CodeEdit(int leastLines)
    : leastLines_(leastLines), completer_(&names_), highlighter_(new CodeHighlighter(document())) {
    setFont(codeFont());
    setTabChangesFocus(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(6);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            &CodeEdit::fitHeight);
    fitHeight();

    auto* list = new QTreeView;
    completer_.setPopup(list);
    setRole(list, "framed");
    list->setHeaderHidden(true);
    list->setRootIsDecorated(false);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    completer_.setWidget(this);
    completer_.setCaseSensitivity(Qt::CaseInsensitive);
    connect(&completer_, qOverload<const QModelIndex&>(&QCompleter::activated), this,
            &CodeEdit::insertCompletion);
}

void CodeEdit::keepRoomFor(QWidget* button) {
    setViewportMargins(0, 0, button->width() - 4, 0);
    makeLayout<QHBoxLayout>(this, {0, 3, 1, 0})->addWidget(button, 0, Qt::AlignRight | Qt::AlignTop);
}

void CodeEdit::fitHeight() {
    constexpr int mostLines = 12;
    if (std::exchange(isFitting_, true))
        return;
    // A block counts as one line until it has been laid out, which asking for its rectangle does.
    int lines = 0;
    for (QTextBlock block = document()->begin(); block.isValid() && lines <= mostLines;
         block = block.next()) {
        blockBoundingRect(block);
        lines += block.lineCount();
    }
    setVerticalScrollBarPolicy(lines > mostLines ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
    setFixedHeight(std::clamp(lines, leastLines_, mostLines) * (fontMetrics().lineSpacing() + 1) + 15);
    isFitting_ = false;
}

void CodeEdit::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    fitHeight();
}

void CodeEdit::changeEvent(QEvent* event) {
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::StyleChange)
        highlighter_->rehighlight();
}

void CodeEdit::offer(const Schema& columns, const FunctionRegistry& functions) {
    if (std::exchange(offered_, columns) == columns)
        return;
    names_.clear();
    for (const Field& column : columns)
        addCompletion(names_, column.name, quoteName(column.name),
                      fmt::format("{} column", typeName(column.type.type)));
    for (const FunctionHelp& function : functions.help()) {
        const bool takesBrackets = function.signature.starts_with(function.name + '(');
        addCompletion(names_, function.name, function.name + (takesBrackets ? "(" : ""),
                      function.signature + "   " + function.summary);
    }
    for (const std::string_view keyword : expressionKeywords()) {
        if (!functions.find(keyword))
            addCompletion(names_, keyword, std::string(keyword), "");
    }
}

void CodeEdit::offerLookups(const std::vector<std::string>& names) {
    if (std::exchange(offeredLookups_, names) == names)
        return;
    lookups_.clear();
    for (const std::string& name : names)
        addCompletion(lookups_, name, quoteString(name), "named lookup");
    if (hasFocus() && typedLookup())
        complete(false);
}

void CodeEdit::underline(size_t offset, size_t size) {
    if (offset == 0 && size == 0)
        return setExtraSelections({});
    const std::string text = toPlainText().toStdString();
    const int end = charactersIn(std::string_view(text).substr(0, offset + size));
    const int start = charactersIn(std::string_view(text).substr(0, offset));
    QTextEdit::ExtraSelection mark{textCursor(), {}};
    // A fault at the very end is shown on the last character.
    mark.cursor.setPosition(std::max(0, std::min(start, end - 1)));
    mark.cursor.setPosition(end, QTextCursor::KeepAnchor);
    mark.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    mark.format.setUnderlineColor(theme().error);
    QColor wash = theme().error;
    wash.setAlpha(36);
    mark.format.setBackground(wash);
    setExtraSelections({mark});
}

std::optional<QString> CodeEdit::typedName() const {
    const std::string before = toPlainText().left(textCursor().position()).toStdString();
    const std::vector<Token> tokens = tokenize(before);
    if (tokens.size() < 2)
        return QString();
    const Token& last = tokens[tokens.size() - 2];
    const bool touchesCursor = last.offset + last.text.size() == before.size();
    if (last.kind == Token::Kind::QuotedName ? last.unfinished
                                             : last.kind == Token::Kind::Word && touchesCursor)
        return toQt(last.text);
    return last.unfinished ? std::nullopt : std::optional(QString());
}

std::optional<QString> CodeEdit::typedLookup() const {
    const std::string before = toPlainText().left(textCursor().position()).toStdString();
    // With a quote added, the place where the name is about to begin is found too.
    for (const std::string& text : {before, before + '\''}) {
        if (const std::vector<Token> names = lookupNamesIn(text); !names.empty() && names.back().unfinished)
            return text == before || names.back().offset == before.size()
                       ? std::optional(toQt(before.substr(names.back().offset)))
                       : std::nullopt;
    }
    return std::nullopt;
}

void CodeEdit::showCompletions() {
    setFocus();
    complete(true);
}

void CodeEdit::complete(bool evenUnasked) {
    const std::optional<QString> lookup = typedLookup();
    const std::optional<QString> typed = lookup ? lookup : typedName();
    const QString prefix = lookup ? lookup->mid(1).replace("''", "'") : typed.value_or("").remove('"');
    if (QStandardItemModel* model = lookup ? &lookups_ : &names_; completer_.model() != model)
        completer_.setModel(model);
    completer_.setCompletionPrefix(prefix);
    const bool isFinished = typed && !lookup && !typed->startsWith('"') &&
                            !names_.findItems(prefix, Qt::MatchFixedString).isEmpty();
    if (!typed || completer_.completionCount() == 0 || (!evenUnasked && (typed->isEmpty() || isFinished)))
        return completer_.popup()->hide();
    completer_.complete(QRect(0, 0, std::max(width(), 440), height() + 1));
    completer_.popup()->setCurrentIndex(completer_.completionModel()->index(0, 0));
}

void CodeEdit::insertCompletion(const QModelIndex& index) {
    QTextCursor cursor = textCursor();
    const std::optional<QString> lookup = typedLookup();
    const int start =
        cursor.position() - static_cast<int>((lookup ? lookup : typedName()).value_or("").size());
    // A name that is already closed is replaced to its end.
    if (lookup) {
        const std::string text = toPlainText().toStdString();
        for (const Token& name : lookupNamesIn(text)) {
            if (!name.unfinished && charactersIn(std::string_view(text).substr(0, name.offset)) == start &&
                name.text.find_first_of("(),") == std::string_view::npos)
                cursor.setPosition(start + charactersIn(name.text));
        }
    }
    cursor.setPosition(start, QTextCursor::KeepAnchor);
    cursor.insertText(index.siblingAtColumn(0).data(insertionRole).toString());
}

void CodeEdit::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool isEnter = key == Qt::Key_Return || key == Qt::Key_Enter;
    // An ignored key goes to the list of completions while that is open, and else to the dialog.
    if (completer_.popup()->isVisible() && (isEnter || key == Qt::Key_Tab || key == Qt::Key_Escape))
        return event->ignore();
    if (isEnter && leastLines_ == 1)
        return event->modifiers().testFlag(Qt::ShiftModifier) ? insertPlainText("\n") : event->ignore();
    if (key == Qt::Key_Space && event->modifiers().testFlag(Qt::ControlModifier))
        return showCompletions();
    const QString before = toPlainText();
    QPlainTextEdit::keyPressEvent(event);
    if (toPlainText() != before)
        complete(false);
    else if (key == Qt::Key_Left || key == Qt::Key_Right || key == Qt::Key_Home || key == Qt::Key_End)
        completer_.popup()->hide();
}

}
