// Every method, data files and model files.

#pragma once

#include <eckart/core.hpp>
#include <eckart/generated/methods.hpp>
#include <eckart/model_file.hpp>
#include <eckart/scan.hpp>
