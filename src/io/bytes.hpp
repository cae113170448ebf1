#pragma once

#include <eckart/core.hpp>
#include <filesystem>

namespace eckart::io {

/// Read-only bytes, and whatever keeps them alive.
struct Bytes {
    std::string_view view;
    std::shared_ptr<const void> owner;

    [[nodiscard]] Bytes from(std::size_t offset) const { return {view.substr(offset), owner}; }
};

/// Bytes that arrive piece by piece. Memory follows what has arrived, never what a header claims.
class ByteSink {
public:
    /// Calls produce(place, room), which returns how many bytes it wrote there.
    std::size_t append(const std::function<std::size_t(char*, std::size_t)>& produce);
    [[nodiscard]] Bytes finish() &&;

private:
    struct Free {
        void operator()(char* data) const { std::free(data); }
    };
    std::unique_ptr<char, Free> data_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

/// The content of a file, mapped where that is possible. "-" is standard input.
Bytes read_bytes(const std::filesystem::path& path);

bool is_gzip(std::string_view bytes);
Bytes gunzip(std::string_view compressed);

}  // namespace eckart::io
