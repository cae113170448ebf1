#include "data/passes.hpp"

#include <fmt/format.h>

namespace eckart {
namespace {

template <Real T>
std::map<std::string_view, PassEntry<T>>& table() {
    static std::map<std::string_view, PassEntry<T>> entries;
    return entries;
}

}  // namespace

template <Real T>
std::string_view detail::add_pass(std::string_view name, PassEntry<T> entry) {
    if (!table<T>().emplace(name, entry).second) {
        throw std::logic_error(fmt::format("two passes are named {}", name));
    }
    return name;
}

template <Real T>
const PassEntry<T>& find_pass(std::string_view name) {
    const auto found = table<T>().find(name);
    if (found == table<T>().end()) {
        throw Error(fmt::format(
            "no pass is named {}; all workers must run the same build of eckart", name));
    }
    return found->second;
}

#define ECKART_INSTANTIATE(T)                                                   \
    template std::string_view detail::add_pass(std::string_view, PassEntry<T>); \
    template const PassEntry<T>& find_pass(std::string_view);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
