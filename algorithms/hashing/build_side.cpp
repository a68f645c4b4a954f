#include "algorithms/hashing/build_side.h"

#include <utility>

namespace rowflow {

BuildSide::BuildSide(const KeyMatcher& matcher, const RunContext& run, std::vector<ColumnType> probeTypes,
                     ColumnSet probeColumns, std::string refusalToSpill)
    : run_(run), probeTypes_(std::move(probeTypes)), probeColumns_(std::move(probeColumns)),
      refusalToSpill_(std::move(refusalToSpill)), share_(run.memory),
      table_(std::make_shared<RowTable>(matcher, run.memory.size())) {}

void BuildSide::add(const RowTable::Chunk& chunk, Output& output) {
    if (hasSpilled_)
        return output.inOrder(chunk.size, spilled_->addBuildRows(chunk));
    output.inOrder(chunk.size, [this, chunk] {
        table_->append(chunk);
        if (spilled_ || !share_.add(chunk.memory()))
            spill();
    });
}

void BuildSide::spill() {
    if (!refusalToSpill_.empty())
        throw RunError("{}", refusalToSpill_);
    if (!spilled_)
        spilled_ = std::make_unique<SpilledTable>(run_, *table_, probeTypes_, probeColumns_);
    hasSpilled_ = true;
    for (RowTable::Chunk& chunk : table_->takeChunks())
        spilled_->addBuildRows(std::exchange(chunk, {}))();
    share_.resize(0);
}

void BuildSide::end() {
    if (spilled_)
        spilled_->endBuild();
    else
        table_->build(run_, run_.tuning.threads);
}

void BuildSide::freeMemory() {
    spilled_.reset();
    table_.reset();
    share_.resize(0);
}

}
