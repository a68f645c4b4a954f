#pragma once

#include "app/editor/jobs/previewer.h"
#include "app/editor/look/controls.h"
#include "app/editor/panels/banner.h"
#include "app/editor/review/confidence_slider.h"
#include "app/editor/review/pair_table.h"

namespace rowflow {

/// Lets a person decide the doubtful matches of one node, and choose its least confidence.
class ReviewPane : public QFrame {
    Q_OBJECT
public:
    ReviewPane(Workspace& workspace, Previewer& previewer);

    PairTable* const table = new PairTable;
    ConfidenceSlider* const slider = new ConfidenceSlider;

    /// Goes on with the last one unless this node scores its matches.
    void offer(const std::string& node);
    bool hasNode() const { return review() != nullptr; }
    bool isBusy() const { return isBusy_; }

protected:
    /// Here the keys for Undo take back the last decision.
    bool event(QEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    const ReviewsMatches* review() const;
    QWidget* makeHeader();
    QWidget* makeFooter();
    void start(bool asksServers);
    void finish(const std::shared_ptr<const Doubts>& doubts);
    void forgetList();
    void showForecast();
    void setMinConfidence(int hundredths);
    /// Of the current pair. Without a verdict, takes back the one that it has.
    void decide(std::optional<bool> isMatch);
    void takeBackLast();
    std::string newDecisionsFile();

    Workspace& workspace_;
    Previewer& previewer_;
    std::string node_;
    std::shared_ptr<const Doubts> doubts_ = std::make_shared<Doubts>();
    /// The file that the table's verdicts went to.
    std::string decisionsPath_;
    /// The pairs in the order of their verdicts.
    std::vector<DoubtfulPair::Texts> decided_;
    /// By node. One whose setting was undone gets the same file again.
    std::map<std::string, std::filesystem::path> madeFiles_;
    bool isBusy_ = false;
    LatestJob job_;

    QLabel* title_ = plainLabel({}, "strong");
    ElidedLabel* headline_ = new ElidedLabel("");
    QLabel* forecast_ = plainLabel({});
    ElidedLabel* file_ = new ElidedLabel("muted");
    Banner* cost_;
    QWidget* footer_;
    QLabel* message_ = wrappedLabel({}, "muted");
};

}
