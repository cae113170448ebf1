#pragma once

#include "data/file.hpp"

namespace eckart::io {

/// Read-only bytes, and whatever keeps them alive.
struct Bytes {
    std::string_view view;
    std::shared_ptr<const void> owner;

    [[nodiscard]] Bytes from(std::size_t offset) const { return {view.substr(offset), owner}; }
};

/// Writes up to `room` further bytes and returns how many: none at the end.
using Pull = std::function<std::size_t(char* place, std::size_t room)>;

/// Bytes that are read once, in order. Memory follows what has arrived, never what is asked for.
class ByteStream {
public:
    explicit ByteStream(Pull pull) : pull_(std::move(pull)) {}
    /// The content of a file, unzipped if it is gzipped. "-" is standard input.
    explicit ByteStream(const std::filesystem::path& path);

    /// The next `size` bytes, or all that are left. They last until the next call.
    std::string_view peek(std::size_t size);
    /// Passes over bytes that were peeked at.
    void skip(std::size_t size);
    /// Passes over all that is left, showing it to `take` piece by piece, and returns its size.
    Index drain(const std::function<void(std::string_view)>& take = {});
    /// All that is left, mapped where that is possible.
    Bytes rest();
    /// From here on, gives text in this encoding as UTF-8.
    void decode(const std::string& encoding);

    [[nodiscard]] Index position() const { return position_; }
    [[nodiscard]] bool is_gzipped() const { return is_gzipped_; }
    /// Of the file, if that is a regular one.
    [[nodiscard]] const std::optional<FileStamp>& stamp() const { return stamp_; }
    /// The file, if these bytes are its own and can be read in any order.
    [[nodiscard]] const File* plain_file() const { return plain_file_; }

private:
    /// Puts a filter between this stream's bytes and its reader.
    void filter(const std::function<Pull(std::shared_ptr<ByteStream>)>& make);

    Pull pull_;
    std::vector<char> buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    bool has_ended_ = false;
    Index position_ = 0;
    bool is_gzipped_ = false;
    std::optional<FileStamp> stamp_;
    const File* plain_file_ = nullptr;
};

}  // namespace eckart::io
