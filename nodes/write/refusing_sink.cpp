#include "nodes/write/refusing_sink.h"

namespace rowflow {
namespace {

class RefusingSink : public Operator {
public:
    explicit RefusingSink(std::unique_ptr<Operator> writer) : writer_(std::move(writer)) {}

    void process(size_t input, const Batch& batch, Output& output) override {
        try {
            writer_->process(input, batch, output);
        } catch (const RefusedRows& refused) {
            output.fail(batch, refused.errors);
            if (const Batch others = without(batch, refused.errors.rows()); others.rows > 0)
                writer_->process(input, others, output);
        }
    }

    void flush(Output& output) override { writer_->flush(output); }
    void inputEnded(size_t input) override { writer_->inputEnded(input); }
    void finish() override { writer_->finish(); }
    void report(OperatorReport& report) const override { writer_->report(report); }

private:
    std::unique_ptr<Operator> writer_;
};

}

std::unique_ptr<Operator> settingRefusedRowsAside(std::unique_ptr<Operator> writer) {
    return std::make_unique<RefusingSink>(std::move(writer));
}

BoundNode bindRefusingSink(BindContext& node, const FileFormat& format) {
    BoundNode bound = bindFileSink(node, format);
    bound.start = [start = bound.start](RunContext& run) { return settingRefusedRowsAside(start(run)); };
    return bound;
}

}
