#include "app/editor/window/manual_window.h"

#include "app/editor/forms/form_page.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "connections/installation.h"

#include <QAbstractTextDocumentLayout>
#include <QDesktopServices>
#include <QDialog>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace rowflow {
namespace {

constexpr int pictureWidth = 760;

QUrl manualAddress(const QString& page) {
    return QUrl::fromLocalFile(pathText(installationFolder() / "share/doc/rowflow/")).resolved(QUrl(page));
}

/// As the manual's links spell it.
QString anchorOf(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

class ManualPage : public QTextBrowser {
public:
    ManualPage() {
        setOpenLinks(false);
        setFrameShape(NoFrame);
        connect(this, &QTextBrowser::sourceChanged, this, &ManualPage::restyle);
        connect(this, &QTextBrowser::anchorClicked, this,
                [this](const QUrl& link) { follow(source().resolved(link)); });
    }

    void follow(const QUrl& address) {
        if (!address.isLocalFile() || !address.path().endsWith(".md"))
            return static_cast<void>(QDesktopServices::openUrl(address));
        setSource(address);
        // This lays out the whole page, which is otherwise too short to scroll yet.
        document()->documentLayout()->documentSize();
        // Qt gives Markdown's headings no anchors.
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            if (block.blockFormat().headingLevel() > 0 && anchorOf(block.text()) == address.fragment())
                return verticalScrollBar()->setValue(
                    qRound(document()->documentLayout()->blockBoundingRect(block).top()));
        }
    }

    void findNext(const QString& words) {
        if (find(words))
            return;
        const QTextCursor first = document()->find(words);
        if (!first.isNull())
            setTextCursor(first);
    }

    QVariant loadResource(int type, const QUrl& name) override {
        if (type != QTextDocument::ImageResource)
            return QTextBrowser::loadResource(type, name);
        const QImage picture(source().resolved(name).toLocalFile());
        return picture.width() > pictureWidth ? picture.scaledToWidth(pictureWidth, Qt::SmoothTransformation)
                                              : picture;
    }

private:
    void restyle() {
        QTextCursor edits(document());
        edits.beginEditBlock();
        document()->setDocumentMargin(24);
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            if (auto* table = qobject_cast<QTextTable*>(frame)) {
                QTextTableFormat format = table->format();
                format.setBorderCollapse(true);
                format.setBorder(1);
                format.setBorderBrush(theme().border);
                format.setCellPadding(6);
                format.setBottomMargin(10);
                table->setFormat(format);
            }
        }
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            if (QTextBlockFormat format = block.blockFormat(); format.headingLevel() > 0) {
                format.setTopMargin(18);
                format.setBottomMargin(6);
                QTextCursor(block).setBlockFormat(format);
            }
        }
        edits.endEditBlock();
    }
};

}

void showManual(QWidget* parent, const QString& page) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Rowflow's manual");
    resizeWithinParent(dialog, {1020, 740});
    auto* text = new ManualPage;
    QToolButton* back = linkButton("Back", [text] { text->backward(); });
    back->setEnabled(false);
    QObject::connect(text, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    auto* search = new QLineEdit;
    search->setPlaceholderText("Find on this page");
    search->setAccessibleName(search->placeholderText());
    QObject::connect(search, &QLineEdit::returnPressed, text, [=] { text->findNext(search->text()); });
    addCommand(dialog, "Find", {}, {Qt::CTRL | Qt::Key_F},
               [search] { search->setFocus(), search->selectAll(); });

    auto* tools = makeLayout<QHBoxLayout>(nullptr, {12, 8, 12, 8}, 8);
    tools->addWidget(back);
    tools->addWidget(linkButton("Contents", [text] { text->follow(manualAddress("README.md#manual")); }));
    tools->addStretch(1);
    tools->addWidget(search, 1);
    auto* column = makeLayout<QVBoxLayout>(dialog);
    column->addLayout(tools);
    column->addWidget(styledFrame("rule"));
    column->addWidget(text, 1);
    dialog->show();
    text->follow(manualAddress(page));
    search->setFocus();
}

}
