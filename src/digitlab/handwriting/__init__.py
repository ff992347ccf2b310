"""From a picture of handwriting to an image like MNIST's. Arrays in, arrays out."""
