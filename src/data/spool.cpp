#include "data/spool.hpp"

#include <sys/mman.h>

#include <cstring>

#include "core/parallel.hpp"

namespace eckart {

Spool::~Spool() { resize_memory(0); }

/// The system moves a mapping without copying it, where a vector would need room for two.
void Spool::resize_memory(Index capacity) {
    void* moved = nullptr;
    if (capacity > 0) {
        moved = capacity_ > 0 ? ::mremap(memory_, capacity_, capacity, MREMAP_MAYMOVE)
                              : ::mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    } else if (capacity_ > 0) {
        ::munmap(memory_, capacity_);
    }
    if (moved == MAP_FAILED) {
        throw std::bad_alloc();
    }
    if (capacity > huge_page_bytes) {
        ::madvise(moved, capacity, MADV_HUGEPAGE);
    }
    memory_ = static_cast<std::byte*>(moved);
    capacity_ = capacity;
}

void Spool::flush() {
    if (!file_) {
        file_ = std::make_shared<const File>();
    }
    for_pieces({0, held_}, 8 * huge_page_bytes, [&](Range bytes) {
        file_->write(written_ + bytes.begin, bytes.size(), memory_ + bytes.begin);
    });
    written_ += std::exchange(held_, 0);
}

void Spool::spill() {
    if (!std::exchange(is_spilled_, true) && held_ > 0) {
        flush();
        resize_memory(0);
    }
}

std::shared_ptr<const File> Spool::file() {
    is_spilled_ = true;
    flush();
    resize_memory(0);
    return file_;
}

void Spool::append_bytes(const std::byte* bytes, Index count) {
    while (count > 0) {
        const Index to_boundary = huge_page_bytes - size() % huge_page_bytes;
        const Index piece = is_spilled_ ? std::min(count, to_boundary) : count;
        if (held_ + piece > capacity_) {
            resize_memory(is_spilled_ ? huge_page_bytes
                                      : round_up(held_ + held_ / 4 + piece, huge_page_bytes));
        }
        std::memcpy(memory_ + held_, bytes, piece);
        held_ += piece;
        bytes += piece;
        count -= piece;
        if (is_spilled_ && piece == to_boundary) {
            flush();
        }
    }
}

void Spool::read_bytes(Index offset, Index count, std::byte* out) const {
    const Index from_file = std::clamp<Index>(written_ - offset, 0, count);
    if (from_file > 0) {
        file_->read(offset, from_file, out);
    }
    if (const Index from_memory = count - from_file; from_memory > 0) {
        std::memcpy(out + from_file, memory_ + (offset + from_file - written_), from_memory);
    }
}

}  // namespace eckart
