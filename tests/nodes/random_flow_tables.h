#pragma once

#include "tests/nodes/random_flow_dice.h"
#include "tests/nodes/random_flow_model.h"
#include "tests/support/flow_folder.h"

namespace rowflow::test::random_flow {

/// A CSV file, or a table of ref.db. Its columns are a row number, the key `k`, an amount and a text.
struct MessyTable {
    std::string name;
    bool inDatabase = false;
    /// The settings with which a reader or a connection reads the file.
    Json fileSettings;
    Relation sound;
    /// The `line` of each row with too few or too many cells.
    Relation raggedLines;
    /// Nothing shows that 2.5 and 2.50 are amounts, so a run stops where they meet.
    bool mayHoldCodes = false;
};

struct TableOrder {
    /// Keys are below this. The tables of one flow share it, so that they match.
    size_t keys;
    size_t mostRows;
    /// One file in so many has ragged rows. 0 for none.
    size_t raggedEvery;
};

/// Writes a table into the folder, and its rows into the model.
MessyTable makeMessyTable(size_t number, const TableOrder& order, Dice& dice, const FlowFolder& folder,
                          SqliteModel& model);

}
