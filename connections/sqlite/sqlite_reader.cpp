#include "connections/sqlite/sqlite_reader.h"

#include "connections/sqlite/sqlite_transaction.h"

namespace rowflow {

SqliteReader::SqliteReader(const SqliteFile& file) : transaction_(file.transaction.lock()) {
    if (transaction_ && transaction_->isOpen()) {
        turn_ = transaction_->takeTurn();
        database_ = &transaction_->database();
        return;
    }
    transaction_.reset();
    own_ = std::make_unique<SqliteDatabase>(file.path, SqliteDatabase::Access::Read, file.patience);
    database_ = own_.get();
}

bool isInOpenTransaction(const SqliteFile& file) {
    const std::shared_ptr<SqliteTransaction> transaction = file.transaction.lock();
    return transaction && transaction->isOpen();
}

}
