#pragma once

#include "data/file.hpp"

namespace eckart {

/// Bytes that arrive piece by piece. They are held in memory until spill() is called, and from
/// then on go to a temporary file. Memory follows what has arrived, never what a header claims.
class Spool {
public:
    Spool() = default;
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;
    ~Spool();

    [[nodiscard]] Index size() const { return written_ + held_; }
    [[nodiscard]] bool is_spilled() const { return is_spilled_; }
    void spill();

    /// Items are plain values, and positions count items of their type.
    template <class V>
    void append(const V* items, Index count) {
        append_bytes(reinterpret_cast<const std::byte*>(items), count * sizeof(V));
    }
    template <class V>
    void read(Index first, Index count, V* out) const {
        read_bytes(first * sizeof(V), count * sizeof(V), reinterpret_cast<std::byte*>(out));
    }
    template <class V>
    [[nodiscard]] std::vector<V> items(Index first, Index count) const {
        std::vector<V> found(count);
        read(first, count, found.data());
        return found;
    }
    /// All items, unless they were spilled. They last until the next append.
    template <class V>
    [[nodiscard]] V* held() const {
        return reinterpret_cast<V*>(memory_);
    }
    /// Spills, and returns the file with all bytes so far in it.
    std::shared_ptr<const File> file();

private:
    void append_bytes(const std::byte* bytes, Index count);
    void read_bytes(Index offset, Index count, std::byte* out) const;
    void resize_memory(Index capacity);
    void flush();

    /// The first bytes are in the file, and the rest in memory.
    std::shared_ptr<const File> file_;
    Index written_ = 0;
    std::byte* memory_ = nullptr;
    Index held_ = 0;
    Index capacity_ = 0;
    bool is_spilled_ = false;
};

}  // namespace eckart
