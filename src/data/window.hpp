#pragma once

#include "data/file.hpp"

namespace eckart {

/// The one stretch of a file that is mapped. Only the pages that are used are read, and they leave
/// the resident set as the window moves on.
///
/// If the file shrinks or the disk fails under a window, it shows zeros and check() throws, where
/// a plain mapping would end the process with SIGBUS.
class Window {
public:
    explicit Window(std::shared_ptr<const File> file);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    /// These bytes, which last until the next call.
    std::byte* show(Index offset, Index size);
    /// @throws FileError if any bytes that were shown could not be had.
    void check() const;
    /// A task that loads as many bytes as were last shown, from where those end.
    [[nodiscard]] std::function<void()> prefetch() const;

    struct Guard;

private:
    void close();

    std::shared_ptr<const File> file_;
    Guard* guard_;
    std::shared_ptr<std::byte> mapping_;
    Index begin_ = 0;
    Index end_ = 0;
    Index shown_size_ = 0;
};

}  // namespace eckart
