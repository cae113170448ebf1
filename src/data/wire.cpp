#include "data/wire.hpp"

namespace eckart::wire {

void Parcel::append(const void* data, std::size_t size) {
    bytes.append(static_cast<const char*>(data), size);
}

void Reader::take(void* data, std::size_t size) {
    if (size > bytes.size()) {
        throw Error("a pass arrived cut short; all workers must run the same build of eckart");
    }
    bytes.remove_prefix(bytes.copy(static_cast<char*>(data), size));
}

std::byte* Reader::take_state() {
    if (states.empty()) {
        throw Error("a pass arrived without its row state");
    }
    return std::exchange(states, states.subspan(1)).front();
}

}  // namespace eckart::wire
