"""One module for each kind of file. Each gives the numbers as the file has them."""
