#pragma once

#include "app/editor/review/doubts.h"

#include <QTableView>

namespace rowflow {

/// Doubtful pairs side by side, with their differences marked and what was decided of them.
class PairTable : public QTableView {
public:
    PairTable();

    /// The current pair stays current.
    void showPairs(std::shared_ptr<const Doubts> doubts);
    const std::vector<DoubtfulPair>& pairs() const;
    /// Null if there is none.
    const DoubtfulPair* currentPair() const;
    /// False if the pair is not listed.
    bool goTo(const DoubtfulPair::Texts& pair);
    /// Goes to the next pair that is still open, or to none, so that a key too many changes nothing.
    void advance();

    const Verdicts& verdicts() const;
    void setVerdicts(Verdicts verdicts);

private:
    class Model;
    Model* model_;
};

}
