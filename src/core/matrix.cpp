#include "core/matrix.hpp"

#include <sys/mman.h>

namespace eckart {

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{1} << 21;
    if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, data, bytes) != nullptr) {
        madvise(data, bytes / huge_page * huge_page, MADV_HUGEPAGE);
    }
#endif
}

}  // namespace eckart
