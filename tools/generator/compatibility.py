"""Parameters that scikit-learn's classes have and C++ has no need of.

They are declared as a header would declare them, and a header names them with @also_takes.
"""

COMPATIBILITY_ENUMS = "enum class Normalizer { automatic, QR, LU, none };"

COMPATIBILITY_OPTIONS = """\
/// No effect: X is only ever read.
bool copy = true;
/// No effect: X is only ever read.
bool copy_x = true;
/// No effect: every step is orthonormalized, which is the most accurate choice.
Normalizer power_iteration_normalizer = Normalizer::automatic;
/// No effect: components are updated in order, which keeps results reproducible.
bool shuffle = false;
/// Print the loss at each step of a fit. @range [0, inf)
std::variant<bool, Index> verbose = 0;
"""
