"""What a scikit-learn class offers beyond its C++ method.

A module named after a header holds `<Class>Extras`, from which the generated class derives.
"""
