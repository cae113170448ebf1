# Finds what the library links. The build and the installed package both read this file.

macro(eckart_require package apt conda)
  find_package(${package} QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "eckart needs ${package}. Install it with one of:\n"
                        "  sudo apt-get install ${apt}\n"
                        "  conda install -c conda-forge ${conda}\n")
  endif()
endmacro()

# A function, so that the search settings stay out of the caller's project.
function(eckart_require_lapack)
  # Debian's alternatives prefer OpenBLAS's pthread build, whose pool would fight OpenMP's.
  set(debian_openmp_build /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
  list(PREPEND CMAKE_SYSTEM_PREFIX_PATH ${debian_openmp_build})
  if(NOT BLA_VENDOR)
    set(BLA_VENDOR OpenBLAS)
  endif()
  eckart_require(LAPACK libopenblas-openmp-dev "openblas 'libopenblas=*=*openmp*'")
endfunction()

eckart_require(Eigen3 libeigen3-dev eigen NO_MODULE)
eckart_require(hwy libhwy-dev libhwy)
eckart_require(OpenMP "g++ libomp-dev" cxx-compiler COMPONENTS CXX)
eckart_require_lapack()
eckart_require(fmt libfmt-dev fmt)
eckart_require(nlohmann_json nlohmann-json3-dev nlohmann_json)
eckart_require(ZLIB zlib1g-dev zlib)
eckart_require(Iconv libc6-dev libiconv)
# Debian's CMake files for libzip refuse to load without its three programs.
eckart_require(libzip "libzip-dev zipcmp zipmerge ziptool" libzip)
