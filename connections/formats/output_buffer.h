#pragma once

#include <algorithm>
#include <memory>
#include <string_view>

namespace rowflow {

/// Text under construction, written through a raw pointer for speed.
class OutputBuffer {
public:
    explicit OutputBuffer(size_t capacity) : bytes_(new char[capacity]), limit_(bytes_.get() + capacity) {}

    char* begin() { return bytes_.get(); }
    char* limit() const { return limit_; }

    /// Makes sure of `size` bytes of room after `at`, and gives `at` again, since it may have moved.
    char* reserve(char* at, size_t size) {
        return size <= static_cast<size_t>(limit_ - at) ? at : grow(at, size);
    }

    void finish(const char* end) { size_ = end - bytes_.get(); }
    std::string_view text() const { return {bytes_.get(), size_}; }

private:
    [[gnu::noinline]] char* grow(char* at, size_t size) {
        const size_t used = at - bytes_.get();
        OutputBuffer larger(used * 2 + size);
        std::copy_n(bytes_.get(), used, larger.begin());
        *this = std::move(larger);
        return begin() + used;
    }

    std::unique_ptr<char[]> bytes_;
    char* limit_;
    size_t size_ = 0;
};

}
