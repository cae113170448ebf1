# A project of its own once eckart is installed: cmake -S examples/cpp -B build/examples
cmake_minimum_required(VERSION 3.25)
project(eckart_examples LANGUAGES CXX)

if(NOT TARGET eckart::eckart)
  find_package(eckart 0.1 REQUIRED)
endif()

foreach(example quickstart save_clusters label_rows)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE eckart::eckart)
endforeach()
