"""scikit-learn estimators, and the numerics under them. Nothing here draws or touches a file."""
