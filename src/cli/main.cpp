#include <fmt/core.h>

int main() { fmt::print("eckart {}\n", ECKART_VERSION); }
