"""Images in: readers, splits, deskewing, pooling and the bundled MNIST."""
