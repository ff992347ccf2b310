"""Arrays in, frozen results out. Nothing here draws or touches a file."""
