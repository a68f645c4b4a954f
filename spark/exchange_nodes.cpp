#include "spark/exchange_nodes.h"

#include "nodes/schema_json.h"
#include "nodes/write/refusing_sink.h"
#include "spark/cluster.h"
#include "spark/job_plan.h"
#include "spark/json_lists.h"
#include "spark/routing.h"

#include <xxhash.h>

#include <algorithm>

namespace rowflow::spark {
namespace {

class Receiver : public Operator {
public:
    Receiver(const Json& receiver, const std::vector<RowMerge::Sender>& senders, const RunContext& run)
        : columns_(schemaFrom(receiver["columns"])), carried_(numbersIn<size_t>(receiver["carried"])),
          addsPositions_(receiver.has("positionColumn")), rows_(senders), run_(run) {}

    Task next() override {
        Arrival arrival = rows_.take(run_.tuning.batchRows);
        if (arrival.packed.rows.empty())
            return {};
        return [this, arrival = std::move(arrival)](Output& output) {
            Batch rows = arrival.unpack(columns_, carried_);
            if (addsPositions_)
                rows.columns.push_back(arrival.positions());
            output.send(0, rows);
        };
    }

private:
    Schema columns_;
    std::vector<size_t> carried_;
    bool addsPositions_;
    RowMerge rows_;
    const RunContext& run_;
};

/// Gives the columns that travel.
using Cargo = std::function<Batch(const Batch&)>;

class Sender : public Operator {
protected:
    Sender(const Json& sender, Cargo cargo, TaskState& task, const RunContext& run)
        : sender_(sender), task_(task), cargo_(std::move(cargo)) {
        for (const PlannedNode& node : run.plan->nodes) {
            const Json& numbering = task.order["own"][node.id]["numbering"];
            numberings_.push_back({static_cast<uint64_t>(numbering["first"].toInt()),
                                   static_cast<uint64_t>(numbering["count"].toInt())});
        }
    }

    PackedRows pack(const Batch& rows, const Output& output) const {
        return packForTravel(cargo_(rows), numberings_[output.origin()]);
    }
    void tellDriver(Json what) { task_.sent.set(sender_["exchange"].text(), std::move(what)); }

    const Json& sender_;
    TaskState& task_;

private:
    Cargo cargo_;
    std::vector<Slots> numberings_;
};

class DriverSender : public Sender {
public:
    DriverSender(const Json& sender, Cargo cargo, TaskState& task, const RunContext& run)
        : Sender(sender, std::move(cargo), task, run), file_(task.order["jobFolder"].text()) {}

    void process(size_t, const Batch& batch, Output& output) override {
        PackedRows rows = pack(batch, output);
        const size_t size = rows.offsets.back();
        output.inOrder(size, [this, size, bytes = std::move(rows.bytes)] {
            file_.append({bytes.get(), size});
        });
    }

    void finish() override { tellDriver(rangeJson(file_.close())); }

private:
    RowFile file_;
};

/// Its blocks end by their size alone, so a second try gives the same blocks for the same rows.
class ShuffleSender : public Sender {
public:
    ShuffleSender(const Json& sender, Cargo cargo, Router router, std::optional<KeySample> sample,
                  TaskState& task, const RunContext& run)
        : Sender(sender, std::move(cargo), task, run), router_(std::move(router)), sample_(std::move(sample)),
          blocks_(sender["parts"].toInt()), digests_(blocks_.size()),
          blockBytes_(std::min<size_t>((32 << 20) / blocks_.size(), run.tuning.batchRows * 64)),
          nextPosition_(uint64_t{task.task} << positionBits) {}

    void process(size_t, const Batch& batch, Output& output) override {
        PackedRows rows = pack(batch, output);
        const size_t size = rows.offsets.back();
        output.inOrder(size, [this, batch, rows = std::move(rows), destinations = router_(batch)] {
            if (sample_)
                sample_->add(batch);
            add(rows, destinations);
        });
    }

    void finish() override {
        for (uint32_t part = 0; part < blocks_.size(); ++part) {
            if (!blocks_[part].empty())
                sendBlock(part);
        }
        tellDriver(
            Json::object({{"digests", listJson(digests_)}, {"sample", sample_ ? sample_->json() : Json()}}));
    }

private:
    void add(const PackedRows& rows, const Destinations& destinations) {
        for (size_t row = 0; row < destinations.parts.size(); ++row, ++nextPosition_) {
            setPosition(rows, row,
                        destinations.positions.empty() ? nextPosition_ : destinations.positions[row]);
            const uint32_t part = destinations.parts[row] != noRow
                                      ? destinations.parts[row]
                                      : static_cast<uint32_t>(nextPosition_ % blocks_.size());
            if (blocks_[part].append(rows.row(row)).size() >= blockBytes_)
                sendBlock(part);
        }
    }

