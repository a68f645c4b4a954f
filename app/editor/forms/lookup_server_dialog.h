#pragma once

#include "app/editor/forms/lookup_preview.h"
#include "app/editor/forms/record_field.h"

#include <QDialog>

namespace rowflow {

/// Edits a flow's "lookupServer", and shows the lookups that it has.
class LookupServerDialog : public QDialog {
    Q_OBJECT
public:
    LookupServerDialog(Workspace& workspace, const FlowDocument& flow, QWidget* parent);
    ~LookupServerDialog() override;

    /// Empty where there is no address.
    Json settings() const;

    /// Hands a token that was typed to the keychain.
    void accept() override;

private:
    /// Only when asked, since an address that is half typed must not get the token.
    void connectToServer();
    void forget(const QString& why);

    Workspace& workspace_;
    FormContext context_;
    RecordField* form_;
    QListWidget* names_ = new QListWidget;
    LookupPreview* preview_ = new LookupPreview(context_.registry);
    /// What `names_` came from.
    LookupQuestion asked_{};
    LatestJob job_;
};

}
