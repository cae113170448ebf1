include(${CMAKE_CURRENT_LIST_DIR}/eckart-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/eckart-targets.cmake)