    void sendBlock(uint32_t part) {
        std::string& block = blocks_[part];
        const BlockHeader header{static_cast<uint32_t>(block.size()),
                                 part,
                                 static_cast<uint32_t>(sender_["exchange"].toInt()),
                                 static_cast<uint32_t>(task_.task),
                                 sequence_++,
                                 static_cast<uint32_t>(XXH3_64bits(block.data(), block.size()))};
        digests_[part] += header.digest;
        const std::lock_guard lock(task_.writing);
        task_.write({reinterpret_cast<const char*>(&header), sizeof header});
        task_.write(block);
        block.clear();
    }

    Router router_;
    std::optional<KeySample> sample_;
    std::vector<std::string> blocks_;
    std::vector<uint64_t> digests_;
    size_t blockBytes_;
    uint64_t nextPosition_;
    uint32_t sequence_ = 0;
};

std::vector<RowMerge::Sender> sendersTo(const Json& receiver, const TaskState& task) {
    if (receiver.has("ranges"))
        return {{rangeFrom(receiver["ranges"].items()[task.task])}};
    const auto found = task.inboxes.find(receiver["exchange"].toInt());
    const TaskState::Inbox none;
    const TaskState::Inbox& inbox = found == task.inboxes.end() ? none : found->second;
    // Some tasks may have had the rows of the first try, so rows could be lost or doubled.
    if (inbox.digest != static_cast<uint64_t>(receiver["digests"].items()[task.task].toInt()))
        throw RunError(
            "a task that Spark ran again gave other rows than at first, so something that it reads "
            "has changed. Run the flow again.");
    std::vector<RowMerge::Sender> senders;
    for (const auto& sender : inbox.blocks) {
        senders.emplace_back();
        for (const auto& block : sender.second)
            senders.back().push_back(block.second);
    }
    return senders;
}

}

Json rangeJson(const RowRange& range) {
    return Json::object({{"path", range.path}, {"from", range.from}, {"to", range.to}});
}

RowRange rangeFrom(const Json& json) {
    return {json["path"].text(), static_cast<uint64_t>(json["from"].toInt()),
            static_cast<uint64_t>(json["to"].toInt())};
}

BoundNode bindReceiver(BindContext& node, const Json& receiver, const TaskState& task) {
    Schema columns = schemaFrom(receiver["columns"]);
    if (receiver.has("positionColumn"))
        columns.push_back({receiver["positionColumn"].text(), {Type::Int}});
    node.setOutput("out", columns);
    return {[&receiver, senders = sendersTo(receiver, task)](RunContext& run) {
        return std::make_unique<Receiver>(receiver, senders, run);
    }};
}

BoundNode bindSender(BindContext& node, const Json& sender, TaskState& task) {
    Schema columns;
    std::vector<size_t> places;
    std::vector<size_t> used;
    for (const Field& field : node.input()) {
        const size_t column = places.size() + used.size();
        const bool isOwn = field.name.starts_with(ownPrefix);
        (isOwn ? used : places).push_back(column);
        if (!isOwn)
            columns.push_back(field);
    }
    if (schemaJson(columns) != sender["columns"])
        throw RunError("its columns on a worker are not those on the driver. Check that all machines see the "
                       "same files and tables.");
    std::vector<size_t> carried;
    for (const size_t column : numbersIn<size_t>(sender["carried"]))
        used.push_back(carried.emplace_back(places[column]));

    const Cargo cargo = [carried](const Batch& rows) { return withColumns(rows, carried); };
    BoundNode bound{.needs = passesThrough(used)};
    if (const auto route = static_cast<Route>(sender["route"].toInt()); route == Route::Gathered) {
        bound.start = [&sender, &task, cargo](RunContext& run) {
            return std::make_unique<DriverSender>(sender, cargo, task, run);
        };
    } else {
        bound.start = [&sender, &task, cargo, router = routerFor(node, sender, task.task),
                       sample = route == Route::Sampled ? std::optional(KeySample(node, sender))
                                                        : std::nullopt](RunContext& run) {
            return std::make_unique<ShuffleSender>(sender, cargo, router, sample, task, run);
        };
    }
    return bound;
}

void sendTextOf(BoundNode& writer, const Json& sender, TaskState& task) {
    const Cargo cargo =
        [format = writer.properties.traits.find<FileSinkStart>()->format.format](const Batch& rows) {
            const auto buffer = std::make_shared<OutputBuffer>(format(rows));
            auto text = makeColumn({Type::Text}, 1);
            text->texts()[0] = buffer->text();
            text->hold(buffer);
            return Batch{{text}, 1};
        };
    writer.start = [&sender, &task, cargo](RunContext& run) {
        return settingRefusedRowsAside(std::make_unique<DriverSender>(sender, cargo, task, run));
    };
}

}
