#pragma once

#include <optional>
#include <string>
#include <utility>

namespace rowflow {

/// Owns an open file descriptor, or none if the number is negative.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int number() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_;
};

/// Waits for a full pipe, even one that is set not to block. Gives false and sets `errno` if it fails.
bool writeAll(int descriptor, std::string_view bytes);

/// A name by which this process can open the descriptor's file again, even if that has no other.
std::string pathOfDescriptor(int descriptor);
/// The descriptor that a path such as /dev/stderr or /dev/fd/3 stands for.
std::optional<int> descriptorNamed(const std::string& path);
/// Whether the path may mean something else in another process, as /dev/stdin does.
bool dependsOnProcess(std::string_view path);

/// Lets the process have as many open files as the system allows it.
void raiseDescriptorLimit();

/// Fills the numbers of any closed standard streams, so that no file is given one. They still fail when used.
void reserveStandardStreams();

}
